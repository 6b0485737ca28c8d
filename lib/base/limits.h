/* The sizes at which the library changes course. They are data so that the tests can link tiny ones
 * in their place, with which a few thousand keys reach what otherwise takes millions. */
#ifndef SBF_BASE_LIMITS_H
#define SBF_BASE_LIMITS_H

#include <stdint.h>

extern const struct sbf_limits {
    /* A table's part is cut in two rather than pass either of these. Journals depend on both. */
    uint32_t part_home_bits, part_bytes;
    uint32_t slice_entries; /* that a slice is meant to hold */
    uint32_t journal_slack; /* by which a file may pass one and a half times its filter */
} sbf_limits;

#endif

/* Counting a stage's bits, from which come its fill and its rate. */
#ifndef SBF_CHAIN_CENSUS_H
#define SBF_CHAIN_CENSUS_H

#include "chain/stage.h"
#include "core/lock.h"

struct sbf_census {
    double fill; /* the share of the bits that are set */
    /* Over all lines, or half lines, the number of ways to pick one set bit in each of a line's
     * lanes. */
    double passing_masks;
};

/* Counts the OR of two stages of one size; pass one twice for its own. `lock`, which may be NULL,
 * is held for a few microseconds at a time, so that adds can go on in between. */
struct sbf_census sbf_census_of(const struct sbf_stage *a, const struct sbf_stage *b,
                                bool has_half_lines, struct sbf_lock *lock);

static inline double sbf_fill_of(const struct sbf_stage *a, const struct sbf_stage *b)
{
    return sbf_census_of(a, b, false, NULL).fill;
}

#endif

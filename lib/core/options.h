/* The caller's options, checked and with their defaults filled in. */
#ifndef SBF_OPTIONS_H
#define SBF_OPTIONS_H

#include "scalebloom.h"

/* What belongs to one handle and is not stored, bar the hasher. */
struct sbf_handle_options {
    scalebloom_allocator allocator;
    size_t max_bytes;
    uint32_t kernel;
    uint32_t flags;
};

struct sbf_options {
    struct sbf_handle_options handle;
    scalebloom_hasher hasher; /* all zeros if none was given */
    scalebloom_options given; /* for the stored settings, which are not checked yet */
};

int sbf_options_read(struct sbf_options *options, const scalebloom_options *theirs,
                     scalebloom_error *error);

/* Fails with ELIMIT if `needed` is past max_bytes. */
int sbf_options_check_bytes(const struct sbf_handle_options *options, uint64_t needed,
                            scalebloom_error *error);

#endif

/* The caller's options and settings, checked and with their defaults filled in. */
#ifndef SBF_OPTIONS_H
#define SBF_OPTIONS_H

#include "scheme/scheme.h"

/* What belongs to one handle and is not stored, bar the hasher. */
struct sbf_handle_options {
    scalebloom_allocator allocator;
    size_t max_bytes;
    uint32_t kernel;
    uint32_t flags;
};

struct sbf_options {
    struct sbf_handle_options handle;
    scalebloom_hasher hasher; /* with no name if none was given */
    scalebloom_options given; /* for the stored settings, which are not checked yet */
};

int sbf_options_read(struct sbf_options *options, const scalebloom_options *theirs,
                     scalebloom_error *error);

/* Fails with EINVAL and the name of the first setting that is out of range. */
int sbf_settings_check(const struct sbf_settings *settings, bool growing, scalebloom_error *error);

/* The same, for a rate that must lie strictly between 0 and 1. */
int sbf_check_fraction(const char *name, double value, scalebloom_error *error);

#endif

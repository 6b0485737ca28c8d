/* The settings that a filter stores, bar its hash, whether a caller or a file gives them. */
#ifndef SBF_CORE_SETTINGS_H
#define SBF_CORE_SETTINGS_H

#include "core/scheme.h"

enum {
    SBF_STORED_FLAGS = SCALEBLOOM_REMOVABLE | SCALEBLOOM_UNIX_TIME
};

struct sbf_settings {
    const struct sbf_scheme *scheme;
    uint64_t n;
    double epsilon;            /* 0 if it has none */
    double growth, tightening; /* 0 unless it is a growing chain */
    uint64_t window;           /* 0 if keys never expire */
    uint32_t shards;
    uint16_t flags; /* of SBF_STORED_FLAGS */
    uint8_t key_type;
    bool growing;
};

/* The bound on a filter's rate, for the epsilon that a caller gave with these flags. */
static inline double sbf_whole_epsilon(double epsilon, double tightening, uint32_t flags)
{
    return flags & SCALEBLOOM_FIRST_STAGE_RATE ? epsilon / (1 - tightening) : epsilon;
}

/* Whether adding a key that is held changes the filter. */
static inline bool sbf_counts_repeats(const struct sbf_settings *settings)
{
    return settings->window || settings->flags & SCALEBLOOM_REMOVABLE;
}

/* Fails with EINVAL and the name of the first setting that is out of range. What only one kind
 * has is that kind's to check. */
int sbf_settings_check(const struct sbf_settings *settings, scalebloom_error *error);

/* The same, for a rate that must lie strictly between 0 and 1. */
int sbf_check_fraction(const char *name, double value, scalebloom_error *error);

/* These fail with EMISMATCH and name what differs. The first is what any two filters that are
 * combined must share: the scheme, and whether they grow. The second compares every setting but the
 * key type. */
int sbf_settings_match_kind(const struct sbf_settings *a, const struct sbf_settings *b,
                            scalebloom_error *error);
int sbf_settings_match(const struct sbf_settings *a, const struct sbf_settings *b,
                       scalebloom_error *error);

/* The same for two key types. Otherwise it makes `*type` the one that is said, if either is. */
int sbf_match_key_type(uint8_t *type, uint64_t other, scalebloom_error *error);

/* The same, for whether and how the two remove or forget keys. */
int sbf_settings_match_forgetting(const struct sbf_settings *a, const struct sbf_settings *b,
                                  scalebloom_error *error);

#endif

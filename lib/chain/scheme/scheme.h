/* A scheme: how a stage is sized, which bits a digest sets in it, and what rate that gives. */
#ifndef SBF_SCHEME_H
#define SBF_SCHEME_H

#include "chain/probes.h"

/* The settings that a filter stores, bar its hash. */
struct sbf_settings {
    const struct sbf_scheme *scheme;
    uint64_t n;
    double epsilon;            /* 0 if it has none */
    double growth, tightening; /* 0 if it is fixed */
    uint32_t shards;
};

static inline bool sbf_grows(const struct sbf_settings *settings)
{
    return settings->growth != 0;
}

/* In doubles, so that a size too large for any integer can still be refused by its value. */
struct sbf_shape {
    double bits, hashes;
};

struct sbf_builtin_hash {
    const char *name;
    scalebloom_digest (*function)(const void *key, size_t size, uint64_t seed);
    size_t max_key;
    uint64_t max_seed;
};

struct sbf_scheme {
    uint32_t id;
    const char *name;

    /* A foreign scheme's own hash. NULL for XXH3 or the caller's. */
    const struct sbf_builtin_hash *hash;
    bool fixed_only;
    uint64_t max_bits;        /* of a stage that is made here */
    uint64_t max_stored_bits; /* of one that is read */
    uint32_t bits_multiple, hashes_multiple;

    /* NULL where the build lacks the scheme. */
    struct sbf_shape (*shape)(double keys, double target);

    /* For a scheme whose program has its own formula for stage `index`; else NULL. */
    void (*schedule)(const struct sbf_settings *settings, size_t index, double *capacity,
                     double *target);

    /* The rate of the OR of two stages of one geometry; pass one twice for its own. */
    double (*rate)(const struct sbf_stage *a, const struct sbf_stage *b);
    double (*expected_rate)(const struct sbf_stage *stage);

    /* NULL where the kernels do the probing. */
    const struct sbf_probes *probes;
};

extern const struct sbf_scheme sbf_scheme_blocked, sbf_scheme_classic, sbf_scheme_distillate,
    sbf_scheme_bloomj;

int sbf_scheme_find(const struct sbf_scheme **scheme, uint32_t id, scalebloom_error *error);

#endif

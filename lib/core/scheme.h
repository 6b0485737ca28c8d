/* A scheme: what a number in the options or in a file stands for. */
#ifndef SBF_CORE_SCHEME_H
#define SBF_CORE_SCHEME_H

#include "scalebloom.h"

struct sbf_builtin_hash {
    const char *name;
    uint32_t bits;
    scalebloom_digest (*function)(const void *key, size_t size, uint64_t seed);
    size_t max_key;
    uint64_t max_seed;
};

struct sbf_scheme {
    uint32_t id;
    const char *name;
    const struct sbf_kind *kind; /* NULL where the build lacks the scheme */
    const struct sbf_builtin_hash *hash;
    /* The scalebloom_format of the program whose bits it gives, or 0. Such a scheme takes no
     * hasher, and is sized as that program does. */
    uint32_t format;
    uint32_t version; /* of the native format that holds it */
    bool grows;
};

#endif

/* Keys to digests: XXH3, a foreign scheme's own hash, or the caller's. */
#ifndef SBF_HASH_H
#define SBF_HASH_H

#include "base/compiler.h"
#include "core/scheme.h"

enum {
    SBF_DIGEST_BITS = 128,
    SBF_MIN_HASH_BITS = 32
};

extern const struct sbf_builtin_hash sbf_hash_xxh3, sbf_hash_xxh64;

struct sbf_hash {
    bool is_xxh3;
    /* It folds, or is a hasher without a function. Its digests are spread like any hasher's. */
    bool is_renamed_xxh3;
    uint16_t folding; /* SCALEBLOOM_IGNORE_CASE and SCALEBLOOM_TRIM, if it applies them */
    uint32_t bits;
    uint64_t seed;
    const char *name;
    /* One of these two, or neither if it is renamed or the filter was opened without its hasher. */
    const struct sbf_builtin_hash *builtin;
    void (*callers)(void *context, const void *key, size_t size, uint64_t seed,
                    scalebloom_digest *out);
    void *context;
};

/* `hasher` is the caller's, or has no name for the scheme's own hash. Its name is borrowed. */
int sbf_hash_init(struct sbf_hash *hash, const struct sbf_scheme *scheme,
                  const scalebloom_hasher *hasher, uint64_t seed, scalebloom_error *error);

/* Makes it the hash that applies these flags, if there are any. */
int sbf_hash_fold(struct sbf_hash *hash, uint32_t folding, scalebloom_error *error);

/* The hash, or for a renamed XXH3 the built-in one, whose digests the caller then spreads. */
SBF_INLINE struct sbf_hash sbf_hash_unrenamed(const struct sbf_hash *hash)
{
    return hash->is_renamed_xxh3
               ? (struct sbf_hash){.is_xxh3 = true, .seed = hash->seed, .builtin = &sbf_hash_xxh3}
               : *hash;
}

/* Sets the function to that of a hasher, or with NULL to none. */
void sbf_hash_use(struct sbf_hash *hash, const scalebloom_hasher *hasher);

/* Names are shown to people and to scripts, so they are kept to printable ASCII. */
int sbf_hash_check_name(const char *name, size_t length, scalebloom_error *error);

int sbf_hash_check_alike(const struct sbf_hash *a, const struct sbf_hash *b,
                         scalebloom_error *error);

/* The chance that an absent key has the digest of one of `keys` others. */
double sbf_hash_floor(const struct sbf_hash *hash, double keys);

/* Fails with EINVAL for an invalid key, and with EMISMATCH when there is no hasher. */
int sbf_hash_key(const struct sbf_hash *hash, const void *key, size_t size,
                 scalebloom_digest *digest);

#endif

/* sbf_hash_key, with xxHash's own code for short keys compiled in, because a call into its shared
 * library costs as much as hashing one. Include this only where keys are hashed, since it
 * makes every xxHash function in the file a private copy. */
#ifndef SBF_HASH_INLINE_H
#define SBF_HASH_INLINE_H

#include "core/hash.h"

/* Clang's analyser takes xxHash's own test for NULL as a sign that a key may be NULL. */
#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

/* XXH3 has one piece of straight-line code up to each of these lengths. */
enum {
    SBF_SHORT_KEY = 16,
    SBF_MEDIUM_KEY = 128
};

/* Callers take the attribute `flatten`, without which the compiler keeps XXH3 out of line. */
SBF_INLINE scalebloom_digest sbf_xxh3_inline(const void *key, size_t size, uint64_t seed)
{
    XXH128_hash_t xxh3 = XXH3_128bits_withSeed(key, size, seed);
    return (scalebloom_digest){xxh3.low64, xxh3.high64};
}

/* Out of line, so that its registers do not weigh on the short keys. */
SBF_RARE __attribute__((flatten)) scalebloom_digest sbf_xxh3_medium(const void *key, size_t size,
                                                                    uint64_t seed)
{
    if (size <= SBF_SHORT_KEY || size > SBF_MEDIUM_KEY)
        __builtin_unreachable();
    return sbf_xxh3_inline(key, size, seed);
}

SBF_INLINE int sbf_hash_key_inline(const struct sbf_hash *hash, const void *key, size_t size,
                                   scalebloom_digest *digest)
{
    if (SBF_LIKELY(hash->is_xxh3) && SBF_LIKELY(key)) {
        if (SBF_LIKELY(size <= SBF_SHORT_KEY)) {
            *digest = sbf_xxh3_inline(key, size, hash->seed);
            return 0;
        }
        if (size <= SBF_MEDIUM_KEY) {
            *digest = sbf_xxh3_medium(key, size, hash->seed);
            return 0;
        }
    }
    /* Through a copy, so that the short path's digest can stay in registers. */
    scalebloom_digest result = {0, 0};
    int status = sbf_hash_key(hash, key, size, &result);
    *digest = (scalebloom_digest){result.low, result.high};
    return status;
}

#endif

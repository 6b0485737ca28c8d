/* sbf_hash_key, with xxHash's own code for short keys compiled in, because a call into its shared
 * library costs as much as hashing one. Include this only where keys are hashed, since it
 * makes every xxHash function in the file a private copy. */
#ifndef SBF_HASH_INLINE_H
#define SBF_HASH_INLINE_H

#include "core/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* XXH3 has straight-line code up to this length. */
enum {
    SBF_SHORT_KEY = 16
};

SBF_INLINE bool sbf_is_short_key(const struct sbf_hash *hash, const void *key, size_t size)
{
    return hash->is_xxh3 && size <= SBF_SHORT_KEY && key;
}

/* Callers take the attribute `flatten`, without which the compiler keeps XXH3 out of line. */
SBF_INLINE int sbf_hash_key_inline(const struct sbf_hash *hash, const void *key, size_t size,
                                   scalebloom_digest *digest)
{
    if (SBF_LIKELY(sbf_is_short_key(hash, key, size))) {
        XXH128_hash_t xxh3 = XXH3_128bits_withSeed(key, size, hash->seed);
        *digest = (scalebloom_digest){xxh3.low64, xxh3.high64};
        return 0;
    }
    /* Through a copy, so that the short path's digest can stay in registers. */
    scalebloom_digest result = {0, 0};
    int status = sbf_hash_key(hash, key, size, &result);
    *digest = result;
    return status;
}

#endif

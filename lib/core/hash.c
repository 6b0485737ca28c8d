#include "core/hash.h"

#include "base/error.h"
#include "base/xxh3.h"
#include "core/digest.h"
#include "core/folding.h"
#include "core/rows.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static scalebloom_digest xxh3_128(const void *key, size_t size, uint64_t seed)
{
    XXH128_hash_t digest = SBF_XXH3(XXH3_128bits_withSeed, key, size, seed);
    return (scalebloom_digest){digest.low64, digest.high64};
}

const struct sbf_builtin_hash sbf_hash_xxh3 = {"xxh3-128", SBF_DIGEST_BITS, xxh3_128, SIZE_MAX,
                                               UINT64_MAX};

static scalebloom_digest xxh64(const void *key, size_t size, uint64_t seed)
{
    return (scalebloom_digest){XXH64(key, size, seed), 0};
}

const struct sbf_builtin_hash sbf_hash_xxh64 = {"xxh64", 64, xxh64, SIZE_MAX, 0};

int sbf_hash_check_name(const char *name, size_t length, scalebloom_error *error)
{
    if (length == 0 || length > SCALEBLOOM_MAX_HASH_NAME)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL,
                        "the hasher's name has %zu bytes; it takes 1 to %d", length,
                        SCALEBLOOM_MAX_HASH_NAME);
    for (size_t i = 0; i < length; i++)
        if (name[i] < ' ' || name[i] > '~')
            return SBF_FAIL(error, SCALEBLOOM_EINVAL,
                            "the hasher's name has the byte 0x%02x; it takes printable ASCII",
                            (unsigned char)name[i]);
    return 0;
}

void sbf_hash_use(struct sbf_hash *hash, const scalebloom_hasher *hasher)
{
    hash->is_renamed_xxh3 = hasher && !hasher->hash;
    hash->callers = hasher ? hasher->hash : NULL;
    hash->context = hasher ? hasher->context : NULL;
}

int sbf_hash_fold(struct sbf_hash *hash, uint32_t folding, scalebloom_error *error)
{
    int status = sbf_folding_check(folding, error);
    if (!status && folding)
        *hash = (struct sbf_hash){.is_renamed_xxh3 = true,
                                  .folding = (uint16_t)folding,
                                  .bits = SBF_DIGEST_BITS,
                                  .seed = hash->seed,
                                  .name = sbf_folding_name(folding)};
    return status;
}

static int init_callers(struct sbf_hash *hash, const struct sbf_scheme *scheme,
                        const scalebloom_hasher *hasher, scalebloom_error *error)
{
    int status = sbf_hash_check_name(hasher->name, strlen(hasher->name), error);
    if (status)
        return status;
    if (scheme->format)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL,
                        "hasher \"%s\" does not fit the %s scheme, which has its own hash",
                        hasher->name, scheme->name);
    if (strcmp(hasher->name, sbf_hash_xxh3.name) == 0)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "the hasher's name \"%s\" is the built-in hash's",
                        hasher->name);
    if (hasher->bits < SBF_MIN_HASH_BITS || hasher->bits > SBF_DIGEST_BITS)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "hasher.bits is %zu; it takes %d to %d",
                        hasher->bits, SBF_MIN_HASH_BITS, SBF_DIGEST_BITS);
    hash->bits = (uint32_t)hasher->bits;
    hash->name = hasher->name;
    sbf_hash_use(hash, hasher);
    return 0;
}

int sbf_hash_init(struct sbf_hash *hash, const struct sbf_scheme *scheme,
                  const scalebloom_hasher *hasher, uint64_t seed, scalebloom_error *error)
{
    *hash = (struct sbf_hash){.seed = seed};
    if (hasher->name)
        return init_callers(hash, scheme, hasher, error);
    hash->builtin = scheme->hash;
    hash->is_xxh3 = hash->builtin == &sbf_hash_xxh3;
    hash->bits = hash->builtin->bits;
    hash->name = hash->builtin->name;
    if (seed > hash->builtin->max_seed)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL,
                        "seed is %" PRIu64 "; the %s scheme takes at most %" PRIu64, seed,
                        scheme->name, hash->builtin->max_seed);
    return 0;
}

int sbf_hash_check_alike(const struct sbf_hash *a, const struct sbf_hash *b,
                         scalebloom_error *error)
{
    if (strcmp(a->name, b->name) != 0 || a->bits != b->bits)
        return SBF_FAIL(error, SCALEBLOOM_EMISMATCH,
                        "the hashes differ: \"%s\" of %" PRIu32 " bits and \"%s\" of %" PRIu32,
                        a->name, a->bits, b->name, b->bits);
    if (a->seed != b->seed)
        return SBF_FAIL(error, SCALEBLOOM_EMISMATCH, "the seeds differ: %" PRIu64 " and %" PRIu64,
                        a->seed, b->seed);
    return 0;
}

double sbf_hash_floor(const struct sbf_hash *hash, double keys)
{
    return fmin(ldexp(keys, -(int)hash->bits), 1);
}

int sbf_hash_key(const struct sbf_hash *hash, const void *key, size_t size,
                 scalebloom_digest *digest)
{
    if (!key && size)
        return SCALEBLOOM_EINVAL;
    if (!key)
        key = "";
    if (hash->builtin) {
        if (size > hash->builtin->max_key)
            return SCALEBLOOM_EINVAL;
        *digest = hash->builtin->function(key, size, hash->seed);
        return 0;
    }
    scalebloom_digest raw = {0, 0};
    int status = hash->callers ? 0 : SCALEBLOOM_EMISMATCH;
    if (hash->is_renamed_xxh3)
        status = sbf_hash_rows(hash, &(scalebloom_key){key, size}, 1, &(size_t){1}, &raw, NULL);
    else if (hash->callers)
        hash->callers(hash->context, key, size, hash->seed, &raw);
    *digest = sbf_digest_spread(raw, hash->seed);
    return status;
}

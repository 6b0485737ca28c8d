/* The calls that take one key or digest. */
#include "api/change.h"
#include "core/digest.h"
#include "core/hash_inline.h"

SBF_INLINE int add(scalebloom *filter, scalebloom_digest digest)
{
    bool is_usual = !filter->read_only && !filter->file;
    return SBF_LIKELY(is_usual) ? filter->add(filter, digest)
                                : sbf_change_one(filter, SBF_ADD, digest);
}

SBF_INLINE int remove_one(scalebloom *filter, scalebloom_digest digest)
{
    bool is_usual = filter->settings.flags & SCALEBLOOM_REMOVABLE && !filter->lock &&
                    !filter->read_only && !filter->file;
    return SBF_LIKELY(is_usual) ? sbf_kind_of(filter)->remove_alone(filter, digest)
                                : sbf_change_one(filter, SBF_REMOVE, digest);
}

__attribute__((flatten)) int scalebloom_add(scalebloom *filter, const void *key, size_t size)
{
    if (!filter)
        return SCALEBLOOM_EINVAL;
    scalebloom_digest digest;
    int status = sbf_hash_key_inline(&filter->hash, key, size, &digest);
    return status ? status : add(filter, digest);
}

__attribute__((flatten)) bool scalebloom_has(const scalebloom *filter, const void *key, size_t size)
{
    scalebloom_digest digest;
    int status = sbf_hash_key_inline(&filter->hash, key, size, &digest);
    /* Without the hasher no key can be ruled out. */
    return status ? status == SCALEBLOOM_EMISMATCH : filter->has(filter, digest);
}

__attribute__((flatten)) int scalebloom_hash(const scalebloom *filter, const void *key, size_t size,
                                             scalebloom_digest *out)
{
    if (!filter || !out)
        return SCALEBLOOM_EINVAL;
    scalebloom_digest digest;
    int status = sbf_hash_key_inline(&filter->hash, key, size, &digest);
    if (!status)
        *out = sbf_digest_unspread(digest, filter->hash.seed);
    return status;
}

int scalebloom_add_digest(scalebloom *filter, scalebloom_digest digest)
{
    return filter ? add(filter, sbf_digest_spread(digest, filter->hash.seed)) : SCALEBLOOM_EINVAL;
}

bool scalebloom_has_digest(const scalebloom *filter, scalebloom_digest digest)
{
    return filter->has(filter, sbf_digest_spread(digest, filter->hash.seed));
}

__attribute__((flatten)) int scalebloom_remove(scalebloom *filter, const void *key, size_t size)
{
    if (!filter)
        return SCALEBLOOM_EINVAL;
    scalebloom_digest digest;
    int status = sbf_hash_key_inline(&filter->hash, key, size, &digest);
    return status ? status : remove_one(filter, digest);
}

int scalebloom_remove_digest(scalebloom *filter, scalebloom_digest digest)
{
    return filter ? remove_one(filter, sbf_digest_spread(digest, filter->hash.seed))
                  : SCALEBLOOM_EINVAL;
}

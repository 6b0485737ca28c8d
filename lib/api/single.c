/* The calls that take one key or digest. */
#include "chain/insert.h"
#include "core/digest.h"
#include "core/hash_inline.h"

SBF_INLINE bool has(const scalebloom *filter, scalebloom_digest digest)
{
    struct sbf_stages stages = sbf_stages_of(filter);
    return filter->probes->has(stages.at, stages.count, digest);
}

static __attribute__((noinline)) int add_as_run(scalebloom *filter, scalebloom_digest digest)
{
    bool is_new = false;
    int status = sbf_insert(filter, &digest, &(sbf_pick){0}, &(size_t){1}, &is_new);
    return status ? status : is_new;
}

SBF_INLINE int add(scalebloom *filter, scalebloom_digest digest)
{
    if (filter->read_only)
        return SCALEBLOOM_EREADONLY;
    if (filter->lock)
        return add_as_run(filter, digest);
    struct sbf_stages stages = sbf_stages_of(filter);
    struct sbf_stage *open = stages.at + atomic_load_explicit(&filter->open, memory_order_relaxed);
    if (!sbf_room(filter, open))
        return add_as_run(filter, digest);
    return filter->probes->add(stages.at, stages.count, digest, open);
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
    return status ? status == SCALEBLOOM_EMISMATCH : has(filter, digest);
}

int scalebloom_hash(const scalebloom *filter, const void *key, size_t size, scalebloom_digest *out)
{
    if (!filter || !out)
        return SCALEBLOOM_EINVAL;
    scalebloom_digest digest;
    int status = sbf_hash_key(&filter->hash, key, size, &digest);
    if (!status)
        *out = sbf_digest_gather(digest, filter->hash.seed);
    return status;
}

int scalebloom_add_digest(scalebloom *filter, scalebloom_digest digest)
{
    return filter ? add(filter, sbf_digest_spread(digest, filter->hash.seed)) : SCALEBLOOM_EINVAL;
}

bool scalebloom_has_digest(const scalebloom *filter, scalebloom_digest digest)
{
    return has(filter, sbf_digest_spread(digest, filter->hash.seed));
}

/* The calls that take many keys. They hash a run of keys, then hand the digests down together. */
#include "chain/insert.h"
#include "core/hash_inline.h"

enum layout {
    KEY_STRUCTS,
    OFFSETS_64,
    OFFSETS_32,
    FIXED_WIDTH
};

enum {
    KEYS_AHEAD = 64
};

struct batch {
    enum layout layout;
    const void *index; /* the key structs or the offsets */
    const char *data;
    size_t width;
    size_t count;
};

SBF_INLINE scalebloom_key slice(const char *data, uint64_t start, uint64_t end)
{
    const scalebloom_key invalid = {NULL, 1};
    if (end < start || end > PTRDIFF_MAX)
        return invalid;
    return (scalebloom_key){data ? data + start : NULL, (size_t)(end - start)};
}

SBF_INLINE scalebloom_key key_at(struct batch batch, enum layout layout, size_t i)
{
    const scalebloom_key *keys = batch.index;
    const uint64_t *wide = batch.index;
    const uint32_t *narrow = batch.index;
    if (layout == KEY_STRUCTS)
        return keys[i];
    if (layout == OFFSETS_64)
        return slice(batch.data, wide[i], wide[i + 1]);
    if (layout == OFFSETS_32)
        return slice(batch.data, narrow[i], narrow[i + 1]);
    return slice(batch.data, (uint64_t)i * batch.width, ((uint64_t)i + 1) * batch.width);
}

/* Fetches a key's bytes, and the struct that will be needed to fetch a later one's. Keys may lie
 * anywhere, and even in order the CPU loses track of them among the filter's lines. */
SBF_INLINE void prefetch_key(struct batch batch, enum layout layout, size_t i)
{
    __builtin_prefetch(key_at(batch, layout, i).data);
    if (layout == KEY_STRUCTS)
        __builtin_prefetch((const scalebloom_key *)batch.index + i + KEYS_AHEAD);
}

SBF_INLINE int hash_layout(struct sbf_hash hash, struct batch batch, enum layout layout,
                           size_t first, size_t *count, scalebloom_digest *digests)
{
    /* prefetch_key reaches twice KEYS_AHEAD on, so it stops that far from the batch's end. */
    size_t prefetch_end = batch.count - first - sbf_at_most(batch.count - first, 2 * KEYS_AHEAD);
    for (size_t i = 0, end = *count; i < end; i++) {
        if (i < prefetch_end)
            prefetch_key(batch, layout, first + i + KEYS_AHEAD);
        scalebloom_key key = key_at(batch, layout, first + i);
        int status = sbf_hash_key_inline(&hash, key.data, key.size, &digests[i]);
        if (status) {
            *count = i;
            return status;
        }
    }
    return 0;
}

/* Hashes `*count` keys from `first` on, or lowers `*count` to those before the one that fails.
 * Each layout gets a loop of its own. */
static __attribute__((flatten)) int hash_run(const scalebloom *filter, struct batch batch,
                                             size_t first, size_t *count,
                                             scalebloom_digest *digests)
{
    if (batch.layout == FIXED_WIDTH)
        return hash_layout(filter->hash, batch, FIXED_WIDTH, first, count, digests);
    if (!batch.index) {
        *count = 0;
        return SCALEBLOOM_EINVAL;
    }
    if (batch.layout == OFFSETS_64)
        return hash_layout(filter->hash, batch, OFFSETS_64, first, count, digests);
    if (batch.layout == OFFSETS_32)
        return hash_layout(filter->hash, batch, OFFSETS_32, first, count, digests);
    return hash_layout(filter->hash, batch, KEY_STRUCTS, first, count, digests);
}

static int add_batch(scalebloom *filter, struct batch batch, bool *is_new, size_t *done)
{
    scalebloom_digest digests[SBF_RUN];
    sbf_pick picks[SBF_RUN];
    size_t at = 0;
    int status = sbf_filter_check_writable(filter, NULL);
    while (!status && at < batch.count) {
        size_t run = sbf_at_most(batch.count - at, SBF_RUN);
        int hash_status = hash_run(filter, batch, at, &run, digests);
        sbf_pick_all(picks);
        status = sbf_insert(filter, digests, picks, &run, is_new ? is_new + at : NULL);
        if (!status)
            status = hash_status;
        at += run;
    }
    if (done)
        *done = at;
    return status;
}

static size_t has_batch(const scalebloom *filter, struct batch batch, bool *found)
{
    scalebloom_digest digests[SBF_RUN];
    sbf_pick picks[SBF_RUN];
    size_t total = 0;
    for (size_t at = 0; at < batch.count;) {
        size_t run = sbf_at_most(batch.count - at, SBF_RUN);
        int status = hash_run(filter, batch, at, &run, digests);
        struct sbf_stages stages = sbf_stages_of(filter);
        sbf_pick_all(picks);
        size_t absent =
            filter->probes->sift(stages.at, stages.count, digests, picks, run, total > at / 4);
        /* The key that could not be hashed gets the answer of scalebloom_has. */
        if (status == SCALEBLOOM_EINVAL)
            picks[absent++] = (sbf_pick)run;
        run += status != 0;
        if (found) {
            memset(found + at, true, run);
            for (size_t i = 0; i < absent; i++)
                found[at + picks[i]] = false;
        }
        total += run - absent;
        at += run;
    }
    return total;
}

int scalebloom_add_many(scalebloom *filter, const scalebloom_key *keys, size_t count, bool *is_new,
                        size_t *done)
{
    return add_batch(filter, (struct batch){KEY_STRUCTS, keys, NULL, 0, count}, is_new, done);
}

size_t scalebloom_has_many(const scalebloom *filter, const scalebloom_key *keys, size_t count,
                           bool *found)
{
    return has_batch(filter, (struct batch){KEY_STRUCTS, keys, NULL, 0, count}, found);
}

int scalebloom_add_packed(scalebloom *filter, const void *data, const uint64_t *offsets,
                          size_t count, bool *is_new, size_t *done)
{
    return add_batch(filter, (struct batch){OFFSETS_64, offsets, data, 0, count}, is_new, done);
}

size_t scalebloom_has_packed(const scalebloom *filter, const void *data, const uint64_t *offsets,
                             size_t count, bool *found)
{
    return has_batch(filter, (struct batch){OFFSETS_64, offsets, data, 0, count}, found);
}

int scalebloom_add_packed32(scalebloom *filter, const void *data, const uint32_t *offsets,
                            size_t count, bool *is_new, size_t *done)
{
    return add_batch(filter, (struct batch){OFFSETS_32, offsets, data, 0, count}, is_new, done);
}

size_t scalebloom_has_packed32(const scalebloom *filter, const void *data, const uint32_t *offsets,
                               size_t count, bool *found)
{
    return has_batch(filter, (struct batch){OFFSETS_32, offsets, data, 0, count}, found);
}

int scalebloom_add_array(scalebloom *filter, const void *data, size_t width, size_t count,
                         bool *is_new, size_t *done)
{
    return add_batch(filter, (struct batch){FIXED_WIDTH, NULL, data, width, count}, is_new, done);
}

size_t scalebloom_has_array(const scalebloom *filter, const void *data, size_t width, size_t count,
                            bool *found)
{
    return has_batch(filter, (struct batch){FIXED_WIDTH, NULL, data, width, count}, found);
}

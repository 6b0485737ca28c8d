#include "core/run.h"

#include "core/digest.h"
#include "core/hash_inline.h"
#include "core/rows.h"

enum {
    KEYS_AHEAD = 64
};

SBF_INLINE scalebloom_key slice(const char *data, uint64_t start, uint64_t end)
{
    const scalebloom_key invalid = {NULL, 1};
    if (end < start || end > PTRDIFF_MAX)
        return invalid;
    return (scalebloom_key){data ? data + start : NULL, (size_t)(end - start)};
}

SBF_INLINE scalebloom_key key_at(struct sbf_batch batch, enum sbf_layout layout, size_t i)
{
    const scalebloom_key *keys = batch.index;
    const uint64_t *wide = batch.index;
    const uint32_t *narrow = batch.index;
    if (layout == SBF_KEY_STRUCTS)
        return keys[i];
    if (layout == SBF_OFFSETS_64)
        return slice(batch.data, wide[i], wide[i + 1]);
    if (layout == SBF_OFFSETS_32)
        return slice(batch.data, narrow[i], narrow[i + 1]);
    return slice(batch.data, (uint64_t)i * batch.width, ((uint64_t)i + 1) * batch.width);
}

/* Fetches a key's bytes, and the struct that will be needed to fetch a later one's. Keys may lie
 * anywhere, and even in order the CPU loses track of them among the filter's lines. */
SBF_INLINE void prefetch_key(struct sbf_batch batch, enum sbf_layout layout, size_t i)
{
    __builtin_prefetch(key_at(batch, layout, i).data);
    if (layout == SBF_KEY_STRUCTS)
        __builtin_prefetch((const scalebloom_key *)batch.index + i + KEYS_AHEAD);
}

SBF_INLINE size_t hash_keys_by(struct sbf_run *run, enum sbf_layout layout, size_t end,
                               bool is_xxh64)
{
    /* Copies, which the compiler knows that no store of a digest can change. */
    const struct sbf_hash hash = *run->hash;
    const struct sbf_batch batch = *run->batch;
    size_t first = run->first, rest = batch.count - first;
    /* prefetch_key reaches twice KEYS_AHEAD on, so it stops that far from the batch's end. */
    size_t prefetch_end = rest - sbf_at_most(rest, 2 * KEYS_AHEAD);
    for (size_t i = run->hashed; i < end; i++) {
        if (i < prefetch_end)
            prefetch_key(batch, layout, first + i + KEYS_AHEAD);
        scalebloom_key key = key_at(batch, layout, first + i);
        if (is_xxh64 && key.data) {
            run->digests[i] = (scalebloom_digest){XXH64(key.data, key.size, 0), 0};
            continue;
        }
        int status = sbf_hash_key_inline(&hash, key.data, key.size, &run->digests[i]);
        if (status) {
            run->status = status;
            end = run->count = i;
        }
    }
    return end;
}

SBF_INLINE size_t hash_renamed(struct sbf_run *run, enum sbf_layout layout, size_t end)
{
    scalebloom_key gathered[SBF_RUN];
    const scalebloom_key *keys = layout == SBF_KEY_STRUCTS
                                     ? (const scalebloom_key *)run->batch->index + run->first
                                     : gathered;
    const size_t rest = run->batch->count - run->first;
    for (size_t i = run->hashed; i < end; i++) {
        if (i + 2 * KEYS_AHEAD < rest)
            prefetch_key(*run->batch, layout, run->first + i + KEYS_AHEAD);
        if (layout != SBF_KEY_STRUCTS)
            gathered[i] = key_at(*run->batch, layout, run->first + i);
    }
    scalebloom_digest *digests = run->digests + run->hashed;
    size_t count = end - run->hashed;
    int status = sbf_hash_rows(run->hash, keys + run->hashed, 1, &count, digests, NULL);
    sbf_spread_many(digests, digests, count, run->hash->seed, false);
    if (status) {
        run->status = status;
        run->count = run->hashed + count;
    }
    return run->hashed + count;
}

/* Out of line, so that its memory does not weigh on the other hashes. */
SBF_RARE size_t hash_any_renamed(struct sbf_run *run, size_t end)
{
    return run->batch->layout == SBF_KEY_STRUCTS ? hash_renamed(run, SBF_KEY_STRUCTS, end)
                                                 : hash_renamed(run, run->batch->layout, end);
}

/* `layout` is a constant, so each gets a loop of its own for each hash that is compiled in. */
SBF_INLINE size_t hash_keys(struct sbf_run *run, enum sbf_layout layout, size_t end)
{
    return run->hash->builtin == &sbf_hash_xxh64 ? hash_keys_by(run, layout, end, true)
                                                 : hash_keys_by(run, layout, end, false);
}

/* Integers are the usual keys of an array. With their width a constant, XXH3 has no branch left. */
SBF_INLINE size_t hash_integers(struct sbf_run *run, size_t width, size_t end)
{
    const char *keys = run->batch->data + run->first * width;
    const uint64_t seed = run->hash->seed;
    for (size_t i = run->hashed; i < end; i++)
        run->digests[i] = sbf_xxh3_inline(keys + i * width, width, seed);
    return end;
}

SBF_INLINE size_t hash_array(struct sbf_run *run, size_t end)
{
    size_t width = run->batch->width;
    if (run->hash->is_xxh3 && run->batch->data && width == sizeof(uint32_t))
        return hash_integers(run, sizeof(uint32_t), end);
    if (run->hash->is_xxh3 && run->batch->data && width == sizeof(uint64_t))
        return hash_integers(run, sizeof(uint64_t), end);
    return hash_keys(run, SBF_FIXED_WIDTH, end);
}

static size_t spread_digests(struct sbf_run *run, size_t end)
{
    const scalebloom_digest *given = (const scalebloom_digest *)run->batch->index + run->first;
    sbf_spread_many(run->digests + run->hashed, given + run->hashed, end - run->hashed,
                    run->hash->seed, false);
    return end;
}

void sbf_run_start(struct sbf_run *run, const struct sbf_hash *hash, const struct sbf_batch *batch,
                   size_t first)
{
    bool has_index = batch->index || batch->layout == SBF_FIXED_WIDTH;
    run->hash = hash;
    run->batch = batch;
    run->first = first;
    run->count = has_index ? sbf_at_most(batch->count - first, SBF_RUN) : 0;
    run->hashed = 0;
    run->status = has_index ? 0 : SCALEBLOOM_EINVAL;
}

__attribute__((flatten)) size_t sbf_run_hash(struct sbf_run *run, size_t end)
{
    end = sbf_at_most(end, run->count);
    if (end <= run->hashed)
        return run->hashed;
    if (run->hash->is_renamed_xxh3 && run->batch->layout != SBF_DIGESTS)
        return run->hashed = hash_any_renamed(run, end);
    switch (run->batch->layout) {
    case SBF_KEY_STRUCTS:
        return run->hashed = hash_keys(run, SBF_KEY_STRUCTS, end);
    case SBF_OFFSETS_64:
        return run->hashed = hash_keys(run, SBF_OFFSETS_64, end);
    case SBF_OFFSETS_32:
        return run->hashed = hash_keys(run, SBF_OFFSETS_32, end);
    case SBF_DIGESTS:
        return run->hashed = spread_digests(run, end);
    default:
        return run->hashed = hash_array(run, end);
    }
}

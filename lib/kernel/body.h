/* The loops that every kernel shares. The including file first defines:
 *
 *   KERNEL_TARGET                      the attribute that enables its instructions
 *   line_mask                          a type that holds one bit for each lane of a line
 *   mask_of(picks)                     the mask for the low 48 bits of a digest's half
 *   line_covers(line, mask, shared)    whether the line has all of the mask's bits
 *   line_set(line, mask, shared)       ORs the mask in
 *
 * and afterwards puts KERNEL_PROBES in its struct sbf_kernel. `shared` is always a constant. */
#include "digest.h"

enum {
    /* How many keys ahead of the one being tested the lines are fetched. */
    AHEAD = 16,
    /* A stage smaller than this stays in the nearest caches, and prefetching it only costs. */
    PREFETCH_FROM = 32 << 10,
    /* Stages are tested this many at a time, with one bit for each in a `stage_set`. */
    GROUP = 64,
};
typedef uint64_t stage_set;

#define BODY SBF_INLINE KERNEL_TARGET

BODY unsigned char *line_of(const struct sbf_stage *stage, scalebloom_digest digest)
{
    return stage->data + (sbf_multiply_high(digest.low, stage->size) & ~(uint64_t)(SBF_LINE - 1));
}

/* The stages whose first line covers the key. There is no branch on the answers, so all the loads
 * are in flight at once, the largest stage's first. */
BODY stage_set first_lines(const struct sbf_stage *stages, size_t count, scalebloom_digest digest,
                           bool shared)
{
    line_mask mask = mask_of(digest.high);
    stage_set matches = 0;
    const struct sbf_stage *stage = stages + count;
    do {
        stage--;
        matches = matches * 2 + line_covers(line_of(stage, digest), mask, shared);
    } while (stage != stages);
    return matches;
}

BODY bool further_lines(const struct sbf_stage *stage, scalebloom_digest digest, bool shared)
{
    for (uint32_t left = stage->hashes; left > SBF_LANES; left -= SBF_LANES) {
        digest = sbf_digest_next(digest);
        if (!line_covers(line_of(stage, digest), mask_of(digest.high), shared))
            return false;
    }
    return true;
}

BODY void prefetch_further_lines(const struct sbf_stage *stage, scalebloom_digest digest)
{
    for (uint32_t left = stage->hashes; left > SBF_LANES; left -= SBF_LANES) {
        digest = sbf_digest_next(digest);
        __builtin_prefetch(line_of(stage, digest));
    }
}

BODY bool confirm(const struct sbf_stage *stages, stage_set matches, scalebloom_digest digest,
                  bool shared)
{
    for (; matches; matches &= matches - 1)
        if (further_lines(stages + __builtin_ctzll(matches), digest, shared))
            return true;
    return false;
}

BODY bool has(const struct sbf_stage *stages, size_t count, scalebloom_digest digest, bool shared)
{
    for (; count > GROUP; stages += GROUP, count -= GROUP)
        if (confirm(stages, first_lines(stages, GROUP, digest, shared), digest, shared))
            return true;
    return confirm(stages, first_lines(stages, count, digest, shared), digest, shared);
}

/* Sets the key's bits, and tells whether they were all set before. */
BODY bool test_and_set(const struct sbf_stage *stage, scalebloom_digest digest, bool shared)
{
    bool held = true;
    for (uint32_t left = stage->hashes;; left -= SBF_LANES) {
        unsigned char *line = line_of(stage, digest);
        line_mask mask = mask_of(digest.high);
        held &= line_covers(line, mask, shared);
        line_set(line, mask, shared);
        if (left == SBF_LANES)
            return held;
        digest = sbf_digest_next(digest);
    }
}

BODY void prefetch_first_lines(const struct sbf_stage *from, const struct sbf_stage *end,
                               scalebloom_digest digest)
{
    for (; from != end; from++)
        __builtin_prefetch(line_of(from, digest));
}

BODY void match_keys(const struct sbf_stage *stages, size_t stage_count,
                     const scalebloom_digest *digests, size_t count, stage_set *matches,
                     bool shared)
{
    const struct sbf_stage *large = stages;
    const struct sbf_stage *end = stages + stage_count;
    while (large != end && large->size < PREFETCH_FROM)
        large++;
    for (size_t i = 0; i < AHEAD && i < count; i++)
        prefetch_first_lines(large, end, digests[i]);
    for (size_t i = 0; i < count; i++) {
        if (i + AHEAD < count)
            prefetch_first_lines(large, end, digests[i + AHEAD]);
        matches[i] = first_lines(stages, stage_count, digests[i], shared);
    }
}

/* A second pass, since only the keys that matched a first line need their further lines fetched. */
BODY void confirm_keys(const struct sbf_stage *stages, const scalebloom_digest *digests,
                       size_t count, const stage_set *matches, bool *held, bool shared)
{
    uint16_t picks[SBF_RUN];
    size_t picked = 0;
    for (size_t i = 0; i < count; i++) {
        picks[picked] = (uint16_t)i;
        picked += matches[i] != 0;
    }
    for (size_t i = 0; i < picked + AHEAD; i++) {
        if (i < picked)
            prefetch_further_lines(stages + __builtin_ctzll(matches[picks[i]]), digests[picks[i]]);
        if (i >= AHEAD) {
            size_t key = picks[i - AHEAD];
            held[key] |= confirm(stages, matches[key], digests[key], shared);
        }
    }
}

BODY void sift(const struct sbf_stage *stages, size_t stage_count, const scalebloom_digest *digests,
               size_t count, bool *held, bool shared)
{
    stage_set matches[SBF_RUN];
    for (size_t first = 0; first < stage_count; first += GROUP) {
        const struct sbf_stage *group = stages + first;
        size_t group_size = sbf_at_most(stage_count - first, GROUP);
        bool one_line_each = true;
        for (size_t i = 0; i < group_size; i++)
            one_line_each &= group[i].hashes == SBF_LANES;
        match_keys(group, group_size, digests, count, matches, shared);
        if (one_line_each)
            for (size_t i = 0; i < count; i++)
                held[i] |= matches[i] != 0;
        else
            confirm_keys(group, digests, count, matches, held, shared);
    }
}

BODY size_t insert(const struct sbf_stage *into, const scalebloom_digest *digests,
                   const uint16_t *picks, size_t count, bool *held, bool shared)
{
    /* A copy, which the compiler knows that no store to a line can change. */
    const struct sbf_stage stage = {.data = into->data, .size = into->size, .hashes = into->hashes};
    size_t added = 0;
    for (size_t i = 0; i < count + AHEAD; i++) {
        if (i < count) {
            __builtin_prefetch(line_of(&stage, digests[picks[i]]), 1);
            prefetch_further_lines(&stage, digests[picks[i]]);
        }
        if (i >= AHEAD) {
            size_t key = picks[i - AHEAD];
            held[key] = test_and_set(&stage, digests[key], shared);
            added += !held[key];
        }
    }
    return added;
}

#define DEFINE_PROBES(mode, shared)                                                               \
    static KERNEL_TARGET bool has_##mode(const struct sbf_stage *stages, size_t count,            \
                                         scalebloom_digest digest)                                \
    {                                                                                             \
        return has(stages, count, digest, shared);                                                \
    }                                                                                             \
    static KERNEL_TARGET void set_##mode(const struct sbf_stage *stage, scalebloom_digest digest) \
    {                                                                                             \
        test_and_set(stage, digest, shared);                                                      \
    }                                                                                             \
    static KERNEL_TARGET void sift_##mode(const struct sbf_stage *stages, size_t stage_count,     \
                                          const scalebloom_digest *digests, size_t count,         \
                                          bool *held)                                             \
    {                                                                                             \
        sift(stages, stage_count, digests, count, held, shared);                                  \
    }                                                                                             \
    static KERNEL_TARGET size_t insert_##mode(const struct sbf_stage *stage,                      \
                                              const scalebloom_digest *digests,                   \
                                              const uint16_t *picks, size_t count, bool *held)    \
    {                                                                                             \
        return insert(stage, digests, picks, count, held, shared);                                \
    }

DEFINE_PROBES(alone, false)
DEFINE_PROBES(shared, true)

#define KERNEL_PROBES                                          \
    .alone = {has_alone, set_alone, sift_alone, insert_alone}, \
    .shared = {has_shared, set_shared, sift_shared, insert_shared}

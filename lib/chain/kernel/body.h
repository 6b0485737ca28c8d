/* The loops that every kernel shares. The including file first defines:
 *
 *   KERNEL_TARGET                      the attribute that enables its instructions
 *   line_mask                          a type that holds one bit for each lane of a line
 *   mask_of(picks)                     the mask for the low 48 bits of a digest's half
 *   line_covers(line, mask, shared)    whether the line has all of the mask's bits
 *   line_set(line, mask, shared)       ORs the mask in
 *   line_tally, tally_empty()          a record of up to 32 such tests, which vector kernels keep
 *                                      lane by lane so as to combine the lanes only once
 *   tally_add(tally, line, mask, shared)
 *   tally_matches(tally, picks)        the tests' answers, the last in the lowest bit
 *
 * and afterwards puts KERNEL_PROBES in its struct sbf_kernel. `shared` says that another thread
 * may be writing, and is a constant wherever speed matters. */
#include "core/digest.h"

enum {
    /* A stage this large is too large for the nearest cache, so a batch prefetches from it. */
    FAR_STAGE = 96 << 10,
    /* And this one for the next cache too. */
    LARGE_STAGE = 2 << 20,
    /* How many keys ahead of the one being tested the lines are fetched: in one stage, in several
     * with a large one among them, and in several others. */
    AHEAD = 96,
    LARGE_GROUP_AHEAD = 48,
    SMALL_GROUP_AHEAD = 8,
    /* How many of the last stages a single lookup prefetches. */
    NEWEST = 4,
    /* Stages are tested up to this many at a time, with one bit for each in a `stage_set`. */
    GROUP = 32,
};

/* The stages whose first line covers a key, the last in the lowest bit. */
typedef uint32_t stage_set;

struct group {
    const struct sbf_stage *first;
    size_t size;
};

/* Sanitized or emulated, 32 copies of a test take minutes to compile, so CI defines this empty. */
#ifndef SBF_UNROLL_GROUP
#define SBF_UNROLL_GROUP _Pragma("GCC unroll 32")
#endif

#define BODY SBF_INLINE KERNEL_TARGET

BODY unsigned char *line_of(const struct sbf_stage *stage, scalebloom_digest digest)
{
    return stage->data + (sbf_multiply_high(digest.low, stage->size) & ~(uint64_t)(SBF_LINE - 1));
}

BODY void prefetch_line(const struct sbf_stage *stage, scalebloom_digest digest)
{
    __builtin_prefetch(stage->data + sbf_multiply_high(digest.low, stage->size));
}

BODY const struct sbf_stage *newest(struct group group)
{
    return group.first + group.size - 1;
}

BODY const struct sbf_stage *newest_match(struct group group, stage_set matches)
{
    return newest(group) - __builtin_ctz(matches);
}

/* Whether a match of a first line settles the answer, as it does at everyday rates. */
BODY bool one_line_each(struct group group)
{
    return newest(group)->most_hashes == SBF_LANES;
}

/* There is no branch on the answers, so all the loads are in flight at once. Counting to a constant
 * lets the compiler unroll the loop whole. */
BODY stage_set first_lines(struct group group, scalebloom_digest digest, bool shared)
{
    line_mask mask = mask_of(digest.high);
    line_tally tally = tally_empty();
    SBF_UNROLL_GROUP
    for (size_t i = 0; i < GROUP; i++) {
        tally = tally_add(tally, line_of(group.first + i, digest), mask, shared);
        if (i + 1 == group.size)
            break;
    }
    return tally_matches(tally, digest.high);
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
        prefetch_line(stage, digest);
    }
}

BODY void prefetch_lines(const struct sbf_stage *stage, scalebloom_digest digest)
{
    prefetch_line(stage, digest);
    prefetch_further_lines(stage, digest);
}

/* Whether a stage whose first line matched holds the key. */
BODY bool confirm(struct group group, stage_set matches, scalebloom_digest digest, bool shared)
{
    for (; matches; matches &= matches - 1)
        if (further_lines(newest_match(group, matches), digest, shared))
            return true;
    return false;
}

/* Sets the key's bits, and tells whether they were all set before. */
BODY bool test_and_set(const struct sbf_stage *stage, uint32_t hashes, scalebloom_digest digest,
                       bool shared)
{
    bool held = true;
    for (;; hashes -= SBF_LANES) {
        unsigned char *line = line_of(stage, digest);
        line_mask mask = mask_of(digest.high);
        held &= line_covers(line, mask, shared);
        line_set(line, mask, shared);
        if (hashes == SBF_LANES)
            return held;
        digest = sbf_digest_next(digest);
    }
}

#include "chain/kernel/many.h"
#include "chain/kernel/one.h"

#define DEFINE_PROBES(mode, shared)                                                              \
    static KERNEL_TARGET bool has_##mode(const struct sbf_stage *stages, size_t count,           \
                                         scalebloom_digest digest)                               \
    {                                                                                            \
        return has(stages, count, digest, shared);                                               \
    }                                                                                            \
    static KERNEL_TARGET size_t sift_##mode(const struct sbf_stage *stages, size_t stage_count,  \
                                            const scalebloom_digest *digests, sbf_pick *picks,   \
                                            size_t count, bool expect_hits)                      \
    {                                                                                            \
        return sift(stages, stage_count, (struct run){digests, picks, count}, expect_hits,       \
                    shared);                                                                     \
    }                                                                                            \
    static KERNEL_TARGET size_t insert_##mode(const struct sbf_stage *stage,                     \
                                              const scalebloom_digest *digests, sbf_pick *picks, \
                                              size_t count)                                      \
    {                                                                                            \
        return insert(stage, (struct run){digests, picks, count}, shared);                       \
    }

DEFINE_PROBES(alone, false)
DEFINE_PROBES(shared, true)

/* Threads add through `sift` and `insert`, with the lock between them. */
#define KERNEL_PROBES                                          \
    .alone = {has_alone, add_alone, sift_alone, insert_alone}, \
    .shared = {has_shared, NULL, sift_shared, insert_shared}

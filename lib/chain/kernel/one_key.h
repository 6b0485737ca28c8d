/* How the blocked scheme tests and sets one key. It is a template: a kernel first defines what it
 * does with one line, and then includes this, many_keys.h and probes_body.h.
 *
 *   line_mask                          a type that holds one bit for each lane of a line
 *   mask_of(selector)                  the mask that a selector's low 48 bits stand for
 *   line_covers(line, mask, shared)    whether the line has all of the mask's bits
 *   line_set(line, mask, shared)       ORs the mask in
 *   line_tally, tally_empty()          a record of up to 32 such tests, which vector kernels keep
 *                                      lane by lane so as to combine the lanes only once
 *   tally_add(tally, line, mask, shared)
 *   tally_matches(tally, selector)     the tests' answers, the last in the lowest bit
 *
 * What is rare stays out of line, to keep the usual path short enough for the CPU to start on the
 * caller's next key. */
#include "core/digest.h"

enum {
    /* A stage this large does not stay in the CPU's second cache. */
    LARGE_STAGE = 2 << 20,
    /* How many of the last stages a single lookup prefetches. */
    NEWEST = 4,
    /* Stages are tested in groups of up to this many, with one bit for each in a `stage_set`. */
    GROUP = 32,
};

/* The stages whose first line covers a key, the last in the lowest bit. */
typedef uint32_t stage_set;

/* Sanitized or emulated, 32 copies of a test take minutes to compile, so CI defines this empty. */
#ifndef SBF_UNROLL_GROUP
#define SBF_UNROLL_GROUP _Pragma("GCC unroll 32")
#endif

#define BODY SBF_INLINE PROBE_TARGET

BODY unsigned char *line_of(const struct sbf_stage *stage, scalebloom_digest digest)
{
    return stage->data + (sbf_multiply_high(digest.low, stage->size) & ~(uint64_t)(SBF_LINE - 1));
}

BODY void prefetch_line(const struct sbf_stage *stage, scalebloom_digest digest)
{
    __builtin_prefetch(stage->data + sbf_multiply_high(digest.low, stage->size));
}

BODY const struct sbf_stage *newest(struct sbf_stages group)
{
    return group.at + group.count - 1;
}

BODY void prefetch_newest(struct sbf_stages group, scalebloom_digest digest)
{
#pragma GCC unroll 4
    for (int i = 0; i < NEWEST; i++)
        prefetch_line(newest(group) - i, digest);
}

BODY const struct sbf_stage *newest_match(struct sbf_stages group, stage_set matches)
{
    return newest(group) - __builtin_ctz(matches);
}

/* Whether a match of a first line settles the answer, as it does at everyday rates. */
BODY bool one_line_each(struct sbf_stages group)
{
    return newest(group)->most_hashes == SBF_LANES;
}

/* There is no branch on the answers, so all the loads are in flight at once. Counting to a constant
 * lets the compiler unroll the loop whole. */
BODY stage_set first_lines(struct sbf_stages group, scalebloom_digest digest, bool shared)
{
    line_mask mask = mask_of(digest.high);
    line_tally tally = tally_empty();
    SBF_UNROLL_GROUP
    for (size_t i = 0; i < GROUP; i++) {
        tally = tally_add(tally, line_of(group.at + i, digest), mask, shared);
        if (i + 1 == group.count)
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

BODY void prefetch_key(const struct sbf_stage *stage, scalebloom_digest digest)
{
    prefetch_line(stage, digest);
    prefetch_further_lines(stage, digest);
}

/* Whether a stage whose first line matched holds the key. */
BODY bool confirm(struct sbf_stages group, stage_set matches, scalebloom_digest digest, bool shared)
{
    for (; matches; matches &= matches - 1)
        if (further_lines(newest_match(group, matches), digest, shared))
            return true;
    return false;
}

/* Sets the key's bits, and tells whether they were all set before. */
BODY bool set_key(const struct sbf_stage *stage, scalebloom_digest digest, bool shared)
{
    bool held = true;
    for (uint32_t hashes = stage->hashes;; hashes -= SBF_LANES) {
        unsigned char *line = line_of(stage, digest);
        line_mask mask = mask_of(digest.high);
        held &= line_covers(line, mask, shared);
        line_set(line, mask, shared);
        if (hashes == SBF_LANES)
            return held;
        digest = sbf_digest_next(digest);
    }
}

/* Most keys are in the newest stages, whose further lines can be fetched before `matches` is known.
 */
SBF_RARE PROBE_TARGET bool confirm_rarely(struct sbf_stages group, stage_set matches,
                                          scalebloom_digest digest, bool shared)
{
    if (group.count >= NEWEST)
        prefetch_newest(group, sbf_digest_next(digest));
    return confirm(group, matches, digest, shared);
}

SBF_RARE PROBE_TARGET bool long_chain_holds(struct sbf_stages stages, scalebloom_digest digest,
                                            bool shared)
{
    while (stages.count) {
        size_t size = sbf_at_most(stages.count, GROUP);
        stages.count -= size;
        struct sbf_stages group = {stages.at + stages.count, size};
        if (confirm_rarely(group, first_lines(group, digest, shared), digest, shared))
            return true;
    }
    return false;
}

/* The largest stages are fetched first and tested last. The small ones are done while those lines
 * travel, and the wait that remains overlaps the start of the next lookup. */
BODY bool stages_hold(struct sbf_stages stages, scalebloom_digest digest, bool shared)
{
    if (stages.count > GROUP)
        return long_chain_holds(stages, digest, shared);
    if (stages.count > NEWEST && newest(stages)->size >= LARGE_STAGE)
        prefetch_newest(stages, digest);
    stage_set matches = first_lines(stages, digest, shared);
    if (SBF_LIKELY(one_line_each(stages)))
        return matches != 0;
    return matches && confirm_rarely(stages, matches, digest, shared);
}

BODY bool stage_holds(struct sbf_stage *stage, scalebloom_digest digest, bool shared)
{
    bool covered = line_covers(line_of(stage, digest), mask_of(digest.high), shared);
    if (SBF_LIKELY(stage->hashes == SBF_LANES))
        return covered;
    return covered && confirm_rarely((struct sbf_stages){stage, 1}, 1, digest, shared);
}

SBF_RARE PROBE_TARGET bool set_lines_unless_held(struct sbf_stages stages,
                                                 const struct sbf_stage *open,
                                                 scalebloom_digest digest)
{
    prefetch_key(open, digest);
    if (stages_hold(stages, digest, false))
        return false;
    set_key(open, digest, false);
    return true;
}

BODY bool set_unless_held(struct sbf_stages stages, const struct sbf_stage *open,
                          scalebloom_digest digest)
{
    if (open->hashes != SBF_LANES)
        return set_lines_unless_held(stages, open, digest);
    if (stages_hold(stages, digest, false))
        return false;
    line_set(line_of(open, digest), mask_of(digest.high), false);
    return true;
}

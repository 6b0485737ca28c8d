/* The part of body.h that takes one key. What is rare stays out of line, to keep the usual path
 * short enough for the CPU to start on the caller's next key. */

/* There is no branch on the answers, so all the loads are in flight at once. */
BODY stage_set first_lines(struct group group, scalebloom_digest digest, bool shared)
{
    line_mask mask = mask_of(digest.high);
    stage_set matches = 0;
    do
        matches = matches * 2 + line_covers(line_of(group.first, digest), mask, shared);
    while (++group.first != group.end);
    return matches;
}

#define RARE static KERNEL_TARGET __attribute__((noinline))

RARE bool confirm_one(const struct sbf_stage *end, stage_set matches, scalebloom_digest digest,
                      bool shared)
{
    return confirm(end, matches, digest, shared);
}

RARE bool long_chain_has(const struct sbf_stage *stages, size_t count, scalebloom_digest digest,
                         bool shared)
{
    for (size_t size = 0; count; count -= size) {
        size = sbf_at_most(count, GROUP);
        struct group group = {stages + count - size, stages + count};
        if (confirm_one(group.end, first_lines(group, digest, shared), digest, shared))
            return true;
    }
    return false;
}

/* The largest stages are fetched first and tested last. The small ones are done while those lines
 * travel, and the wait that remains overlaps the start of the next lookup. */
BODY bool has(const struct sbf_stage *stages, size_t count, scalebloom_digest digest, bool shared)
{
    if (count > GROUP)
        return long_chain_has(stages, count, digest, shared);
    struct group group = {stages, stages + count};
    if (count > NEWEST) {
#pragma GCC unroll 8
        for (int i = 1; i <= NEWEST; i++)
            prefetch_line(group.end - i, digest);
    }
    stage_set matches = first_lines(group, digest, shared);
    return matches && (newest_match(group.end, matches)->hashes == SBF_LANES ||
                       confirm_one(group.end, matches, digest, shared));
}

RARE int add_lines(const struct sbf_stage *stages, size_t count, scalebloom_digest digest,
                   struct sbf_stage *open)
{
    prefetch_lines(open, digest);
    if (has(stages, count, digest, false))
        return 0;
    test_and_set(open, open->hashes, digest, false);
    open->count++;
    return 1;
}

static KERNEL_TARGET int add_alone(const struct sbf_stage *stages, size_t count,
                                   scalebloom_digest digest, struct sbf_stage *open)
{
    if (open->hashes != SBF_LANES)
        return add_lines(stages, count, digest, open);
    if (has(stages, count, digest, false))
        return 0;
    open->count++;
    line_set(line_of(open, digest), mask_of(digest.high), false);
    return 1;
}

/* The part of body.h that takes one key. What is rare stays out of line, to keep the usual path
 * short enough for the CPU to start on the caller's next key. */

#define RARE static KERNEL_TARGET __attribute__((noinline))

RARE bool confirm_one(struct group group, stage_set matches, scalebloom_digest digest, bool shared)
{
    return confirm(group, matches, digest, shared);
}

RARE bool long_chain_has(const struct sbf_stage *stages, size_t count, scalebloom_digest digest,
                         bool shared)
{
    for (size_t size = 0; count; count -= size) {
        size = sbf_at_most(count, GROUP);
        struct group group = {stages + count - size, size};
        if (confirm_one(group, first_lines(group, digest, shared), digest, shared))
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
    struct group group = {stages, count};
    if (count > NEWEST && newest(group)->size >= LARGE_STAGE) {
#pragma GCC unroll 4
        for (int i = 0; i < NEWEST; i++)
            prefetch_line(newest(group) - i, digest);
    }
    stage_set matches = first_lines(group, digest, shared);
    if (SBF_LIKELY(one_line_each(group)))
        return matches != 0;
    return matches && confirm_one(group, matches, digest, shared);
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

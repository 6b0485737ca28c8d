/* The part of body.h that takes a run of keys. Each loop fetches the lines of a key some way ahead
 * of the one that it tests. None branches on an answer, and `picks` is closed up in a pass of its
 * own, since a store whose address waits for a line would hold up the keys behind it. */

struct run {
    const scalebloom_digest *digests;
    sbf_pick *picks;
    size_t count;
};

BODY scalebloom_digest digest_at(struct run run, size_t i)
{
    return run.digests[run.picks[i]];
}

/* The last stages of the group, which are too large to stay in the nearest cache. */
BODY struct group far_stages(struct group group)
{
    struct group far = {group.first + group.size, 0};
    for (; far.size < group.size && far.first[-1].size >= FAR_STAGE; far.size++)
        far.first--;
    return far;
}

BODY void prefetch_first_lines(struct group group, scalebloom_digest digest)
{
    SBF_UNROLL_GROUP
    for (size_t i = 0; i < GROUP; i++) {
        if (i == group.size)
            break;
        prefetch_line(group.first + i, digest);
    }
}

/* Finds each key's stage_set. */
BODY void match(struct group group, size_t ahead, struct run run, stage_set *matches, bool shared)
{
    struct group far = far_stages(group);
    for (size_t i = 0; i < ahead && i < run.count; i++)
        prefetch_first_lines(far, digest_at(run, i));
    for (size_t i = 0; i < run.count; i++) {
        if (i + ahead < run.count)
            prefetch_first_lines(far, digest_at(run, i + ahead));
        matches[i] = first_lines(group, digest_at(run, i), shared);
    }
}

/* The same for one stage, which needs no tally. */
BODY void match_stage(const struct sbf_stage *of, struct run run, stage_set *matches, bool shared)
{
    /* A copy, which the compiler can keep in registers. */
    const struct sbf_stage stage = {.data = of->data, .size = of->size};
    for (size_t i = 0; i < AHEAD && i < run.count; i++)
        prefetch_line(&stage, digest_at(run, i));
    for (size_t i = 0; i < run.count; i++) {
        if (i + AHEAD < run.count)
            prefetch_line(&stage, digest_at(run, i + AHEAD));
        scalebloom_digest digest = digest_at(run, i);
        matches[i] = line_covers(line_of(&stage, digest), mask_of(digest.high), shared);
    }
}

BODY size_t drop_matches(struct run run, const stage_set *matches)
{
    size_t absent = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < run.count; i++) {
        run.picks[absent] = run.picks[i];
        absent += !matches[i];
    }
    return absent;
}

/* A second pass, since only the keys that matched a first line need their further lines fetched. */
BODY void confirm_matches(struct group group, struct run run, stage_set *matches, bool shared)
{
    sbf_pick suspects[SBF_RUN];
    size_t count = 0;
    for (size_t i = 0; i < run.count; i++) {
        suspects[count] = (sbf_pick)i;
        count += matches[i] != 0;
    }
    for (size_t i = 0; count && i < count + AHEAD; i++) {
        if (i < count)
            prefetch_further_lines(newest_match(group, matches[suspects[i]]),
                                   digest_at(run, suspects[i]));
        if (i >= AHEAD) {
            size_t at = suspects[i - AHEAD];
            matches[at] = confirm(group, matches[at], digest_at(run, at), shared);
        }
    }
}

/* Misses go fastest through all the stages at once. Hits go fastest through the large ones singly,
 * newest first, since those hold most of the keys and a hit skips the rest. */
BODY size_t sift(const struct sbf_stage *stages, size_t stage_count, struct run run,
                 bool expect_hits, bool shared)
{
    stage_set matches[SBF_RUN];
    while (stage_count && run.count) {
        bool large = stages[stage_count - 1].size >= LARGE_STAGE;
        size_t size = large && expect_hits ? 1 : sbf_at_most(stage_count, GROUP);
        stage_count -= size;
        struct group group = {stages + stage_count, size};
        if (size == 1)
            match_stage(group.first, run, matches, shared);
        else
            match(group, large ? LARGE_GROUP_AHEAD : SMALL_GROUP_AHEAD, run, matches, shared);
        if (!one_line_each(group))
            confirm_matches(group, run, matches, shared);
        run.count = drop_matches(run, matches);
    }
    return run.count;
}

BODY size_t insert_lines(const struct sbf_stage *into, uint32_t hashes, struct run run, bool shared)
{
    /* A copy, which the compiler knows that no store to a line can change. */
    const struct sbf_stage stage = {.data = into->data, .size = into->size, .hashes = hashes};
    stage_set matches[SBF_RUN];
    size_t i = 0;
    for (size_t next = 0; next < AHEAD && next < run.count; next++)
        prefetch_lines(&stage, digest_at(run, next));
    for (; i + AHEAD < run.count; i++) {
        prefetch_lines(&stage, digest_at(run, i + AHEAD));
        matches[i] = test_and_set(&stage, hashes, digest_at(run, i), shared);
    }
    for (; i < run.count; i++)
        matches[i] = test_and_set(&stage, hashes, digest_at(run, i), shared);
    return drop_matches(run, matches);
}

/* The usual case of one line a key gets a loop of its own. */
BODY size_t insert(const struct sbf_stage *stage, struct run run, bool shared)
{
    return stage->hashes == SBF_LANES ? insert_lines(stage, SBF_LANES, run, shared)
                                      : insert_lines(stage, stage->hashes, run, shared);
}

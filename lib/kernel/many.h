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

/* Finds each key's stage_set. A ring keeps the addresses that were fetched `ahead` keys ago. With a
 * `weight` of 1 in place of 2 it only counts the stages that match, which is cheaper. */
BODY void match(struct group group, size_t ahead, stage_set weight, struct run run,
                stage_set *matches, bool shared)
{
    const unsigned char *ring[LARGE_GROUP_AHEAD * GROUP];
    size_t size = (size_t)(group.end - group.first);
    for (size_t i = 0; i < ahead && i < run.count; i++)
        for (size_t j = 0; j < size; j++)
            __builtin_prefetch(ring[i * size + j] = line_of(group.first + j, digest_at(run, i)));
    for (size_t i = 0; i < run.count; i++) {
        const unsigned char **line = ring + (i & (ahead - 1)) * size;
        line_mask mask = mask_of(digest_at(run, i).high);
        scalebloom_digest later = digest_at(run, i + ahead < run.count ? i + ahead : i);
        stage_set found = 0;
        for (const struct sbf_stage *stage = group.first; stage != group.end; stage++, line++) {
            found = found * weight + line_covers(*line, mask, shared);
            __builtin_prefetch(*line = line_of(stage, later));
        }
        matches[i] = found;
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
BODY void confirm_matches(const struct sbf_stage *end, struct run run, stage_set *matches,
                          bool shared)
{
    sbf_pick suspects[SBF_RUN];
    size_t count = 0;
    for (size_t i = 0; i < run.count; i++) {
        suspects[count] = (sbf_pick)i;
        count += matches[i] != 0;
    }
    for (size_t i = 0; count && i < count + AHEAD; i++) {
        if (i < count)
            prefetch_further_lines(newest_match(end, matches[suspects[i]]),
                                   digest_at(run, suspects[i]));
        if (i >= AHEAD) {
            size_t at = suspects[i - AHEAD];
            matches[at] = confirm(end, matches[at], digest_at(run, at), shared);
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
        size_t ahead = large ? LARGE_GROUP_AHEAD : SMALL_GROUP_AHEAD;
        stage_count -= size;
        struct group group = {stages + stage_count, stages + stage_count + size};
        bool one_line_each = true;
        for (size_t i = 0; i < size; i++)
            one_line_each &= group.first[i].hashes == SBF_LANES;
        /* A copy, which the compiler can keep in registers. */
        const struct sbf_stage only = {.data = group.first->data, .size = group.first->size};
        if (size == 1)
            match((struct group){&only, &only + 1}, AHEAD, 1, run, matches, shared);
        else if (one_line_each)
            match(group, ahead, 1, run, matches, shared);
        else
            match(group, ahead, 2, run, matches, shared);
        if (!one_line_each)
            confirm_matches(group.end, run, matches, shared);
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

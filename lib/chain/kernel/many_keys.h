/* How the blocked scheme tests and sets a run of keys; a template that follows one_key.h. Each loop
 * fetches the lines of a key some way ahead of the one that it tests. None branches on an answer.
 */

enum {
    /* A stage this large does not stay in the nearest cache, so its lines are fetched ahead. */
    FAR_STAGE = 96 << 10,
    /* By how many keys: in one stage, in a group with a large stage, and in any other group. */
    AHEAD = 96,
    LARGE_GROUP_AHEAD = 48,
    SMALL_GROUP_AHEAD = 8,
};

BODY scalebloom_digest digest_at(struct sbf_pending keys, size_t i)
{
    return keys.digests[keys.indexes[i]];
}

/* The last stages of the group, which are too large to stay in the nearest cache. */
BODY struct sbf_stages far_stages(struct sbf_stages group)
{
    struct sbf_stages far = {group.at + group.count, 0};
    for (; far.count < group.count && far.at[-1].size >= FAR_STAGE; far.count++)
        far.at--;
    return far;
}

BODY void prefetch_first_lines(struct sbf_stages group, scalebloom_digest digest)
{
    SBF_UNROLL_GROUP
    for (size_t i = 0; i < GROUP; i++) {
        if (i == group.count)
            break;
        prefetch_line(group.at + i, digest);
    }
}

/* Finds each key's stage_set. */
BODY void match(struct sbf_stages group, size_t ahead, struct sbf_pending keys, stage_set *matches,
                bool *absent, bool shared)
{
    struct sbf_stages far = far_stages(group);
    for (size_t i = 0; i < ahead && i < keys.count; i++)
        prefetch_first_lines(far, digest_at(keys, i));
    for (size_t i = 0; i < keys.count; i++) {
        if (i + ahead < keys.count)
            prefetch_first_lines(far, digest_at(keys, i + ahead));
        matches[i] = first_lines(group, digest_at(keys, i), shared);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < keys.count; i++)
        absent[keys.indexes[i]] = !matches[i];
}

/* The same for one stage, which needs no tally. */
BODY void match_stage(const struct sbf_stage *of, struct sbf_pending keys, stage_set *matches,
                      bool *absent, bool shared)
{
    /* A copy, which the compiler can keep in registers. */
    const struct sbf_stage stage = {.data = of->data, .size = of->size};
    for (size_t i = 0; i < AHEAD && i < keys.count; i++)
        prefetch_line(&stage, digest_at(keys, i));
    for (size_t i = 0; i < keys.count; i++) {
        if (i + AHEAD < keys.count)
            prefetch_line(&stage, digest_at(keys, i + AHEAD));
        size_t index = keys.indexes[i];
        scalebloom_digest digest = keys.digests[index];
        bool covered = line_covers(line_of(&stage, digest), mask_of(digest.high), shared);
        matches[i] = covered;
        absent[index] = !covered;
    }
}

/* A second pass, since only the keys that matched a first line need their further lines fetched. */
BODY void confirm_matches(struct sbf_stages group, struct sbf_pending keys,
                          const stage_set *matches, bool *absent, bool shared)
{
    uint16_t suspects[SBF_RUN];
    size_t count = 0;
    for (size_t i = 0; i < keys.count; i++) {
        suspects[count] = (uint16_t)i;
        count += matches[i] != 0;
    }
    for (size_t i = 0; count && i < count + AHEAD; i++) {
        if (i < count)
            prefetch_further_lines(newest_match(group, matches[suspects[i]]),
                                   digest_at(keys, suspects[i]));
        if (i >= AHEAD) {
            size_t at = suspects[i - AHEAD];
            absent[keys.indexes[at]] = !confirm(group, matches[at], digest_at(keys, at), shared);
        }
    }
}

/* Misses go fastest through all the stages at once. Hits go fastest through the large ones singly,
 * newest first, since those hold most of the keys and a hit skips the rest. */
BODY struct sbf_pending sift(struct sbf_stages stages, struct sbf_pending keys, bool *absent,
                             bool expect_hits, bool shared)
{
    stage_set matches[SBF_RUN];
    for (;;) {
        bool large = stages.at[stages.count - 1].size >= LARGE_STAGE;
        size_t size = large && expect_hits ? 1 : sbf_at_most(stages.count, GROUP);
        stages.count -= size;
        struct sbf_stages group = {stages.at + stages.count, size};
        if (size == 1)
            match_stage(group.at, keys, matches, absent, shared);
        else
            match(group, large ? LARGE_GROUP_AHEAD : SMALL_GROUP_AHEAD, keys, matches, absent,
                  shared);
        if (!one_line_each(group))
            confirm_matches(group, keys, matches, absent, shared);
        if (!stages.count)
            return keys;
        keys = sbf_keep_answered(keys, absent, true, keys.indexes);
    }
}

BODY bool insert_key(const struct sbf_stage *stage, struct sbf_pending keys, size_t i, bool *absent,
                     bool shared)
{
    size_t index = keys.indexes[i];
    return absent[index] = !set_key(stage, keys.digests[index], shared);
}

BODY size_t insert_lines(const struct sbf_stage *into, uint32_t hashes, struct sbf_pending keys,
                         bool *absent, bool shared)
{
    /* A copy, which the compiler knows that no store to a line can change. */
    const struct sbf_stage stage = {.data = into->data, .size = into->size, .hashes = hashes};
    size_t i = 0, added = 0;
    for (size_t next = 0; next < AHEAD && next < keys.count; next++)
        prefetch_key(&stage, digest_at(keys, next));
    for (; i + AHEAD < keys.count; i++) {
        prefetch_key(&stage, digest_at(keys, i + AHEAD));
        added += insert_key(&stage, keys, i, absent, shared);
    }
    for (; i < keys.count; i++)
        added += insert_key(&stage, keys, i, absent, shared);
    return added;
}

/* The usual case of one line a key gets a loop of its own. */
BODY size_t insert(const struct sbf_stage *stage, struct sbf_pending keys, bool *absent,
                   bool shared)
{
    return stage->hashes == SBF_LANES ? insert_lines(stage, SBF_LANES, keys, absent, shared)
                                      : insert_lines(stage, stage->hashes, keys, absent, shared);
}

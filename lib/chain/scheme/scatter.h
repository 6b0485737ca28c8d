/* The probes of the schemes that scatter a key's bits over the whole stage. The including file
 * first defines:
 *
 *   struct cursor                   where a key is in its run of positions
 *   cursor_start(digest, bits)
 *   cursor_next(&cursor, bits)      the next position, below `bits`
 *
 * and afterwards puts &probes in its struct sbf_scheme. Relaxed atomic bytes cost what plain ones
 * do, so one set of probes serves with and without threads. */
#include <stdatomic.h>

enum {
    AHEAD = 8,
    /* Three misses in four end within this many positions. */
    LIKELY_POSITIONS = 2,
};

SBF_INLINE atomic_uchar *byte_of(const struct sbf_stage *stage, uint64_t position)
{
    return (atomic_uchar *)stage->data + position / 8;
}

SBF_INLINE bool stage_has(const struct sbf_stage *stage, scalebloom_digest digest)
{
    struct cursor cursor = cursor_start(digest, stage->bits);
    for (uint32_t i = 0; i < stage->hashes; i++) {
        uint64_t position = cursor_next(&cursor, stage->bits);
        if (!(atomic_load_explicit(byte_of(stage, position), memory_order_relaxed) >> position % 8 &
              1))
            return false;
    }
    return true;
}

/* Sets the key's bits, and tells whether they were all set before. Writers take turns. */
SBF_INLINE bool test_and_set(const struct sbf_stage *stage, scalebloom_digest digest)
{
    struct cursor cursor = cursor_start(digest, stage->bits);
    bool held = true;
    for (uint32_t i = 0; i < stage->hashes; i++) {
        uint64_t position = cursor_next(&cursor, stage->bits);
        unsigned char before = atomic_load_explicit(byte_of(stage, position), memory_order_relaxed);
        unsigned char after = (unsigned char)(before | 1U << position % 8);
        atomic_store_explicit(byte_of(stage, position), after, memory_order_relaxed);
        held &= before == after;
    }
    return held;
}

SBF_INLINE void prefetch(const struct sbf_stage *stage, scalebloom_digest digest,
                         uint32_t positions)
{
    struct cursor cursor = cursor_start(digest, stage->bits);
    for (uint32_t i = 0; i < positions; i++)
        __builtin_prefetch(stage->data + cursor_next(&cursor, stage->bits) / 8);
}

/* Newest first, since the last stages hold most of the keys. */
static bool has(const struct sbf_stage *stages, size_t stage_count, scalebloom_digest digest)
{
    while (stage_count)
        if (stage_has(&stages[--stage_count], digest))
            return true;
    return false;
}

static int add(const struct sbf_stage *stages, size_t stage_count, scalebloom_digest digest,
               struct sbf_stage *open)
{
    if (has(stages, stage_count, digest))
        return 0;
    test_and_set(open, digest);
    open->count++;
    return 1;
}

SBF_INLINE size_t visit(const struct sbf_stage *stage, const scalebloom_digest *digests,
                        sbf_pick *picks, size_t count, bool setting)
{
    size_t absent = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + AHEAD < count)
            prefetch(stage, digests[picks[i + AHEAD]], setting ? stage->hashes : LIKELY_POSITIONS);
        sbf_pick pick = picks[i];
        picks[absent] = pick;
        absent += !(setting ? test_and_set(stage, digests[pick]) : stage_has(stage, digests[pick]));
    }
    return absent;
}

static size_t sift(const struct sbf_stage *stages, size_t stage_count,
                   const scalebloom_digest *digests, sbf_pick *picks, size_t count,
                   bool expect_hits)
{
    (void)expect_hits;
    while (stage_count)
        count = visit(&stages[--stage_count], digests, picks, count, false);
    return count;
}

static size_t insert(const struct sbf_stage *stage, const scalebloom_digest *digests,
                     sbf_pick *picks, size_t count)
{
    return visit(stage, digests, picks, count, true);
}

static const struct sbf_probes probes = {has, add, sift, insert};

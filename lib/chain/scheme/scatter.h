/* The probes of the schemes that scatter a key's bits over the whole stage. The including file
 * first defines:
 *
 *   struct cursor                   where a key is in its run of positions
 *   cursor_start(digest, bits)
 *   cursor_next(&cursor, bits)      the next position, below `bits`
 *
 * and afterwards puts scattering_probes in its struct sbf_bloom. Relaxed atomic bytes cost what
 * plain ones do, so `shared` makes no difference here. */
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
SBF_INLINE bool stages_hold(struct sbf_stages stages, scalebloom_digest digest, bool shared)
{
    (void)shared;
    while (stages.count)
        if (stage_has(&stages.at[--stages.count], digest))
            return true;
    return false;
}

SBF_INLINE bool set_unless_held(struct sbf_stages stages, const struct sbf_stage *open,
                                scalebloom_digest digest)
{
    return !stages_hold(stages, digest, false) && !test_and_set(open, digest);
}

SBF_INLINE size_t visit(const struct sbf_stage *stage, struct sbf_pending keys, bool setting)
{
    size_t absent = 0;
    for (size_t i = 0; i < keys.count; i++) {
        if (i + AHEAD < keys.count)
            prefetch(stage, keys.digests[keys.places[i + AHEAD]],
                     setting ? stage->hashes : LIKELY_POSITIONS);
        scalebloom_digest digest = keys.digests[keys.places[i]];
        keys.places[absent] = keys.places[i];
        absent += !(setting ? test_and_set(stage, digest) : stage_has(stage, digest));
    }
    return absent;
}

static size_t sift(struct sbf_stages stages, struct sbf_pending keys, bool expect_hits, bool shared)
{
    (void)expect_hits, (void)shared;
    while (stages.count)
        keys.count = visit(&stages.at[--stages.count], keys, false);
    return keys.count;
}

static size_t insert(const struct sbf_stage *stage, struct sbf_pending keys, bool shared)
{
    (void)shared;
    return visit(stage, keys, true);
}

#define PROBE_KERNEL SCALEBLOOM_KERNEL_PORTABLE
#define PROBE_TARGET
#include "chain/probes_body.h"

static const struct sbf_probe_sets *scattering_probes(uint32_t kernel)
{
    (void)kernel;
    return &probes;
}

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

/* About half of a stage's bits are set, so a branch on any one of them is a coin toss that the CPU
 * would lose half the time. Positions are therefore tested several at a time, without a branch. */
enum {
    /* Three absent keys in four fail within the first few positions, and 15 in 16 within some. */
    FEW = 2,
    SOME = 4,
    /* A stage this large does not stay in the CPU's second cache, so its bytes are fetched ahead.
     */
    LARGE_STAGE = 2 << 20,
    AHEAD = 8,
};

/* Gives the next position's bit in bit 0. With `setting`, it also sets it. */
SBF_INLINE unsigned visit_next(const struct sbf_stage *stage, struct cursor *cursor, bool setting)
{
    uint64_t position = cursor_next(cursor, stage->bits);
    atomic_uchar *byte = (atomic_uchar *)stage->data + position / 8;
    unsigned before = atomic_load_explicit(byte, memory_order_relaxed);
    if (setting)
        atomic_store_explicit(byte, (unsigned char)(before | 1U << position % 8),
                              memory_order_relaxed);
    return before >> position % 8;
}

/* Whether the key's bits were set, at its positions from `first`, which is even, up to `end`. They
 * go in pairs, because a digest of the classic scheme gives two. */
SBF_INLINE bool visit(const struct sbf_stage *of, scalebloom_digest digest, uint32_t first,
                      uint32_t end, bool setting)
{
    /* A copy, which the compiler knows that no store to a byte can change. */
    const struct sbf_stage stage = {.data = of->data, .bits = of->bits};
    struct cursor cursor = cursor_start(digest, stage.bits);
    unsigned set = 1;
#pragma GCC unroll 4
    for (uint32_t i = 0; i < first; i++)
        cursor_next(&cursor, stage.bits);
#pragma GCC unroll 2
    for (uint32_t pairs = (end - first) / 2; pairs; pairs--) {
        set &= visit_next(&stage, &cursor, setting);
        set &= visit_next(&stage, &cursor, setting);
    }
    return end % 2 ? set & visit_next(&stage, &cursor, setting) : set;
}

SBF_INLINE bool all_set(const struct sbf_stage *stage, scalebloom_digest digest, uint32_t first,
                        uint32_t end)
{
    return visit(stage, digest, first, end, false);
}

SBF_INLINE bool stage_holds(const struct sbf_stage *stage, scalebloom_digest digest, bool shared)
{
    (void)shared;
    if (!SBF_LIKELY(stage->hashes >= SOME))
        return all_set(stage, digest, 0, stage->hashes);
    return all_set(stage, digest, 0, SOME) && all_set(stage, digest, SOME, stage->hashes);
}

/* Sets the key's bits, and tells whether they were all set before. Writers take turns. */
SBF_INLINE bool set_key(const struct sbf_stage *stage, scalebloom_digest digest, bool shared)
{
    (void)shared;
    return visit(stage, digest, 0, stage->hashes, true);
}

SBF_INLINE void prefetch_key(const struct sbf_stage *stage, scalebloom_digest digest)
{
    struct cursor cursor = cursor_start(digest, stage->bits);
    for (uint32_t i = 0; i < stage->hashes; i++)
        __builtin_prefetch(stage->data + cursor_next(&cursor, stage->bits) / 8);
}

/* Newest first, since the last stages hold most of the keys. */
SBF_INLINE bool stages_hold(struct sbf_stages stages, scalebloom_digest digest, bool shared)
{
    while (stages.count)
        if (stage_holds(&stages.at[--stages.count], digest, shared))
            return true;
    return false;
}

SBF_INLINE bool set_unless_held(struct sbf_stages stages, const struct sbf_stage *open,
                                scalebloom_digest digest)
{
    /* Setting the bits tests the open stage, which is nearly always the last. */
    stages.count -= open == &stages.at[stages.count - 1];
    return !stages_hold(stages, digest, false) && !set_key(open, digest, false);
}

/* Tests some positions of the suspects, and lists in `left` those that are still not ruled out. */
SBF_INLINE struct sbf_pending narrow(const struct sbf_stage *of, struct sbf_pending suspects,
                                     uint32_t first, uint32_t end, bool *absent, uint16_t *left)
{
    const struct sbf_stage stage = {.data = of->data, .bits = of->bits};
    for (size_t i = 0; i < suspects.count; i++) {
        size_t index = suspects.indexes[i];
        absent[index] = !all_set(&stage, suspects.digests[index], first, end);
    }
    return sbf_keep_answered(suspects, absent, false, left);
}

SBF_INLINE struct sbf_pending sift(struct sbf_stages stages, struct sbf_pending keys, bool *absent,
                                   bool expect_hits, bool shared)
{
    (void)shared;
    uint16_t left[SBF_RUN];
    bool is_only_stage = stages.count == 1;
    while (stages.count) {
        const struct sbf_stage *stage = &stages.at[--stages.count];
        struct sbf_pending suspects = keys;
        if (stage->hashes < SOME || (expect_hits && is_only_stage)) {
            suspects = narrow(stage, suspects, 0, stage->hashes, absent, left);
        } else {
            suspects = narrow(stage, suspects, 0, FEW, absent, left);
            suspects = narrow(stage, suspects, FEW, SOME, absent, left);
            suspects = narrow(stage, suspects, SOME, stage->hashes, absent, left);
        }
        if (suspects.count && stages.count)
            keys = sbf_keep_answered(keys, absent, true, keys.indexes);
    }
    return keys;
}

SBF_INLINE size_t insert(const struct sbf_stage *into, struct sbf_pending keys, bool *absent,
                         bool shared)
{
    const struct sbf_stage stage = *into;
    size_t added = 0;
    for (size_t i = 0; i < keys.count; i++) {
        if (stage.size >= LARGE_STAGE && i + AHEAD < keys.count)
            prefetch_key(&stage, keys.digests[keys.indexes[i + AHEAD]]);
        size_t index = keys.indexes[i];
        added += absent[index] = !set_key(&stage, keys.digests[index], shared);
    }
    return added;
}

#define PROBE_KERNEL SCALEBLOOM_KERNEL_PORTABLE
#define PROBE_TARGET
#include "chain/probes_body.h"

static const struct sbf_probe_sets *scattering_probes(uint32_t kernel)
{
    (void)kernel;
    return &probes;
}

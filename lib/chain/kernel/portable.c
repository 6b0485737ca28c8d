/* A line as eight 64-bit words. */
#include "chain/kernel/kernel.h"

#include <endian.h>
#include <stdatomic.h>

#define PROBE_KERNEL SCALEBLOOM_KERNEL_PORTABLE
#define PROBE_TARGET
#define EACH_LANE _Pragma("GCC unroll 8") for (size_t lane = 0; lane < SBF_LANES; lane++)

/* Inverted, with a clear bit in each lane, which saves a test one step a lane. */
typedef struct {
    uint64_t lanes[SBF_LANES];
} line_mask;

/* Lanes are little-endian in memory. Swapping the mask once spares swapping every line. */
SBF_INLINE line_mask mask_of(uint64_t selector)
{
    line_mask mask;
    EACH_LANE {
        mask.lanes[lane] =
            ~htole64(UINT64_C(1) << (selector >> lane * SBF_SELECTOR_BITS) % SBF_LANE_BITS);
    }
    return mask;
}

SBF_INLINE uint64_t load_lane(const unsigned char *line, size_t lane, bool shared)
{
    if (shared)
        return atomic_load_explicit((const _Atomic uint64_t *)(const void *)line + lane,
                                    memory_order_relaxed);
    return sbf_word_at(line + lane * sizeof(uint64_t));
}

SBF_INLINE bool line_covers(const unsigned char *line, line_mask mask, bool shared)
{
    uint64_t covered = UINT64_MAX;
    EACH_LANE {
        covered &= mask.lanes[lane] | load_lane(line, lane, shared);
    }
    return covered == UINT64_MAX;
}

/* Writers take turns, so even a shared lane needs no read-modify-write. */
SBF_INLINE void line_set(unsigned char *line, line_mask mask, bool shared)
{
    EACH_LANE {
        uint64_t word = load_lane(line, lane, shared) | ~mask.lanes[lane];
        if (shared)
            atomic_store_explicit((_Atomic uint64_t *)(void *)line + lane, word,
                                  memory_order_relaxed);
        else
            memcpy(line + lane * sizeof word, &word, sizeof word);
    }
}

typedef uint32_t line_tally;

SBF_INLINE line_tally tally_empty(void)
{
    return 0;
}

SBF_INLINE line_tally tally_add(line_tally tally, const unsigned char *line, line_mask mask,
                                bool shared)
{
    return tally * 2 + line_covers(line, mask, shared);
}

SBF_INLINE uint32_t tally_matches(line_tally tally, uint64_t selector)
{
    (void)selector;
    return tally;
}

#include "chain/kernel/one_key.h"

#include "chain/kernel/many_keys.h"

#include "chain/probes_body.h"

const struct sbf_probe_sets *const sbf_lines_portable = &probes;

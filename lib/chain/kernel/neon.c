/* A line as four 128-bit vectors. */
#include "base/cpu.h"
#include "chain/kernel/kernel.h"

#ifdef SBF_CPU_NEON

#define PROBE_KERNEL SCALEBLOOM_KERNEL_NEON
#define PROBE_TARGET
#define EACH_QUARTER _Pragma("GCC unroll 4") for (size_t i = 0; i < 4; i++)

typedef struct {
    uint64x2_t quarters[4];
} line_mask;

SBF_INLINE line_mask mask_of(uint64_t selector)
{
    /* NEON shifts right by a vector only as a negative shift left. */
    static const int64_t shifts[SBF_LANES] = {0, -6, -12, -18, -24, -30, -36, -42};
    line_mask mask;
    EACH_QUARTER {
        uint64x2_t shifted = vshlq_u64(vdupq_n_u64(selector), vld1q_s64(shifts + 2 * i));
        uint64x2_t positions = vandq_u64(shifted, vdupq_n_u64(SBF_LANE_BITS - 1));
        mask.quarters[i] = vshlq_u64(vdupq_n_u64(1), vreinterpretq_s64_u64(positions));
    }
    return mask;
}

SBF_INLINE uint64x2_t load(const unsigned char *quarter, bool shared)
{
    if (!shared)
        return vreinterpretq_u64_u8(vld1q_u8(quarter));
    uint64x2_t vector;
    SBF_CPU_LOAD_SHARED("ldr %q0, %1", "w", vector, quarter);
    return vector;
}

/* The mask's bits that the line lacks, with the quarters folded together. */
SBF_INLINE uint64x2_t missing_bits(const unsigned char *line, line_mask mask, bool shared)
{
    uint64x2_t missing = vdupq_n_u64(0);
    EACH_QUARTER {
        missing = vorrq_u64(missing, vbicq_u64(mask.quarters[i], load(line + 16 * i, shared)));
    }
    return missing;
}

SBF_INLINE bool line_covers(const unsigned char *line, line_mask mask, bool shared)
{
    return vmaxvq_u32(vreinterpretq_u32_u64(missing_bits(line, mask, shared))) == 0;
}

SBF_INLINE void line_set(unsigned char *line, line_mask mask, bool shared)
{
    EACH_QUARTER {
        uint64x2_t quarter = vorrq_u64(load(line + 16 * i, shared), mask.quarters[i]);
        vst1q_u8(line + 16 * i, vreinterpretq_u8_u64(quarter));
    }
}

typedef uint64x2_t line_tally;

SBF_INLINE line_tally tally_empty(void)
{
    return vdupq_n_u64(0);
}

/* A comparison gives -1 for yes, so subtracting it sets the low bit. */
SBF_INLINE line_tally tally_add(line_tally tally, const unsigned char *line, line_mask mask,
                                bool shared)
{
    uint64x2_t answers = vceqq_u64(missing_bits(line, mask, shared), vdupq_n_u64(0));
    return vsubq_u64(vaddq_u64(tally, tally), answers);
}

SBF_INLINE uint32_t tally_matches(line_tally tally, uint64_t selector)
{
    (void)selector;
    return (uint32_t)(vgetq_lane_u64(tally, 0) & vgetq_lane_u64(tally, 1));
}

#include "chain/kernel/one_key.h"

#include "chain/kernel/many_keys.h"

#include "chain/probes_body.h"

const struct sbf_probe_sets *const sbf_lines_neon = &probes;
#else
const struct sbf_probe_sets *const sbf_lines_neon = NULL;
#endif

/* Sixteen heads as two 128-bit vectors. */
#include "base/cpu.h"
#include "table/kernel/kernel.h"

#ifdef SBF_CPU_NEON

#include "table/kernel/shuffles.h"

#define KERNEL_ID SCALEBLOOM_KERNEL_NEON
#define KERNEL_TARGET

typedef struct {
    uint16x8_t low, high;
} heads16;

SBF_INLINE heads16 load16(const unsigned char *address)
{
    return (heads16){vreinterpretq_u16_u8(vld1q_u8(address)),
                     vreinterpretq_u16_u8(vld1q_u8(address + 16))};
}

SBF_INLINE void store16(unsigned char *address, heads16 heads)
{
    vst1q_u8(address, vreinterpretq_u8_u16(heads.low));
    vst1q_u8(address + 16, vreinterpretq_u8_u16(heads.high));
}

SBF_INLINE heads16 vacant(heads16 heads)
{
    return (heads16){vceqq_u16(heads.low, vdupq_n_u16(0)), vceqq_u16(heads.high, vdupq_n_u16(0))};
}

SBF_INLINE uint16x8_t covering8(uint16x8_t heads, uint16x8_t key, uint16x8_t empty)
{
    uint16x8_t above_mark = veorq_u16(heads, vsubq_u16(vdupq_n_u16(0), heads));
    return vceqq_u16(vandq_u16(veorq_u16(heads, key), above_mark), empty);
}

/* The bits that differ must be 0. For an empty head they are, but are compared with all ones. */
SBF_INLINE heads16 covering(heads16 heads, uint16_t key_head)
{
    uint16x8_t key = vdupq_n_u16(key_head);
    heads16 empty = vacant(heads);
    return (heads16){covering8(heads.low, key, empty.low), covering8(heads.high, key, empty.high)};
}

SBF_INLINE heads16 either(heads16 a, heads16 b)
{
    return (heads16){vorrq_u16(a.low, b.low), vorrq_u16(a.high, b.high)};
}

SBF_INLINE bool any(heads16 answers)
{
    return vmaxvq_u16(vorrq_u16(answers.low, answers.high)) != 0;
}

SBF_INLINE uint32_t as_bits(heads16 answers)
{
    static const uint16_t weights[] = {1,      1 << 2,  1 << 4,  1 << 6,
                                       1 << 8, 1 << 10, 1 << 12, 1 << 14};
    return vaddvq_u16(vandq_u16(answers.low, vld1q_u16(weights))) |
           (uint32_t)vaddvq_u16(vandq_u16(answers.high, vld1q_u16(weights))) << 16;
}

SBF_INLINE heads16 both(heads16 a, heads16 b)
{
    return (heads16){vandq_u16(a.low, b.low), vandq_u16(a.high, b.high)};
}

SBF_INLINE heads16 doubled(heads16 heads)
{
    return (heads16){vaddq_u16(heads.low, heads.low), vaddq_u16(heads.high, heads.high)};
}

SBF_INLINE heads16 plus(heads16 heads, uint16_t number)
{
    return (heads16){vaddq_u16(heads.low, vdupq_n_u16(number)),
                     vaddq_u16(heads.high, vdupq_n_u16(number))};
}

SBF_INLINE uint32_t top_bits_of_8(uint16x8_t heads)
{
    static const int16_t shifts[] = {0, 1, 2, 3, 4, 5, 6, 7};
    return vaddvq_u16(vshlq_u16(vshrq_n_u16(heads, 15), vld1q_s16(shifts)));
}

SBF_INLINE uint32_t top_bits(heads16 heads)
{
    return top_bits_of_8(heads.low) | top_bits_of_8(heads.high) << 8;
}

SBF_INLINE void pack8(unsigned char *address, uint16x8_t heads, uint8_t set)
{
    vst1q_u8(address, vqtbl1q_u8(vreinterpretq_u8_u16(heads),
                                 vld1q_u8((const uint8_t *)&shuffles[2 * set])));
}

SBF_INLINE void pack(unsigned char *address, heads16 heads, uint32_t set)
{
    pack8(address, heads.low, (uint8_t)set);
    pack8(address + 2 * __builtin_popcount((uint8_t)set), heads.high, (uint8_t)(set >> 8));
}

#include "table/kernel/one_key.h"

#include "table/kernel/deal.h"

#include "table/kernel/spread.h"

#include "table/kernel/many_keys.h"

const struct sbf_table_kernel *const sbf_table_neon = &kernel;
#else
const struct sbf_table_kernel *const sbf_table_neon = NULL;
#endif

/* Sixteen heads as one 256-bit vector. CPUs with AVX-512 run this too. */
#include "base/cpu.h"
#include "table/kernel/kernel.h"

#ifdef SBF_CPU_X86

#include "table/kernel/shuffles.h"

#define KERNEL_ID SCALEBLOOM_KERNEL_AVX2
#define KERNEL_TARGET SBF_CPU_TARGET("avx2,bmi,bmi2,popcnt")

typedef __m256i heads16;

SBF_INLINE KERNEL_TARGET heads16 load16(const unsigned char *address)
{
    return _mm256_loadu_si256((const void *)address);
}

SBF_INLINE KERNEL_TARGET void store16(unsigned char *address, heads16 heads)
{
    _mm256_storeu_si256((void *)address, heads);
}

SBF_INLINE KERNEL_TARGET heads16 vacant(heads16 heads)
{
    return _mm256_cmpeq_epi16(heads, _mm256_setzero_si256());
}

/* The bits that differ must be 0. For an empty head they are, but are compared with all ones. */
SBF_INLINE KERNEL_TARGET heads16 covering(heads16 heads, uint16_t key_head)
{
    __m256i above_mark = _mm256_xor_si256(heads, _mm256_sub_epi16(_mm256_setzero_si256(), heads));
    __m256i differing = _mm256_xor_si256(heads, _mm256_set1_epi16((short)key_head));
    return _mm256_cmpeq_epi16(_mm256_and_si256(differing, above_mark), vacant(heads));
}

SBF_INLINE KERNEL_TARGET heads16 either(heads16 a, heads16 b)
{
    return _mm256_or_si256(a, b);
}

SBF_INLINE KERNEL_TARGET uint32_t as_bits(heads16 answers)
{
    return (uint32_t)_mm256_movemask_epi8(answers);
}

SBF_INLINE KERNEL_TARGET bool any(heads16 answers)
{
    return as_bits(answers) != 0;
}

SBF_INLINE KERNEL_TARGET heads16 both(heads16 a, heads16 b)
{
    return _mm256_and_si256(a, b);
}

SBF_INLINE KERNEL_TARGET heads16 doubled(heads16 heads)
{
    return _mm256_add_epi16(heads, heads);
}

SBF_INLINE KERNEL_TARGET heads16 plus(heads16 heads, uint16_t number)
{
    return _mm256_add_epi16(heads, _mm256_set1_epi16((short)number));
}

SBF_INLINE KERNEL_TARGET uint32_t top_bits(heads16 heads)
{
    return (uint32_t)_mm_movemask_epi8(
        _mm_packs_epi16(_mm256_castsi256_si128(heads), _mm256_extracti128_si256(heads, 1)));
}

SBF_INLINE KERNEL_TARGET void pack8(unsigned char *address, __m128i heads, uint8_t set)
{
    _mm_storeu_si128((void *)address,
                     _mm_shuffle_epi8(heads, _mm_load_si128((const void *)&shuffles[2 * set])));
}

SBF_INLINE KERNEL_TARGET void pack(unsigned char *address, heads16 heads, uint32_t set)
{
    pack8(address, _mm256_castsi256_si128(heads), (uint8_t)set);
    pack8(address + 2 * __builtin_popcount((uint8_t)set), _mm256_extracti128_si256(heads, 1),
          (uint8_t)(set >> 8));
}

#include "table/kernel/one_key.h"

#include "table/kernel/deal.h"

#include "table/kernel/spread.h"

#include "table/kernel/many_keys.h"

const struct sbf_table_kernel *const sbf_table_avx2 = &kernel;
#else
const struct sbf_table_kernel *const sbf_table_avx2 = NULL;
#endif

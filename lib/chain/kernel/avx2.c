/* A line as two 256-bit vectors. */
#include "base/cpu.h"
#include "chain/kernel/kernel.h"

#ifdef SBF_CPU_X86

#define PROBE_KERNEL SCALEBLOOM_KERNEL_AVX2
#define PROBE_TARGET SBF_CPU_TARGET("avx2,bmi2")

/* Inverted, with a clear bit in each lane, so that a test can OR straight from memory. */
typedef struct {
    __m256i front, back;
} line_mask;

SBF_INLINE PROBE_TARGET __m256i inverse(__m256i vector)
{
    return _mm256_xor_si256(vector, _mm256_set1_epi8(-1));
}

SBF_INLINE PROBE_TARGET __m256i half_mask(uint64_t selector, __m256i shifts)
{
    __m256i shifted = _mm256_srlv_epi64(_mm256_set1_epi64x((long long)selector), shifts);
    __m256i positions = _mm256_and_si256(shifted, _mm256_set1_epi64x(SBF_LANE_BITS - 1));
    return inverse(_mm256_sllv_epi64(_mm256_set1_epi64x(1), positions));
}

SBF_INLINE PROBE_TARGET line_mask mask_of(uint64_t selector)
{
    return (line_mask){half_mask(selector, _mm256_setr_epi64x(0, 6, 12, 18)),
                       half_mask(selector, _mm256_setr_epi64x(24, 30, 36, 42))};
}

SBF_INLINE PROBE_TARGET __m256i load(const unsigned char *half, bool shared)
{
    if (!shared)
        return _mm256_loadu_si256((const void *)half);
    __m256i vector;
    SBF_CPU_LOAD_SHARED("vmovdqu {%1, %0|%0, %1}", "x", vector, half);
    return vector;
}

/* The two halves folded together: all ones where both have their bits. */
SBF_INLINE PROBE_TARGET __m256i covered(const unsigned char *line, line_mask mask, bool shared)
{
    return _mm256_and_si256(_mm256_or_si256(mask.front, load(line, shared)),
                            _mm256_or_si256(mask.back, load(line + 32, shared)));
}

SBF_INLINE PROBE_TARGET bool line_covers(const unsigned char *line, line_mask mask, bool shared)
{
    return _mm256_testc_si256(covered(line, mask, shared), _mm256_set1_epi8(-1));
}

SBF_INLINE PROBE_TARGET void line_set(unsigned char *line, line_mask mask, bool shared)
{
    _mm256_storeu_si256((void *)line, _mm256_or_si256(load(line, shared), inverse(mask.front)));
    _mm256_storeu_si256((void *)(line + 32),
                        _mm256_or_si256(load(line + 32, shared), inverse(mask.back)));
}

typedef __m256i line_tally;

SBF_INLINE PROBE_TARGET line_tally tally_empty(void)
{
    return _mm256_setzero_si256();
}

/* A comparison gives -1 for yes, so subtracting it sets the low bit. */
SBF_INLINE PROBE_TARGET line_tally tally_add(line_tally tally, const unsigned char *line,
                                             line_mask mask, bool shared)
{
    __m256i answers = _mm256_cmpeq_epi64(covered(line, mask, shared), _mm256_set1_epi8(-1));
    return _mm256_sub_epi64(_mm256_add_epi64(tally, tally), answers);
}

SBF_INLINE PROBE_TARGET uint32_t tally_matches(line_tally tally, uint64_t selector)
{
    (void)selector;
    __m128i two = _mm_and_si128(_mm256_castsi256_si128(tally), _mm256_extracti128_si256(tally, 1));
    return (uint32_t)_mm_cvtsi128_si32(_mm_and_si128(two, _mm_unpackhi_epi64(two, two)));
}

#include "chain/kernel/one_key.h"

#include "chain/kernel/many_keys.h"

#include "chain/probes_body.h"

const struct sbf_probe_sets *const sbf_lines_avx2 = &probes;
#else
const struct sbf_probe_sets *const sbf_lines_avx2 = NULL;
#endif

/* A line as two 256-bit vectors. */
#include "kernel/cpu.h"
#include "kernel/kernel.h"

#ifdef SBF_CPU_X86

#define KERNEL_TARGET SBF_CPU_TARGET("avx2,bmi2")

/* Inverted, with a clear bit in each lane, so that a test can OR straight from memory. */
typedef struct {
    __m256i front, back;
} line_mask;

SBF_INLINE KERNEL_TARGET __m256i inverse(__m256i vector)
{
    return _mm256_xor_si256(vector, _mm256_set1_epi8(-1));
}

SBF_INLINE KERNEL_TARGET __m256i half_mask(uint64_t picks, __m256i shifts)
{
    __m256i shifted = _mm256_srlv_epi64(_mm256_set1_epi64x((long long)picks), shifts);
    __m256i positions = _mm256_and_si256(shifted, _mm256_set1_epi64x(SBF_LANE_BITS - 1));
    return inverse(_mm256_sllv_epi64(_mm256_set1_epi64x(1), positions));
}

SBF_INLINE KERNEL_TARGET line_mask mask_of(uint64_t picks)
{
    return (line_mask){half_mask(picks, _mm256_setr_epi64x(0, 6, 12, 18)),
                       half_mask(picks, _mm256_setr_epi64x(24, 30, 36, 42))};
}

SBF_INLINE KERNEL_TARGET __m256i load(const unsigned char *half, bool shared)
{
    if (!shared)
        return _mm256_loadu_si256((const void *)half);
    __m256i vector;
    SBF_CPU_LOAD_SHARED("vmovdqu %1, %0", "x", vector, half);
    return vector;
}

SBF_INLINE KERNEL_TARGET bool line_covers(const unsigned char *line, line_mask mask, bool shared)
{
    __m256i both = _mm256_and_si256(_mm256_or_si256(mask.front, load(line, shared)),
                                    _mm256_or_si256(mask.back, load(line + 32, shared)));
    return _mm256_testc_si256(both, _mm256_set1_epi8(-1));
}

SBF_INLINE KERNEL_TARGET void line_set(unsigned char *line, line_mask mask, bool shared)
{
    _mm256_storeu_si256((void *)line, _mm256_or_si256(load(line, shared), inverse(mask.front)));
    _mm256_storeu_si256((void *)(line + 32),
                        _mm256_or_si256(load(line + 32, shared), inverse(mask.back)));
}

#include "kernel/body.h"

static bool supported(void)
{
    return SBF_CPU_HAS("avx2") && SBF_CPU_HAS("bmi2");
}

const struct sbf_kernel sbf_kernel_avx2 = {.name = "avx2", .supported = supported, KERNEL_PROBES};
#else
const struct sbf_kernel sbf_kernel_avx2 = {.name = "avx2"};
#endif

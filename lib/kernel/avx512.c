/* A line as one 512-bit vector. */
#include "kernel/cpu.h"
#include "kernel/kernel.h"

#ifdef SBF_CPU_X86

#define KERNEL_TARGET SBF_CPU_TARGET("avx512f,bmi2")

typedef __m512i line_mask;

SBF_INLINE KERNEL_TARGET line_mask mask_of(uint64_t picks)
{
    __m512i shifted = _mm512_srlv_epi64(_mm512_set1_epi64((long long)picks),
                                        _mm512_set_epi64(42, 36, 30, 24, 18, 12, 6, 0));
    __m512i positions = _mm512_and_si512(shifted, _mm512_set1_epi64(SBF_LANE_BITS - 1));
    return _mm512_sllv_epi64(_mm512_set1_epi64(1), positions);
}

SBF_INLINE KERNEL_TARGET __m512i load(const unsigned char *line, bool shared)
{
    if (!shared)
        return _mm512_loadu_si512(line);
    __m512i vector;
    SBF_CPU_LOAD_SHARED("vmovdqu64 %1, %0", "v", vector, line);
    return vector;
}

/* A lane of the mask has one bit, so a lane that shares any bit with it covers it. */
SBF_INLINE KERNEL_TARGET bool line_covers(const unsigned char *line, line_mask mask, bool shared)
{
    return _mm512_test_epi64_mask(load(line, shared), mask) == 0xff;
}

SBF_INLINE KERNEL_TARGET void line_set(unsigned char *line, line_mask mask, bool shared)
{
    _mm512_storeu_si512(line, _mm512_or_si512(load(line, shared), mask));
}

#include "kernel/body.h"

static bool supported(void)
{
    return SBF_CPU_HAS("avx512f") && SBF_CPU_HAS("bmi2");
}

const struct sbf_kernel sbf_kernel_avx512 = {
    .name = "avx512", .supported = supported, KERNEL_PROBES};
#else
const struct sbf_kernel sbf_kernel_avx512 = {.name = "avx512"};
#endif

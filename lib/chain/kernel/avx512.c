/* A line as one 512-bit vector. */
#include "base/cpu.h"
#include "chain/kernel/kernel.h"

#ifdef SBF_CPU_X86

#define PROBE_KERNEL SCALEBLOOM_KERNEL_AVX512
#define PROBE_TARGET SBF_CPU_TARGET("avx512f,bmi2")

typedef __m512i line_mask;

/* Each lane's position is in its low six bits, which are all that a rotation reads. */
SBF_INLINE PROBE_TARGET __m512i positions_of(uint64_t selector)
{
    return _mm512_srlv_epi64(_mm512_set1_epi64((long long)selector),
                             _mm512_set_epi64(42, 36, 30, 24, 18, 12, 6, 0));
}

SBF_INLINE PROBE_TARGET line_mask mask_of(uint64_t selector)
{
    return _mm512_rolv_epi64(_mm512_set1_epi64(1), positions_of(selector));
}

SBF_INLINE PROBE_TARGET __m512i load(const unsigned char *line, bool shared)
{
    if (!shared)
        return _mm512_loadu_si512(line);
    __m512i vector;
    SBF_CPU_LOAD_SHARED("vmovdqu64 {%1, %0|%0, %1}", "v", vector, line);
    return vector;
}

/* A lane of the mask has one bit, so a lane that shares any bit with it covers it. */
SBF_INLINE PROBE_TARGET bool line_covers(const unsigned char *line, line_mask mask, bool shared)
{
    return _mm512_test_epi64_mask(load(line, shared), mask) == 0xff;
}

SBF_INLINE PROBE_TARGET void line_set(unsigned char *line, line_mask mask, bool shared)
{
    _mm512_storeu_si512(line, _mm512_or_si512(load(line, shared), mask));
}

/* A lane's answers stand in a row that starts at its bit of the mask, and may wrap around. */
typedef __m512i line_tally;

SBF_INLINE PROBE_TARGET line_tally tally_empty(void)
{
    return _mm512_setzero_si512();
}

SBF_INLINE PROBE_TARGET line_tally tally_add(line_tally tally, const unsigned char *line,
                                             line_mask mask, bool shared)
{
    enum {
        A_OR_B_AND_C = 0xf8
    };
    return _mm512_ternarylogic_epi64(_mm512_rol_epi64(tally, 1), mask, load(line, shared),
                                     A_OR_B_AND_C);
}

SBF_INLINE PROBE_TARGET uint32_t tally_matches(line_tally tally, uint64_t selector)
{
    __m512i eight = _mm512_rorv_epi64(tally, positions_of(selector));
    __m256i four =
        _mm256_and_si256(_mm512_castsi512_si256(eight), _mm512_extracti64x4_epi64(eight, 1));
    __m128i two = _mm_and_si128(_mm256_castsi256_si128(four), _mm256_extracti128_si256(four, 1));
    return (uint32_t)_mm_cvtsi128_si32(_mm_and_si128(two, _mm_unpackhi_epi64(two, two)));
}

#include "chain/kernel/one_key.h"

#include "chain/kernel/many_keys.h"

#include "chain/probes_body.h"

const struct sbf_probe_sets *const sbf_lines_avx512 = &probes;
#else
const struct sbf_probe_sets *const sbf_lines_avx512 = NULL;
#endif

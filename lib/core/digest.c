#include "core/digest.h"

#include "base/cpu.h"

enum {
    PIECE = 64
};

/* Each round waits for the one before, so it is run over many digests before the next. In between,
 * the halves lie in two arrays, which is how vectors need them. */
SBF_INLINE void run_rounds(scalebloom_digest *to, const scalebloom_digest *from, size_t count,
                           uint64_t seed, bool undo)
{
    uint64_t lows[PIECE], highs[PIECE];
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        lows[i] = from[i].low;
        highs[i] = from[i].high;
        sbf_spread_step(&lows[i], &highs[i], seed, 0, undo);
    }
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        sbf_spread_step(&lows[i], &highs[i], seed, 1, undo);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        sbf_spread_step(&lows[i], &highs[i], seed, 2, undo);
        to[i].low = lows[i];
        to[i].high = highs[i];
    }
}

SBF_INLINE void spread(scalebloom_digest *to, const scalebloom_digest *from, size_t count,
                       uint64_t seed, bool undo)
{
    for (size_t at = 0; at < count; at += PIECE) {
        if (undo)
            run_rounds(to + at, from + at, sbf_at_most(count - at, PIECE), seed, true);
        else
            run_rounds(to + at, from + at, sbf_at_most(count - at, PIECE), seed, false);
    }
}

#ifdef SBF_CPU_X86
static SBF_CPU_TARGET("avx2") void spread_in_vectors(scalebloom_digest *to,
                                                     const scalebloom_digest *from, size_t count,
                                                     uint64_t seed, bool undo)
{
    spread(to, from, count, seed, undo);
}
#endif

void sbf_spread_many(scalebloom_digest *to, const scalebloom_digest *from, size_t count,
                     uint64_t seed, bool undo)
{
#ifdef SBF_CPU_X86
    if (SBF_CPU_HAS("avx2")) {
        spread_in_vectors(to, from, count, seed, undo);
        return;
    }
#endif
    spread(to, from, count, seed, undo);
}

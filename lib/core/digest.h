/* The two permutations of a digest. Both are part of the file format (doc/format.md). */
#ifndef SBF_DIGEST_H
#define SBF_DIGEST_H

#include "base/compiler.h"
#include "scalebloom.h"

#define SBF_MIX_A UINT64_C(0x9e3779b97f4a7c15)
#define SBF_MIX_B UINT64_C(0xbf58476d1ce4e5b9)
#define SBF_MIX_C UINT64_C(0x94d049bb133111eb)

SBF_INLINE uint64_t sbf_fold(uint64_t value, uint64_t multiplier)
{
    value ^= SBF_MIX_A;
    return sbf_multiply_high(value, multiplier) ^ (value * multiplier);
}

/* The next of a key's digests, for when it needs more positions than one digest gives. Each half
 * of the result depends on both halves, and distinct digests stay distinct. */
SBF_INLINE scalebloom_digest sbf_digest_next(scalebloom_digest digest)
{
    digest.low += sbf_fold(digest.high, SBF_MIX_B);
    digest.high += sbf_fold(digest.low, SBF_MIX_C);
    return digest;
}

SBF_INLINE uint64_t sbf_avalanche(uint64_t value)
{
    value = (value ^ value >> 30) * SBF_MIX_B;
    value = (value ^ value >> 27) * SBF_MIX_C;
    return value ^ value >> 31;
}

/* Each of three rounds adds to one half what the other half gives. With `undo` the steps take the
 * rounds in reverse, and subtract. */
SBF_INLINE void sbf_spread_step(uint64_t *low, uint64_t *high, uint64_t seed, int step, bool undo)
{
    int round = undo ? 2 - step : step;
    uint64_t term = round == 0   ? sbf_avalanche(*low + SBF_MIX_A) ^ seed
                    : round == 1 ? sbf_avalanche(*high + SBF_MIX_B)
                                 : sbf_avalanche(*low + SBF_MIX_C);
    if (round == 1)
        *low += undo ? -term : term;
    else
        *high += undo ? -term : term;
}

SBF_INLINE scalebloom_digest sbf_spread_rounds(scalebloom_digest digest, uint64_t seed, bool undo)
{
    sbf_spread_step(&digest.low, &digest.high, seed, 0, undo);
    sbf_spread_step(&digest.low, &digest.high, seed, 1, undo);
    sbf_spread_step(&digest.low, &digest.high, seed, 2, undo);
    return digest;
}

/* Makes a caller's digest look uniform, however regular it is. */
SBF_INLINE scalebloom_digest sbf_digest_spread(scalebloom_digest digest, uint64_t seed)
{
    return sbf_spread_rounds(digest, seed, false);
}

/* The inverse. Digests leave the library through it, so that every digest that comes in can be
 * spread while the built-in hashes, which need no spreading, skip that work. */
SBF_INLINE scalebloom_digest sbf_digest_unspread(scalebloom_digest digest, uint64_t seed)
{
    return sbf_spread_rounds(digest, seed, true);
}

/* Spreads many digests, or with `undo` does the inverse. */
void sbf_spread_many(scalebloom_digest *to, const scalebloom_digest *from, size_t count,
                     uint64_t seed, bool undo);

#endif

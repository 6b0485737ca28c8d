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

enum {
    SBF_SPREAD_ROUNDS = 3
};

/* Adds to one half what the other half gives, or with `undo` takes that away again. */
SBF_INLINE scalebloom_digest sbf_spread_round(scalebloom_digest digest, uint64_t seed, int round,
                                              bool undo)
{
    uint64_t term = round == 0   ? sbf_avalanche(digest.low + SBF_MIX_A) ^ seed
                    : round == 1 ? sbf_avalanche(digest.high + SBF_MIX_B)
                                 : sbf_avalanche(digest.low + SBF_MIX_C);
    *(round == 1 ? &digest.low : &digest.high) += undo ? -term : term;
    return digest;
}

/* Each round waits for the one before, so it is run over all the digests before the next. */
SBF_INLINE void sbf_spread_rounds(scalebloom_digest *to, const scalebloom_digest *from,
                                  size_t count, uint64_t seed, bool undo)
{
#pragma GCC unroll 3
    for (int step = 0; step < SBF_SPREAD_ROUNDS; step++, from = to)
        for (size_t i = 0; i < count; i++)
            to[i] =
                sbf_spread_round(from[i], seed, undo ? SBF_SPREAD_ROUNDS - 1 - step : step, undo);
}

/* Makes a caller's digest look uniform, however regular it is. */
SBF_INLINE scalebloom_digest sbf_digest_spread(scalebloom_digest digest, uint64_t seed)
{
    sbf_spread_rounds(&digest, &digest, 1, seed, false);
    return digest;
}

/* The inverse. Digests leave the library through it, so that every digest that comes in can be
 * spread while the built-in hashes, which need no spreading, skip that work. */
SBF_INLINE scalebloom_digest sbf_digest_gather(scalebloom_digest digest, uint64_t seed)
{
    sbf_spread_rounds(&digest, &digest, 1, seed, true);
    return digest;
}

#endif

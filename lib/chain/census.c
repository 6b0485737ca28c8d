#include "chain/census.h"

#include "base/cpu.h"

#include <math.h>

enum {
    PIECE = 64 << 10
};

struct tally {
    uint64_t ones;
    double passing_masks;
    bool has_half_lines;
};

SBF_INLINE struct tally count_half_lines(struct tally tally, const unsigned char *a,
                                         const unsigned char *b, size_t size)
{
    for (size_t half = 0; half < size; half += SBF_LINE / 2) {
        int64_t passing_masks = 1;
        for (size_t at = half; at < half + SBF_LINE / 2; at += sizeof(uint64_t)) {
            uint64_t word = sbf_word_at(a + at) | sbf_word_at(b + at);
            tally.ones += (uint64_t)__builtin_popcountll(word);
            passing_masks *= __builtin_popcountll(word >> 32) * __builtin_popcount((uint32_t)word);
        }
        tally.passing_masks += (double)passing_masks;
    }
    return tally;
}

SBF_INLINE struct tally count(struct tally tally, const unsigned char *a, const unsigned char *b,
                              size_t size)
{
    if (tally.has_half_lines)
        return count_half_lines(tally, a, b, size);
    for (size_t line = 0; line < size; line += SBF_LINE) {
        int64_t passing_masks = 1;
#pragma GCC unroll 8
        for (size_t at = 0; at < SBF_LINE; at += sizeof(uint64_t)) {
            int64_t ones =
                __builtin_popcountll(sbf_word_at(a + line + at) | sbf_word_at(b + line + at));
            tally.ones += (uint64_t)ones;
            passing_masks *= ones;
        }
        tally.passing_masks += (double)passing_masks;
    }
    return tally;
}

#ifdef SBF_CPU_X86
/* Baseline x86 lacks the instruction that counts bits, which is five times as fast. */
static SBF_CPU_TARGET("popcnt") struct tally
    count_by_instruction(struct tally tally, const unsigned char *a, const unsigned char *b,
                         size_t size)
{
    return count(tally, a, b, size);
}
#endif

static struct tally count_piece(struct tally tally, const unsigned char *a, const unsigned char *b,
                                size_t size)
{
#ifdef SBF_CPU_X86
    if (SBF_CPU_HAS("popcnt"))
        return count_by_instruction(tally, a, b, size);
#endif
    return count(tally, a, b, size);
}

struct sbf_census sbf_census_of(const struct sbf_stage *a, const struct sbf_stage *b,
                                bool has_half_lines, struct sbf_lock *lock)
{
    struct tally tally = {0, 0, has_half_lines};
    for (size_t at = 0; at < a->size; at += PIECE) {
        sbf_lock_shared(lock);
        tally = count_piece(tally, a->data + at, b->data + at, sbf_at_most(a->size - at, PIECE));
        sbf_unlock_shared(lock);
    }
    /* Foreign files may set the spare bits of the last byte. */
    return (struct sbf_census){fmin((double)tally.ones / (double)a->bits, 1), tally.passing_masks};
}

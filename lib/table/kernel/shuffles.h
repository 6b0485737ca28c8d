/* For each set of eight heads, the byte shuffle that moves those in it to the front, in order. */
#ifndef SBF_TABLE_KERNEL_SHUFFLES_H
#define SBF_TABLE_KERNEL_SHUFFLES_H

#include <stdint.h>

#define SBF_RANK(set, i) __builtin_popcount((set) & ((1 << (i)) - 1))
#define SBF_PICK(set, i, word)                                                               \
    ((uint64_t)(((set) >> (i)&1) * (SBF_RANK(set, i) / 4 == (word)) * (0x100 + 0x202 * (i))) \
     << SBF_RANK(set, i) % 4 * 16)
#define SBF_WORD(set, word)                                                     \
    (SBF_PICK(set, 0, word) | SBF_PICK(set, 1, word) | SBF_PICK(set, 2, word) | \
     SBF_PICK(set, 3, word) | SBF_PICK(set, 4, word) | SBF_PICK(set, 5, word) | \
     SBF_PICK(set, 6, word) | SBF_PICK(set, 7, word))
#define SBF_SETS_1(set) SBF_WORD(set, 0), SBF_WORD(set, 1)
#define SBF_SETS_4(set) \
    SBF_SETS_1(set), SBF_SETS_1((set) + 1), SBF_SETS_1((set) + 2), SBF_SETS_1((set) + 3)
#define SBF_SETS_16(set) \
    SBF_SETS_4(set), SBF_SETS_4((set) + 4), SBF_SETS_4((set) + 8), SBF_SETS_4((set) + 12)
#define SBF_SETS_64(set) \
    SBF_SETS_16(set), SBF_SETS_16((set) + 16), SBF_SETS_16((set) + 32), SBF_SETS_16((set) + 48)

/* Two little-endian words for each set. */
static _Alignas(16) const uint64_t shuffles[2 * 256] = {SBF_SETS_64(0), SBF_SETS_64(64),
                                                        SBF_SETS_64(128), SBF_SETS_64(192)};

#endif

/* Sixteen heads as the compiler's own vectors, which it maps onto whatever every CPU of the target
 * has, or onto plain words. */
#include "table/kernel/kernel.h"

#define KERNEL_ID SCALEBLOOM_KERNEL_PORTABLE
#define KERNEL_TARGET

typedef uint16_t heads8 __attribute__((vector_size(16)));
typedef uint64_t words2 __attribute__((vector_size(16)));

typedef struct {
    heads8 low, high;
} heads16;

/* Heads are little-endian in memory. */
SBF_INLINE heads8 in_order(heads8 heads)
{
    return le16toh(1) == 1 ? heads : heads << 8 | heads >> 8;
}

SBF_INLINE heads16 load16(const unsigned char *address)
{
    heads8 low, high;
    memcpy(&low, address, sizeof low);
    memcpy(&high, address + sizeof low, sizeof high);
    return (heads16){in_order(low), in_order(high)};
}

SBF_INLINE void store16(unsigned char *address, heads16 heads)
{
    heads8 low = in_order(heads.low), high = in_order(heads.high);
    memcpy(address, &low, sizeof low);
    memcpy(address + sizeof low, &high, sizeof high);
}

SBF_INLINE heads16 vacant(heads16 heads)
{
    return (heads16){(heads8)(heads.low == 0), (heads8)(heads.high == 0)};
}

SBF_INLINE heads8 covering8(heads8 heads, uint16_t key_head)
{
    return (heads8)((((heads ^ key_head) & (heads ^ -heads)) == 0) & (heads != 0));
}

SBF_INLINE heads16 covering(heads16 heads, uint16_t key_head)
{
    return (heads16){covering8(heads.low, key_head), covering8(heads.high, key_head)};
}

SBF_INLINE heads16 either(heads16 a, heads16 b)
{
    return (heads16){a.low | b.low, a.high | b.high};
}

SBF_INLINE bool any(heads16 answers)
{
    words2 words = (words2)(answers.low | answers.high);
    return (words[0] | words[1]) != 0;
}

/* Of heads that have no bit in common. A multiplication sums a word's four in its top 16 bits. */
SBF_INLINE uint32_t sum_of(heads8 heads)
{
    words2 words = (words2)heads;
    return (uint32_t)((words[0] | words[1]) * (UINT64_MAX / UINT16_MAX) >> 48);
}

SBF_INLINE uint32_t bits_of_8(heads8 answers)
{
    const heads8 weights = {1, 1 << 2, 1 << 4, 1 << 6, 1 << 8, 1 << 10, 1 << 12, 1 << 14};
    return sum_of(answers & weights);
}

SBF_INLINE uint32_t as_bits(heads16 answers)
{
    return bits_of_8(answers.low) | bits_of_8(answers.high) << 16;
}

SBF_INLINE heads16 both(heads16 a, heads16 b)
{
    return (heads16){a.low & b.low, a.high & b.high};
}

SBF_INLINE heads16 doubled(heads16 heads)
{
    return (heads16){heads.low << 1, heads.high << 1};
}

SBF_INLINE heads16 plus(heads16 heads, uint16_t number)
{
    return (heads16){heads.low + number, heads.high + number};
}

SBF_INLINE uint32_t top_bits(heads16 heads)
{
    const heads8 weights = {1, 2, 4, 8, 16, 32, 64, 128};
    return sum_of((heads.low >> 15) * weights | (heads.high >> 15) * (weights << 8));
}

SBF_INLINE void pack(unsigned char *address, heads16 heads, uint32_t set)
{
    unsigned char all[sizeof heads];
    store16(all, heads);
    for (; set; set &= set - 1, address += sizeof(uint16_t))
        memcpy(address, all + (size_t)__builtin_ctz(set) * sizeof(uint16_t), sizeof(uint16_t));
}

#include "table/kernel/one_key.h"

#include "table/kernel/deal.h"

#include "table/kernel/spread.h"

#include "table/kernel/many_keys.h"

const struct sbf_table_kernel *const sbf_table_portable = &kernel;

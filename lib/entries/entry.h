/* An entry apart from any filter: the first bits of a digest, with their number, an age and a
 * count.
 *
 * It is two words that, compared as one number, put entries in digest order, with each before those
 * that it covers. From the top they hold the bits, then zeros, and in the low 24 bits the length,
 * the age in ticks, whether it comes from a filter other than the first, and the count. */
#ifndef SBF_ENTRIES_ENTRY_H
#define SBF_ENTRIES_ENTRY_H

#include "base/buffer.h"
#include "base/compiler.h"

#include <string.h>

enum {
    SBF_MAX_ENTRY_LENGTH = 104,
    /* A greater count takes several entries. */
    SBF_MAX_ENTRY_COUNT = (1 << 12) - 1,
    SBF_ENTRY_IS_LATER = 1 << 12,
    SBF_ENTRY_TICKS_SHIFT = 13,
    SBF_MAX_TICKS_OLD = 15,
    SBF_ENTRY_LENGTH_SHIFT = 17,
    SBF_ENTRY_FIELDS = (1 << 24) - 1,
    /* A table keeps this many copies of an entry in slots, and counts any more in one cell. */
    SBF_REPEATS_IN_SLOTS = 4
};

struct sbf_entry {
    uint64_t high, low;
};

/* The digests that start with the first `depth` bits of `start`, whose other bits are zero. */
struct sbf_range {
    uint64_t start;
    uint32_t depth;
};

/* The number of the range of this depth that a digest lies in, and where a range starts. Each takes
 * two shifts, since C has none by 64. */
SBF_INLINE uint64_t sbf_range_index(uint64_t high, uint32_t depth)
{
    return high >> 1 >> (63 - depth);
}

SBF_INLINE uint64_t sbf_range_start(uint64_t index, uint32_t depth)
{
    return index << 1 << (63 - depth);
}

SBF_INLINE uint64_t sbf_range_last(struct sbf_range range)
{
    return range.start | UINT64_MAX >> range.depth;
}

/* The bits of `high` and `low` from `length` on are zero. */
SBF_INLINE struct sbf_entry sbf_entry_make(uint64_t high, uint64_t low, uint32_t length,
                                           uint32_t ticks_old, uint32_t count)
{
    return (struct sbf_entry){high, low | length << SBF_ENTRY_LENGTH_SHIFT |
                                        ticks_old << SBF_ENTRY_TICKS_SHIFT | count};
}

SBF_INLINE uint32_t sbf_entry_length(struct sbf_entry entry)
{
    return (uint32_t)(entry.low & SBF_ENTRY_FIELDS) >> SBF_ENTRY_LENGTH_SHIFT;
}

SBF_INLINE uint32_t sbf_entry_ticks_old(struct sbf_entry entry)
{
    return (uint32_t)entry.low >> SBF_ENTRY_TICKS_SHIFT & SBF_MAX_TICKS_OLD;
}

SBF_INLINE uint32_t sbf_entry_count(struct sbf_entry entry)
{
    return (uint32_t)entry.low & SBF_MAX_ENTRY_COUNT;
}

/* The slots and cells that its copies take in a table. */
SBF_INLINE int sbf_entry_places(struct sbf_entry entry)
{
    return (int)sbf_at_most(sbf_entry_count(entry), SBF_REPEATS_IN_SLOTS + 1);
}

SBF_INLINE bool sbf_entry_is_later(struct sbf_entry entry)
{
    return entry.low & SBF_ENTRY_IS_LATER;
}

SBF_INLINE struct sbf_entry sbf_entry_with(struct sbf_entry entry, uint32_t ticks_old,
                                           uint32_t count)
{
    entry.low &= ~(uint64_t)(SBF_MAX_TICKS_OLD << SBF_ENTRY_TICKS_SHIFT | SBF_MAX_ENTRY_COUNT);
    entry.low |= ticks_old << SBF_ENTRY_TICKS_SHIFT | count;
    return entry;
}

/* The first digest that it covers, and the high half of the last. */
SBF_INLINE scalebloom_digest sbf_entry_prefix(struct sbf_entry entry)
{
    return (scalebloom_digest){.low = entry.low & ~(uint64_t)SBF_ENTRY_FIELDS, .high = entry.high};
}

SBF_INLINE uint64_t sbf_entry_last(struct sbf_entry entry)
{
    uint32_t length = sbf_entry_length(entry);
    return entry.high | (length < 64 ? UINT64_MAX >> length : 0);
}

/* 2 to the power of -`length`. ldexp would take longer than all else that is done with an entry. */
SBF_INLINE double sbf_share_of(uint32_t length)
{
    const uint64_t exponent_of_one = 1023, fraction_bits = 52;
    uint64_t bits = (exponent_of_one - length) << fraction_bits;
    double share;
    memcpy(&share, &bits, sizeof share);
    return share;
}

/* Whether `outer` stands for every digest that `inner` does. */
SBF_INLINE bool sbf_entry_covers(struct sbf_entry outer, struct sbf_entry inner)
{
    /* Counting the bits that they share would take an instruction that is slow on AMD's CPUs. */
    uint32_t length = sbf_entry_length(outer);
    bool starts_alike = length < 64 ? (outer.high ^ inner.high) <= UINT64_MAX >> length
                                    : (outer.high == inner.high) &
                                          ((outer.low ^ inner.low) <= UINT64_MAX >> (length - 64));
    return starts_alike & (length <= sbf_entry_length(inner));
}

/* The piece of an entry that lies in a range which it reaches. */
SBF_INLINE struct sbf_entry sbf_entry_clip(struct sbf_entry entry, struct sbf_range range)
{
    if (sbf_entry_length(entry) >= range.depth)
        return entry;
    return (struct sbf_entry){range.start, (entry.low & ((1 << SBF_ENTRY_LENGTH_SHIFT) - 1)) |
                                               range.depth << SBF_ENTRY_LENGTH_SHIFT};
}

/* A buffer as a list of entries. */
SBF_INLINE struct sbf_entry *sbf_entries_in(const struct sbf_buffer *list)
{
    return (void *)list->bytes;
}

SBF_INLINE size_t sbf_entries_size(const struct sbf_buffer *list)
{
    return list->size / sizeof(struct sbf_entry);
}

#endif

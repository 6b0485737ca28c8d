/* A part's entries as a stream has them: reading them out, and putting them in. */
#ifndef SBF_TABLE_TRANSFER_H
#define SBF_TABLE_TRANSFER_H

#include "table/home.h"

/* `age_of_now` is by the clock that the entry is to be judged by. */
SBF_INLINE struct sbf_entry sbf_entry_of(const struct sbf_part *part, struct sbf_item item,
                                         int age_of_now)
{
    uint32_t level = sbf_level(part->geometry);
    uint64_t after_home = (item.code & (item.code - 1)) << 1;
    /* Only a file that lies can mark the home's own bit. */
    int bits = 64 - SBF_MARK_BITS - __builtin_ctzll(item.code | UINT64_C(1) << 62);
    int ticks_old = age_of_now - (int)item.age;
    return sbf_entry_make(
        part->start | (uint64_t)item.home << part->home_shift | after_home >> level,
        after_home << part->home_shift, level + (uint32_t)bits,
        (uint32_t)sbf_at_most(ticks_old > 0 ? (uint32_t)ticks_old : 0, SBF_MAX_TICKS_OLD),
        item.count);
}

/* The homes of a part that a range reaches, from `first` up to but not including `end`. */
struct sbf_homes {
    uint32_t first, end;
};

SBF_INLINE struct sbf_homes sbf_homes_between(const struct sbf_part *part, uint64_t first,
                                              uint64_t last)
{
    uint64_t part_last = sbf_range_last(sbf_part_range(part));
    return (struct sbf_homes){first < part->start ? 0 : sbf_home_of(part, first),
                              1 + sbf_home_of(part, last < part_last ? last : part_last)};
}

/* The entry as one of the homes that it reaches would have it, cut to the part's full length. */
SBF_INLINE struct sbf_item sbf_item_of(const struct sbf_part *part, struct sbf_entry entry,
                                       uint32_t home)
{
    uint32_t level = sbf_level(part->geometry);
    uint32_t length =
        (uint32_t)sbf_at_most(sbf_entry_length(entry), sbf_full_length(part->geometry));
    uint64_t code = length > level
                        ? sbf_code_of(sbf_aligned(part, sbf_entry_prefix(entry)), length - level)
                        : sbf_code_of((uint64_t)home << 63, 0);
    return (struct sbf_item){code, home, part->newest_age - sbf_entry_ticks_old(entry),
                             sbf_entry_count(entry)};
}

/* As in struct sbf_entry_calls, for a range that reaches the part. */
int sbf_part_read(const struct sbf_part *part, struct sbf_range range,
                  const struct sbf_clock *clock, struct sbf_buffer *list,
                  const scalebloom_allocator *allocator, scalebloom_error *error);

/* Stores entries that reach the part. They pack best if they come in order, after all that it has.
 * It leaves `keys` to the caller. */
int sbf_part_store(struct sbf_part *part, const struct sbf_entry *entries, size_t count,
                   const scalebloom_allocator *allocator, scalebloom_error *error);

#endif

/* An entry apart from any geometry, which is how entries move between parts that differ by more
 * than one doubling: in a union, an intersection, or a part that shrinks. */
#ifndef SBF_TABLE_ENTRY_H
#define SBF_TABLE_ENTRY_H

#include "table/clock.h"
#include "table/home.h"

struct sbf_entry {
    scalebloom_digest prefix; /* its bits from `length` on are zero */
    uint32_t length;
    uint32_t ticks_old;
    uint32_t count;
};

/* `newest_age` is the part's, by the clock that the entry is to be judged by. */
SBF_INLINE struct sbf_entry sbf_entry_of(const struct sbf_part *part, struct sbf_item item,
                                         uint32_t newest_age)
{
    uint32_t level = sbf_level(part->geometry);
    uint64_t after_home = (item.code - sbf_mark_of(item.code)) << 1;
    /* Only a file that lies can mark the home's own bit, or be newer than its clock. */
    int bits = 64 - SBF_MARK_BITS - __builtin_ctzll(item.code);
    return (struct sbf_entry){
        .prefix = {.high =
                       part->start | (uint64_t)item.home << part->home_shift | after_home >> level,
                   .low = after_home << part->home_shift},
        .length = level + (uint32_t)(bits > 0 ? bits : 0),
        .ticks_old = newest_age > item.age ? newest_age - item.age : 0,
        .count = item.count,
    };
}

/* The high half of the last digest that it covers. */
SBF_INLINE uint64_t sbf_entry_end(const struct sbf_entry *entry)
{
    return entry->prefix.high | (entry->length < 64 ? UINT64_MAX >> entry->length : 0);
}

/* The share that it covers of a range of this depth. ldexp would take longer than all else that is
 * done with an entry. */
SBF_INLINE double sbf_entry_coverage(const struct sbf_entry *entry, uint32_t depth)
{
    const uint64_t exponent_of_one = 1023, fraction_bits = 52;
    uint64_t bits = (exponent_of_one + depth - entry->length) << fraction_bits;
    double share;
    memcpy(&share, &bits, sizeof share);
    return share;
}

/* The homes of a part that an entry reaches, from `first` up to but not including `end`. There are
 * several if the entry is shorter than a home, and none if it lies outside the part. */
struct sbf_homes {
    uint32_t first, end;
};

SBF_INLINE struct sbf_homes sbf_entry_homes(const struct sbf_entry *entry,
                                            const struct sbf_part *part)
{
    uint64_t first = entry->prefix.high, last = sbf_entry_end(entry);
    uint64_t part_last = part->start | UINT64_MAX >> part->geometry.depth;
    if (last < part->start || first > part_last)
        return (struct sbf_homes){0, 0};
    return (struct sbf_homes){first < part->start ? 0 : sbf_home_of(part, first),
                              1 + sbf_home_of(part, last < part_last ? last : part_last)};
}

/* The entry as one of those homes would have it, cut to the part's full length. */
SBF_INLINE struct sbf_item sbf_entry_item(const struct sbf_entry *entry,
                                          const struct sbf_part *part, uint32_t home)
{
    uint32_t level = sbf_level(part->geometry);
    uint32_t length = (uint32_t)sbf_at_most(entry->length, sbf_full_length(part->geometry));
    uint64_t code = length > level ? sbf_code_of(sbf_aligned(part, entry->prefix), length - level)
                                   : sbf_code_of((uint64_t)home << 63, 0);
    return (struct sbf_item){code, home, part->newest_age - entry->ticks_old, entry->count};
}

/* Stores it in each of those homes. It fails only for lack of memory. */
int sbf_entry_store(const struct sbf_entry *entry, struct sbf_part *part,
                    const scalebloom_allocator *allocator, scalebloom_error *error);

/* Calls `visit` for each of the part's entries that has not expired by this clock, until it fails.
 */
typedef int sbf_visit_fn(void *context, const struct sbf_entry *entry);
int sbf_part_visit(const struct sbf_part *part, const struct sbf_clock *clock, sbf_visit_fn *visit,
                   void *context);

#endif

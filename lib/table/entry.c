#include "table/entry.h"

struct sbf_entry sbf_entry_of(const struct sbf_part *part, struct sbf_item item,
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

uint64_t sbf_entry_end(const struct sbf_entry *entry)
{
    return entry->prefix.high | (entry->length < 64 ? UINT64_MAX >> entry->length : 0);
}

/* Not ldexp, which would take longer than all else that is done with an entry. */
double sbf_entry_coverage(const struct sbf_entry *entry, uint32_t depth)
{
    const uint64_t exponent_of_one = 1023, fraction_bits = 52;
    uint64_t bits = (exponent_of_one + depth - entry->length) << fraction_bits;
    double share;
    memcpy(&share, &bits, sizeof share);
    return share;
}

struct sbf_homes sbf_entry_homes(const struct sbf_entry *entry, const struct sbf_part *part)
{
    uint64_t first = entry->prefix.high, last = sbf_entry_end(entry);
    uint64_t part_last = part->start | UINT64_MAX >> part->geometry.depth;
    if (last < part->start || first > part_last)
        return (struct sbf_homes){0, 0};
    return (struct sbf_homes){first < part->start ? 0 : sbf_home_of(part, first),
                              1 + sbf_home_of(part, last < part_last ? last : part_last)};
}

struct sbf_item sbf_entry_item(const struct sbf_entry *entry, const struct sbf_part *part,
                               uint32_t home)
{
    uint32_t level = sbf_level(part->geometry);
    uint32_t length = (uint32_t)sbf_at_most(entry->length, sbf_full_length(part->geometry));
    uint64_t code = length > level ? sbf_code_of(sbf_aligned(part, entry->prefix), length - level)
                                   : sbf_code_of((uint64_t)home << 63, 0);
    return (struct sbf_item){code, home, part->newest_age - entry->ticks_old, entry->count};
}

int sbf_entry_store(const struct sbf_entry *entry, struct sbf_part *part,
                    const scalebloom_allocator *allocator, scalebloom_error *error)
{
    int status = 0;
    struct sbf_homes homes = sbf_entry_homes(entry, part);
    for (uint32_t home = homes.first; !status && home < homes.end; home++)
        status = sbf_home_store(part, sbf_entry_item(entry, part, home), allocator, error);
    return status;
}

int sbf_part_visit(const struct sbf_part *part, const struct sbf_clock *clock, sbf_visit_fn *visit,
                   void *context)
{
    struct sbf_ages ages = sbf_ages_of(part, clock);
    int status = 0;
    for (uint32_t home = 0; !status && home <= part->home_mask; home++) {
        for (struct sbf_cursor cursor = sbf_cursor_at(part, home);
             !status && sbf_cursor_next(&cursor);) {
            struct sbf_entry entry = sbf_entry_of(part, cursor.item, ages.newest);
            if (cursor.item.age >= ages.oldest)
                status = visit(context, &entry);
        }
    }
    return status;
}

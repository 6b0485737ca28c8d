#include "table/entry.h"

int sbf_entry_store(const struct sbf_entry *entry, struct sbf_part *part,
                    const scalebloom_allocator *allocator, scalebloom_error *error)
{
    int status = 0;
    struct sbf_homes homes = sbf_entry_homes(entry, part);
    for (uint32_t home = homes.first; !status && home < homes.end; home++) {
        struct sbf_item item = sbf_entry_item(entry, part, home);
        status = sbf_home_store(part, &item, allocator, error);
    }
    return status;
}

int sbf_part_visit(const struct sbf_part *part, const struct sbf_clock *clock, sbf_visit_fn *visit,
                   void *context)
{
    struct sbf_ages ages = sbf_ages_of(part, clock);
    int status = 0;
    for (uint32_t home = 0; !status && home <= part->home_mask; home++) {
        struct sbf_cursor cursor = sbf_cursor_over(part, home, sbf_home_slots(part, home), true);
        for (struct sbf_item item; !status && sbf_cursor_next(&cursor, &item);) {
            struct sbf_entry entry = sbf_entry_of(part, item, ages.newest);
            if (item.age >= ages.oldest)
                status = visit(context, &entry);
        }
    }
    return status;
}

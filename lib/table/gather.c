#include "table/gather.h"

#include "base/error.h"
#include "table/resize.h"

#include <inttypes.h>

int sbf_tables_match(const struct sbf_table *a, const struct sbf_table *b, scalebloom_error *error)
{
    const struct sbf_settings *ours = &a->handle.settings, *theirs = &b->handle.settings;
    if (sbf_is_removable(a) != sbf_is_removable(b))
        return SBF_FAIL(error, SCALEBLOOM_EMISMATCH,
                        "one filter is removable and the other is not");
    if (ours->window != theirs->window)
        return SBF_FAIL(error, SCALEBLOOM_EMISMATCH, "the windows differ: %" PRIu64 " and %" PRIu64,
                        ours->window, theirs->window);
    if (ours->flags != theirs->flags)
        return SBF_FAIL(error, SCALEBLOOM_EMISMATCH,
                        "one filter's time is in Unix seconds and the other's is not");
    return 0;
}

struct sbf_clock sbf_later_clock(const struct sbf_table *a, const struct sbf_table *b)
{
    return b->clock.is_set && b->clock.time >= a->clock.time ? b->clock : a->clock;
}

int sbf_table_visit(const struct sbf_table *table, const struct sbf_clock *clock,
                    sbf_visit_fn *visit, void *context)
{
    int status = 0;
    SBF_EACH_PART (part, table)
        if (!status)
            status = sbf_part_visit(part, clock, visit, context);
    return status;
}

uint32_t sbf_longest_entry(const struct sbf_table *a, const struct sbf_table *b)
{
    uint32_t longest = 0;
    for (int i = 0; i < 2; i++)
        SBF_EACH_PART (part, i ? a : b)
            if (sbf_full_length(part->geometry) > longest)
                longest = sbf_full_length(part->geometry);
    return longest;
}

int sbf_gathering_new(scalebloom **out, const scalebloom *model, struct sbf_clock clock,
                      struct sbf_demand demand, scalebloom_error *error)
{
    struct sbf_geometry geometry = {.age_bits = model->settings.window ? SBF_AGE_BITS : 0};
    int status = sbf_plan_parts(&geometry, demand.entries, demand, error);
    if (!status)
        status = sbf_filter_new_like(out, model, error);
    if (status)
        return status;
    (*out)->format = model->format;
    sbf_table_start(sbf_table_of(*out), clock);
    return sbf_table_fill(sbf_table_of(*out), geometry, demand.allowance, error);
}

int sbf_gathering_store(struct sbf_table *table, const struct sbf_entry *entry,
                        scalebloom_error *error)
{
    int status = 0;
    for (struct sbf_part *part = sbf_part_at(table, entry->prefix.high); part && !status;
         part = sbf_next_part_under(table, part, entry))
        status = sbf_entry_store(entry, part, sbf_allocator_of(table), error);
    return status;
}

int sbf_gathering_finish(struct sbf_table *table, double allowance, scalebloom_error *error)
{
    double left = allowance - sbf_table_covered(table);
    SBF_EACH_PART (part, table)
        part->allowance = sbf_part_covered(part) + left;
    int status = 0;
    for (struct sbf_part *part = sbf_part_at(table, 0); part && !status;) {
        uint64_t start = part->start;
        bool overfull = part->entries > part->limit;
        if (overfull)
            status = sbf_make_room(table, part, error);
        part = overfull ? sbf_part_at(table, start) : sbf_part_after(table, part);
    }
    return status ? status : sbf_table_check_room(table, 0, 0, error);
}

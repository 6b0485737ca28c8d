#include "table/build.h"

#include "table/calls.h"
#include "table/measure.h"
#include "table/native.h"
#include "table/resize.h"
#include "table/sharing.h"
#include "table/transfer.h"

static int read_range(const scalebloom *filter, struct sbf_range range,
                      const struct sbf_clock *clock, struct sbf_buffer *list,
                      const scalebloom_allocator *allocator, scalebloom_error *error)
{
    const struct sbf_table *table = sbf_table_of(filter);
    for (uint64_t start = range.start;;) {
        const struct sbf_part *part = sbf_read_begin(table, start);
        int status = sbf_part_read(part, range, clock, list, allocator, error);
        start = sbf_part_end(part);
        sbf_read_end(table, part);
        if (status || start - 1 >= sbf_range_last(range))
            return status;
    }
}

/* Gives each part the stretch of the slice that starts in it. An entry that reaches further ends a
 * stretch, and is given to each later part too. */
static int store_slice(struct sbf_table *table, const struct sbf_entry *entries, size_t count,
                       scalebloom_error *error)
{
    int status = 0;
    for (size_t first = 0, end = 0; !status && first < count; first = end) {
        struct sbf_part *part = sbf_part_at(table, entries[first].high);
        uint64_t last = sbf_range_last(sbf_part_range(part));
        while (end < count && entries[end].high <= last && sbf_entry_last(entries[end++]) <= last)
            continue;
        status = sbf_part_store(part, entries + first, end - first, sbf_allocator_of(table), error);
        part->keys += (int64_t)(end - first);
        for (size_t i = first; part->is_removable && i < end; i++)
            part->keys += sbf_entry_count(entries[i]) - 1;
        while (!status && sbf_part_end(part) - 1 < sbf_entry_last(entries[end - 1]))
            status = sbf_part_store(part = sbf_part_after(table, part), &entries[end - 1], 1,
                                    sbf_allocator_of(table), error);
    }
    return status;
}

void sbf_table_share_allowance(struct sbf_table *table, double allowance)
{
    double left = allowance - sbf_table_spent(&table->handle);
    SBF_EACH_PART (part, table)
        part->allowance = sbf_part_spent(part) + left;
}

int sbf_table_settle(struct sbf_table *table, const struct sbf_summary *plan,
                     scalebloom_error *error)
{
    table->owns_count = false;
    sbf_table_share_allowance(
        table, sbf_storable_allowance(&table->handle, plan->allowance, plan->covered));
    /* The plan's count is lower by the copies of entries that lie in several homes. */
    int64_t surplus = -plan->keys, parts_left = (int64_t)table->part_count;
    SBF_EACH_PART (part, table)
        surplus += part->keys;
    int status = 0;
    SBF_EACH_PART (part, table) {
        part->keys -= surplus / parts_left;
        surplus -= surplus / parts_left--;
        sbf_listed(part)->sure = 0;
        sbf_table_recharge(table, part);
    }
    SBF_EACH_PART (part, table) {
        struct sbf_hold hold = sbf_hold_closed(table, part->start);
        while (!status && part->entries > part->limit)
            status = sbf_make_room(table, part, error);
        sbf_hold_end(table, hold);
    }
    return status ? status : sbf_table_check_room(table, NULL, 0, error);
}

static struct sbf_demand demand_of(const scalebloom *filter, const struct sbf_summary *plan)
{
    struct sbf_demand demand = sbf_demand_of(&filter->settings, &filter->hash, plan->allowance,
                                             plan->allowance - plan->covered);
    demand.entries = plan->entries;
    demand.longest = plan->longest;
    return demand;
}

/* A draft whose sample missed most of the keys would put them all in the spill, in quadratic time.
 */
static bool has_outrun_guess(const struct sbf_table *table, const struct sbf_stream *stream)
{
    const struct sbf_part *part = stream->size ? sbf_part_at(table, stream->entries->high) : NULL;
    return stream->survey && part && part->entries > part->limit + part->limit / 4;
}

/* Stores the stream in parts of the plan's geometry, unless a draft has done just that. A failure
 * leaves no parts. */
static int fill(scalebloom *filter, struct sbf_stream *stream, const struct sbf_summary *plan)
{
    struct sbf_table *table = sbf_table_of(filter);
    struct sbf_geometry geometry = {.age_bits = filter->settings.window ? SBF_AGE_BITS : 0};
    int status = sbf_plan_parts(&geometry, plan->entries, demand_of(filter, plan), stream->error);
    if (!status && table->directory &&
        memcmp(&geometry, &sbf_part_at(table, 0)->geometry, sizeof geometry) == 0)
        return 0;
    sbf_table_release_parts(table);
    if (!status)
        status = sbf_table_start(table, plan->clock, stream->error);
    if (!status)
        status = sbf_table_fill(table, geometry, plan->allowance, stream->error);
    while (!status && sbf_stream_next(stream))
        status = has_outrun_guess(table, stream)
                     ? SCALEBLOOM_ELIMIT
                     : store_slice(table, stream->entries, stream->size, stream->error);
    status = status ? status : stream->status;
    if (status)
        sbf_table_release_parts(table);
    return status;
}

/* A draft's failure is not the call's, so it leaves the caller's error alone. */
static int draft(scalebloom *filter, struct sbf_stream *stream, const struct sbf_summary *guess)
{
    scalebloom_error *error = stream->error;
    stream->error = NULL;
    int status = fill(filter, stream, guess);
    stream->error = error;
    stream->status = 0;
    return status;
}

static int build(scalebloom *filter, struct sbf_stream *stream, const struct sbf_summary *plan)
{
    struct sbf_table *table = sbf_table_of(filter);
    struct sbf_demand demand = demand_of(filter, plan);
    int status = fill(filter, stream, plan);
    if (status)
        return status;
    /* The survey does not count what entries gain by being cut to the new slots' length. */
    double spent = sbf_table_spent(filter);
    if (spent >= filter->settings.epsilon)
        return sbf_fail_rate(spent + demand.left, filter->settings.epsilon, stream->error);
    struct sbf_summary settled = *plan;
    settled.allowance = spent < plan->allowance ? plan->allowance : filter->settings.epsilon;
    return sbf_table_settle(table, &settled, stream->error);
}

static double least_left(const scalebloom *filter, const struct sbf_summary *plan)
{
    return sbf_least_left(demand_of(filter, plan));
}

const struct sbf_entry_calls sbf_table_entry_calls = {
    sbf_table_summarise, sbf_table_spent, read_range, build, draft, least_left};

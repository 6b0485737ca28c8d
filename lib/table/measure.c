#include "table/measure.h"

#include "table/spill.h"

#include <math.h>

/* A code with no mark is an empty slot's, and adds nothing. */
static double live_coverage(const struct sbf_part *part)
{
    double marks = 0;
    for (uint32_t bucket = 0; bucket <= sbf_homes(part->geometry); bucket++) {
        for (uint32_t slot = 0; slot < part->geometry.slots; slot++) {
            struct sbf_item item = sbf_read_slot(part, bucket, slot);
            uint64_t mark = item.age >= part->oldest_age ? sbf_mark_of(item.code) : 0;
            marks += (double)(int64_t)(mark & INT64_MAX);
        }
    }
    for (uint32_t i = 0; i < part->spill.capacity; i++) {
        struct sbf_item item = sbf_spill_read(part, i);
        if (item.count && item.age >= part->oldest_age)
            marks += (double)sbf_mark_of(item.code);
    }
    return ldexp(sbf_coverage_of(part, marks, sbf_part_live_entries(part)), -part->geometry.depth);
}

/* The lock is left between parts, so that adds go on. */
double sbf_table_rate(const scalebloom *filter)
{
    double rate = 0;
    uint64_t start = 0;
    do {
        sbf_lock_shared(filter->lock);
        const struct sbf_part *part = sbf_part_at(sbf_table_of(filter), start);
        rate += live_coverage(part);
        start = sbf_part_end(part);
        sbf_unlock_shared(filter->lock);
    } while (start);
    return fmin(rate, 1);
}

double sbf_table_expected_rate(const scalebloom *filter)
{
    return fmin(sbf_table_covered(sbf_table_of(filter)), 1);
}

struct sbf_totals sbf_table_totals(const scalebloom *filter)
{
    const struct sbf_table *table = sbf_table_of(filter);
    struct sbf_totals totals = {.bytes = sbf_table_bytes(table), .time = table->clock.time};
    SBF_EACH_PART (part, table) {
        totals.count +=
            filter->settings.window ? sbf_part_live_entries(part) : (uint64_t)part->keys;
        totals.capacity += part->limit;
        totals.bits += (uint64_t)8 * (sbf_block_size(part->geometry) + sbf_spill_size(part));
    }
    /* Removing keys that were never added can take the sum below zero. */
    if (totals.count > INT64_MAX)
        totals.count = 0;
    return totals;
}

void sbf_table_describe_stage(const scalebloom *filter, size_t index, scalebloom_stage_info *info)
{
    (void)index;
    const struct sbf_table *table = sbf_table_of(filter);
    *info =
        (scalebloom_stage_info){.rate = sbf_table_rate(filter), .shards = filter->settings.shards};
    sbf_lock_shared(filter->lock);
    struct sbf_totals totals = sbf_table_totals(filter);
    double entries = 0, slots = 0;
    SBF_EACH_PART (part, table) {
        entries += sbf_part_live_entries(part);
        slots += (sbf_homes(part->geometry) + 1.0) * part->geometry.slots;
    }
    info->target = sbf_table_allowance(table);
    sbf_unlock_shared(filter->lock);
    info->bits = totals.bits;
    info->capacity = totals.capacity;
    info->count = totals.count;
    info->fill = fmin(entries / slots, 1);
}

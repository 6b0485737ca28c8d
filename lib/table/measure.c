#include "table/measure.h"

#include "table/sharing.h"
#include "table/spill.h"

#include <math.h>

struct sbf_clock sbf_table_clock(const scalebloom *filter)
{
    sbf_lock_shared(filter->lock);
    struct sbf_clock clock = sbf_table_of(filter)->clock;
    sbf_unlock_shared(filter->lock);
    return clock;
}

double sbf_table_rate(const scalebloom *filter)
{
    double rate = 0;
    SBF_READ_EACH_PART (part, sbf_table_of(filter))
        rate += sbf_part_measure(part, part->oldest_age) * sbf_share_of(part->geometry.depth);
    return fmin(rate, 1);
}

struct sbf_summary sbf_table_summarise(const scalebloom *filter)
{
    struct sbf_summary summary = {.clock = sbf_table_clock(filter)};
    SBF_READ_EACH_PART (part, sbf_table_of(filter)) {
        summary.entries += part->entries;
        summary.keys = sbf_add_keys(
            summary.keys, filter->settings.window ? sbf_part_live_entries(part) : part->keys);
        if (sbf_full_length(part->geometry) > summary.longest)
            summary.longest = sbf_full_length(part->geometry);
        summary.covered += sbf_part_covered(part) * sbf_share_of(part->geometry.depth);
        summary.allowance += part->allowance * sbf_share_of(part->geometry.depth);
    }
    summary.covered = fmax(summary.covered, 0);
    return summary;
}

double sbf_table_spent(const scalebloom *filter)
{
    double spent = 0;
    SBF_READ_EACH_PART (part, sbf_table_of(filter))
        spent += sbf_part_spent(part) * sbf_share_of(part->geometry.depth);
    return fmax(spent, 0);
}

double sbf_table_expected_rate(const scalebloom *filter)
{
    return fmin(sbf_table_summarise(filter).covered, 1);
}

struct sbf_totals sbf_table_totals(const scalebloom *filter)
{
    struct sbf_summary summary = sbf_table_summarise(filter);
    /* Removing keys that were never added can take their number below zero. */
    struct sbf_totals totals = {.count = summary.keys > 0 ? (uint64_t)summary.keys : 0,
                                .bytes = sbf_table_of(filter)->bytes,
                                .time = summary.clock.time,
                                .target = summary.allowance};
    double entries = 0, slots = 0;
    SBF_READ_EACH_PART (part, sbf_table_of(filter)) {
        totals.capacity += part->limit;
        totals.bits += (uint64_t)8 * (sbf_block_size(part->geometry) + sbf_spill_size(part));
        entries += sbf_part_live_entries(part);
        slots += (sbf_homes(part->geometry) + 1.0) * part->geometry.slots;
    }
    totals.fill = fmin(entries / slots, 1);
    return totals;
}

/* A window's time and length. */
#include "entries/combine.h"
#include "table/calls.h"
#include "table/resize.h"
#include "table/sharing.h"

static void follow(struct sbf_table *table, struct sbf_clock clock)
{
    bool ages_move = clock.tick != table->clock.tick || clock.live_ticks != table->clock.live_ticks;
    table->clock = clock;
    table->tidy &= !ages_move;
    for (uint64_t start = 0; ages_move; ages_move = start != 0) {
        struct sbf_hold hold = sbf_hold_closed(table, start);
        sbf_part_follow(hold.part, &clock);
        start = sbf_part_end(hold.part);
        sbf_hold_end(table, hold);
    }
}

void sbf_table_follow(scalebloom *filter, struct sbf_clock clock)
{
    sbf_lock(filter->lock);
    follow(sbf_table_of(filter), clock);
    sbf_unlock(filter->lock);
}

/* Shrinks the first part from which many entries have expired, and tells whether there was one. */
static bool shrink_one(struct sbf_table *table)
{
    bool found = false;
    uint64_t start = 0;
    do {
        struct sbf_hold hold = sbf_hold_closed(table, start);
        found = sbf_part_has_faded(hold.part);
        if (found)
            sbf_shrink(table, hold.part);
        start = sbf_part_end(hold.part);
        sbf_hold_end(table, hold);
    } while (start && !found);
    return found;
}

bool sbf_table_set_time(scalebloom *filter, uint64_t now)
{
    struct sbf_table *table = sbf_table_of(filter);
    sbf_lock(filter->lock);
    bool changed = !table->clock.is_set || now > table->clock.time;
    if (changed)
        follow(table, sbf_clock_at(now, filter->settings.window));
    /* One part a call, so that no call takes long. */
    if (!table->tidy && !filter->read_only) {
        table->tidy = !shrink_one(table);
        changed |= !table->tidy;
    }
    sbf_unlock(filter->lock);
    return changed;
}

int sbf_table_set_window(scalebloom *filter, uint64_t window, uint64_t now, scalebloom_error *error)
{
    const scalebloom *inputs[] = {filter};
    struct sbf_stream stream = sbf_stream_of(inputs, 1, error);
    struct sbf_clock old = stream.clock, clock = sbf_clock_at(now, window);
    uint64_t old_length = sbf_tick_length(filter->settings.window);
    /* Each entry is taken to be as young as any of its tick, so that none is forgotten early. */
    uint8_t new_ages[SBF_MAX_TICKS_OLD + 1] = {0};
    for (uint32_t ticks_old = 1; ticks_old <= old.live_ticks; ticks_old++) {
        uint64_t age = old.time % old_length + 1 + (ticks_old - 1) * old_length;
        uint64_t ticks = clock.tick - (now > age ? now - age : 0) / sbf_tick_length(window);
        new_ages[ticks_old] = age > window ? SBF_EXPIRED : (uint8_t)ticks;
    }
    stream.new_ages = new_ages;
    scalebloom *result = NULL;
    int status = sbf_entries_rebuild(&result, &stream, clock);
    if (status)
        return status;
    result->settings.window = window;
    sbf_table_take(filter, result);
    return 0;
}

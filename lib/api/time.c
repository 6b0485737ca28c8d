/* The calls that move a window's time. */
#include "base/error.h"
#include "format/live_file.h"

int scalebloom_set_time(scalebloom *filter, uint64_t now)
{
    if (!filter)
        return SCALEBLOOM_EINVAL;
    if (!filter->settings.window)
        return SCALEBLOOM_ENOTSUP;
    sbf_lock(sbf_live_recording(filter));
    if (filter->file)
        sbf_live_set_time(filter, now);
    else
        sbf_kind_of(filter)->set_time(filter, now);
    sbf_unlock(sbf_live_recording(filter));
    return 0;
}

static int rebuild(scalebloom *filter, uint64_t window, uint64_t now, scalebloom_error *error)
{
    return sbf_live_record_whole(filter,
                                 sbf_kind_of(filter)->set_window(filter, window, now, error));
}

int scalebloom_set_window(scalebloom *filter, uint64_t window, uint64_t now,
                          scalebloom_error *error)
{
    int status = sbf_filter_check_writable(filter, error);
    if (status)
        return status;
    if (!filter->settings.window)
        return SBF_FAIL(error, SCALEBLOOM_ENOTSUP,
                        "the filter was made without a window, so its keys have no ages");
    return rebuild(filter, window ? window : filter->settings.window, now, error);
}

static bool is_past_window(const scalebloom *filter, uint64_t earlier, uint64_t later)
{
    return later > earlier && later - earlier > filter->settings.window;
}

int scalebloom_follow_clock(scalebloom *filter, uint64_t now, scalebloom_error *error)
{
    if (!filter)
        return SBF_FAIL_NULL(error, "the filter");
    if (!(filter->settings.flags & SCALEBLOOM_UNIX_TIME))
        return 0;
    /* Time never runs back, so the filter would forget nothing until the clock had caught up.
     * Between turns it must stay as its file has it. */
    if ((filter->file && filter->read_only) ||
        !is_past_window(filter, now, sbf_kind_of(filter)->clock(filter).time))
        return scalebloom_set_time(filter, now);
    int status = rebuild(filter, filter->settings.window, now, error);
    return status ? status : 1;
}

void scalebloom_look_ahead(scalebloom *filter, uint64_t now,
                           void (*look)(const scalebloom *filter, void *context), void *context)
{
    const struct sbf_kind *kind = sbf_kind_of(filter);
    struct sbf_clock own = filter->settings.window ? kind->clock(filter) : sbf_clock_unset();
    bool moves = own.is_set && now > own.time;
    if (moves)
        kind->put_clock(filter, sbf_clock_at(now, filter->settings.window));
    look(filter, context);
    if (moves)
        kind->put_clock(filter, own);
}

size_t scalebloom_follow_events(scalebloom *filter, const uint64_t *times, size_t count)
{
    uint64_t window = filter->settings.window;
    if (!count || !window || filter->settings.flags & SCALEBLOOM_UNIX_TIME)
        return 0;
    uint64_t now = sbf_kind_of(filter)->clock(filter).time;
    now = times[0] > now ? times[0] : now;
    uint64_t last_alike = sbf_last_alike(now, window);
    size_t taken = 0;
    for (;
         taken < count && times[taken] <= last_alike && !is_past_window(filter, times[taken], now);
         taken++)
        now = times[taken] > now ? times[taken] : now;
    scalebloom_set_time(filter, now);
    return taken;
}

#include "api/change.h"

#include "base/error.h"
#include "format/live_file.h"

int sbf_check_change(const scalebloom *filter, enum sbf_change change)
{
    int status = sbf_filter_check_writable(filter, NULL);
    if (!status && change == SBF_REMOVE && !(filter->settings.flags & SCALEBLOOM_REMOVABLE))
        return SCALEBLOOM_ENOTSUP;
    return status;
}

int sbf_change_run(scalebloom *filter, enum sbf_change change, struct sbf_run *run, bool *changed)
{
    if (!filter->file)
        return sbf_apply_change(filter, change, run, changed);
    /* The caller's hasher never runs under a lock. */
    if (filter->lock)
        sbf_run_hash(run, SBF_RUN);
    sbf_lock(sbf_live_recording(filter));
    int status = sbf_apply_change(filter, change, run, changed);
    sbf_live_record_run(filter, change, run, changed, status);
    sbf_unlock(sbf_live_recording(filter));
    return status;
}

int sbf_change_one(scalebloom *filter, enum sbf_change change, scalebloom_digest digest)
{
    struct sbf_run run;
    bool changed = false;
    sbf_run_of_one(&run, digest);
    int status = sbf_check_change(filter, change);
    if (!status)
        status = sbf_change_run(filter, change, &run, &changed);
    return status ? status : changed;
}

int scalebloom_set_time(scalebloom *filter, uint64_t now)
{
    if (!filter)
        return SCALEBLOOM_EINVAL;
    if (!filter->settings.window)
        return SCALEBLOOM_ENOTSUP;
    sbf_lock(sbf_live_recording(filter));
    if (sbf_kind_of(filter)->set_time(filter, now) && filter->file)
        sbf_live_record_time(filter, now);
    sbf_unlock(sbf_live_recording(filter));
    return 0;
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
    return sbf_live_record_whole(
        filter, sbf_kind_of(filter)->set_window(filter, window ? window : filter->settings.window,
                                                now, error));
}

#include "api/change.h"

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
    if (filter->file->is_clock_ahead)
        sbf_live_set_time(filter, 0);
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

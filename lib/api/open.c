/* The calls for a filter that lives in a file, and for taking a writer's turn at one. */
#include "api/request.h"
#include "base/error.h"
#include "format/live_file.h"

#include <errno.h>

static int open_filter(scalebloom **out, const char *path, uint64_t n, double epsilon,
                       const struct sbf_options *options, scalebloom_error *error)
{
    struct sbf_live_file *file = NULL;
    scalebloom *filter = NULL;
    int status = sbf_live_open(&file, &filter, path, options, error);
    if (status)
        return status;
    bool is_new = !filter;
    if (!is_new && filter->read_only)
        status = sbf_filter_check_writable(filter, error);
    else if (!is_new)
        status = sbf_match_request(filter, n, epsilon, options, error);
    else if (n == 0 || epsilon == 0)
        status = SBF_FAIL_SYSTEM(error, "open", ENOENT);
    else
        status = sbf_make_filter(
            &filter, (struct sbf_request){SBF_GROWING, .n = n, .epsilon = epsilon}, options, error);
    if (!status) {
        filter->file = file;
        filter->format = SCALEBLOOM_FORMAT_NATIVE;
        status = is_new ? sbf_live_sync(filter, error) : 0;
    }
    if (status)
        sbf_live_close(file, &options->handle.allocator);
    return sbf_filter_finish(out, filter, status);
}

int scalebloom_open(scalebloom **out, const char *path, uint64_t n, double epsilon,
                    const scalebloom_options *options, scalebloom_error *error)
{
    if (!out)
        return SBF_FAIL_NULL(error, "out");
    *out = NULL;
    struct sbf_options ours;
    int status = path ? sbf_options_read(&ours, options, error) : SBF_FAIL_NULL(error, "the path");
    return status ? status
                  : sbf_error_about(error, open_filter(out, path, n, epsilon, &ours, error), path);
}

static int on_file(scalebloom *filter, int (*call)(scalebloom *, scalebloom_error *),
                   scalebloom_error *error)
{
    if (!filter)
        return SBF_FAIL_NULL(error, "the filter");
    if (!filter->file)
        return SBF_FAIL(error, SCALEBLOOM_ENOTSUP,
                        "the filter has no file; use scalebloom_open, or scalebloom_save");
    return sbf_error_about(error, call(filter, error), filter->file->turn.place.name);
}

int scalebloom_sync(scalebloom *filter, scalebloom_error *error)
{
    return on_file(filter, sbf_live_sync, error);
}

int scalebloom_commit(scalebloom *filter, scalebloom_error *error)
{
    return on_file(filter, sbf_live_commit, error);
}

int scalebloom_rollback(scalebloom *filter, scalebloom_error *error)
{
    return on_file(filter, sbf_live_rollback, error);
}

int scalebloom_begin(scalebloom *filter, scalebloom_error *error)
{
    return on_file(filter, sbf_live_begin, error);
}

int scalebloom_refresh(scalebloom *filter, scalebloom_error *error)
{
    return on_file(filter, sbf_live_refresh, error);
}

struct scalebloom_file_lock {
    struct sbf_turn turn;
    scalebloom_allocator allocator;
};

int scalebloom_lock_file(scalebloom_file_lock **out, const char *path,
                         const scalebloom_options *options, scalebloom_error *error)
{
    if (!out)
        return SBF_FAIL_NULL(error, "out");
    *out = NULL;
    struct sbf_options ours;
    void *block = NULL;
    int status = path ? sbf_options_read(&ours, options, error) : SBF_FAIL_NULL(error, "the path");
    if (!status)
        status = sbf_allocate(&ours.handle.allocator, sizeof **out, false, &block, error);
    if (status)
        return status;
    scalebloom_file_lock *lock = block;
    lock->allocator = ours.handle.allocator;
    status = sbf_turn_open(&lock->turn, path, ours.handle.flags, &lock->allocator, error);
    if (status)
        sbf_release(&ours.handle.allocator, lock, sizeof *lock);
    else
        *out = lock;
    return sbf_error_about(error, status, path);
}

void scalebloom_unlock_file(scalebloom_file_lock *lock)
{
    if (!lock)
        return;
    scalebloom_allocator allocator = lock->allocator;
    sbf_turn_close(&lock->turn);
    sbf_release(&allocator, lock, sizeof *lock);
}

#include "store/claim.h"

#include "common/ending.h"
#include "common/paths.h"
#include "common/report.h"
#include "store/store.h"

#include <errno.h>

/* A native filter that is open holds its own turn. Any other file has a lock. */
static const char *claimed_path;
static scalebloom *filter;
static scalebloom_file_lock *lock;

static void release(void)
{
    scalebloom_free(filter);
    scalebloom_unlock_file(lock);
}

static void start(const char *path)
{
    struct stat status;
    if (!*path)
        die("the filter's name is empty");
    if (lstat(path, &status) == 0 && stat(path, &status) != 0 && errno == ENOENT)
        die("%s: it is a symbolic link to a file that is missing", path);
    claimed_path = path;
    ending_defer();
    ending_add_task(release);
}

static int try_lock(const scalebloom_options *options, scalebloom_error *error)
{
    return scalebloom_lock_file(&lock, claimed_path, options, error);
}

static int try_open(const scalebloom_options *options, scalebloom_error *error)
{
    return scalebloom_open(&filter, claimed_path, 0, 0, options, error);
}

static int take_turn(int (*attempt)(const scalebloom_options *, scalebloom_error *),
                     const struct arguments *arguments, scalebloom_error *error)
{
    scalebloom_options options = store_options(arguments);
    options.flags |= SCALEBLOOM_NO_WAIT;
    int status = attempt(&options, error);
    if (status != SCALEBLOOM_EBUSY)
        return status;
    if (GIVEN(arguments, NO_WAIT))
        die("%s: another command has it", claimed_path);
    report_warning("%s: waiting for another command to finish with it", claimed_path);
    options.flags &= ~(uint32_t)SCALEBLOOM_NO_WAIT;
    ending_resume();
    status = attempt(&options, error);
    ending_defer();
    return status;
}

static void take_lock(const struct arguments *arguments)
{
    scalebloom_error error;
    if (take_turn(try_lock, arguments, &error))
        die("%s", error.message);
}

bool claim_output(const char *path, const struct arguments *arguments)
{
    if (is_stream(path))
        return false;
    start(path);
    take_lock(arguments);
    return has_contents(path);
}

/* Returns false if there is no native filter there. */
static bool open_native(const struct arguments *arguments)
{
    scalebloom_error error;
    int status = take_turn(try_open, arguments, &error);
    bool is_missing = status == SCALEBLOOM_EIO && error.system_errno == ENOENT;
    bool is_foreign = status == SCALEBLOOM_EFORMAT && !arguments->format;
    if (status && !is_missing && !is_foreign)
        die("%s", error.message);
    return !status;
}

scalebloom *claim_filter(const char *path, const struct arguments *arguments,
                         scalebloom *(*make)(const struct arguments *arguments))
{
    if (is_stream(path))
        die("%s: a filter that is to be changed must be a regular file", path);
    if (is_standard_output(path))
        die("%s: it is also the output", path);
    start(path);
    bool may_be_native = arguments->format <= SCALEBLOOM_FORMAT_NATIVE;
    while (!may_be_native || !open_native(arguments)) {
        take_lock(arguments);
        if (!has_contents(path)) {
            filter = make(arguments);
            store_save(filter, path, arguments->format);
            scalebloom_free(filter);
            filter = NULL;
        }
        filter = store_load(path, arguments);
        if (store_info(filter).format != SCALEBLOOM_FORMAT_NATIVE)
            break;
        /* There is a native filter there by now, so it can be opened for its journal. */
        release();
        filter = NULL;
        lock = NULL;
    }
    scalebloom_error error;
    if (scalebloom_check_growth(filter, &error) == SCALEBLOOM_EREADONLY)
        die("%s: %s", path, error.message);
    store_set_time(filter, path);
    return filter;
}

void claim_sync(void)
{
    scalebloom_error error;
    if (lock)
        store_save(filter, claimed_path, (int)store_info(filter).format);
    else if (scalebloom_sync(filter, &error))
        die("%s", error.message);
}

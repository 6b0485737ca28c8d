#include "store/store.h"

#include "common/ending.h"
#include "common/numbers.h"
#include "common/paths.h"
#include "common/report.h"
#include "input/layout.h"
#include "output/output.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

/* From here up, loading or saving takes long enough to be worth a word. */
enum {
    SLOW_BYTES = 256 << 20
};

scalebloom_options store_options(const struct arguments *arguments)
{
    scalebloom_options options = SCALEBLOOM_OPTIONS_INIT;
    options.max_bytes = arguments->settings.max_bytes;
    options.flags = SCALEBLOOM_WITHOUT_HASHER |
                    (arguments->settings.flags & (SCALEBLOOM_DISTINCT_KEYS | SCALEBLOOM_NO_VERIFY |
                                                  SCALEBLOOM_NO_OVERFILL | SCALEBLOOM_NO_RENEWAL));
    return options;
}

static int read_standard_input(void *context, void *buffer, size_t capacity, size_t *got)
{
    (void)context;
    *got = fread(buffer, 1, capacity, stdin);
    return ferror(stdin) ? errno : 0;
}

static scalebloom *load(const char *path, int format, const scalebloom_options *options)
{
    scalebloom *filter = NULL;
    scalebloom_error error;
    if (is_standard(path)) {
        if (scalebloom_read(&filter, format, read_standard_input, NULL, options, &error))
            die("(standard input): %s", error.message);
        if (getchar() != EOF)
            die("(standard input): too long: more follows the filter");
        return filter;
    }
    struct stat status;
    bool regular = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    /* Only native files can be mapped. Loading reads the others, or says what is wrong. */
    if ((options->flags & SCALEBLOOM_NO_VERIFY) && regular && format <= SCALEBLOOM_FORMAT_NATIVE &&
        scalebloom_map(&filter, path, options, NULL) == 0)
        return filter;
    if (regular && status.st_size >= SLOW_BYTES)
        progress_show("loading %s", path);
    if (scalebloom_load(&filter, path, format, options, &error))
        die("%s", error.message);
    progress_clear();
    return filter;
}

scalebloom *store_load(const char *path, const struct arguments *arguments)
{
    scalebloom_options options = store_options(arguments);
    /* A pipe may keep the library waiting for ever, so a stop signal cannot wait for that. */
    int deferrals = is_stream(path) ? ending_suspend_deferrals() : 0;
    scalebloom *filter = load(path, arguments->format, &options);
    while (deferrals--)
        ending_defer();
    return filter;
}

scalebloom *store_map(const char *path, const struct arguments *arguments)
{
    scalebloom_options options = store_options(arguments);
    scalebloom *filter = NULL;
    if (!is_stream(path) && arguments->format <= SCALEBLOOM_FORMAT_NATIVE &&
        scalebloom_map(&filter, path, &options, NULL) == 0)
        return filter;
    return store_load(path, arguments);
}

void store_save(const scalebloom *filter, const char *path, int format)
{
    scalebloom_error error;
    /* The other foreign formats ask for the type when they are used. */
    if (store_info(filter).key_type > SCALEBLOOM_KEYS_TEXT &&
        (format == SCALEBLOOM_FORMAT_DSTL || format == SCALEBLOOM_FORMAT_BLOOMJ ||
         format == SCALEBLOOM_FORMAT_DCSO))
        report_warning("%s: its format keeps no key type, so pass --key-type whenever it is used",
                       path);
    if (is_standard(path)) {
        if (format != SCALEBLOOM_FORMAT_JSON && isatty(STDOUT_FILENO))
            die("(standard output): a binary filter is not written to a terminal");
        if (scalebloom_write(filter, format, output_write, NULL, &error))
            die("(standard output): %s", error.message);
        return;
    }
    if (scalebloom_bits(filter) / 8 >= SLOW_BYTES)
        progress_show("saving %s", path);
    if (scalebloom_save(filter, path, format, &error))
        die("%s", error.message);
    progress_clear();
}

void store_set_time(scalebloom *filter, const char *path)
{
    scalebloom_error error;
    uint64_t now = (uint64_t)time(NULL);
    int status = scalebloom_follow_clock(filter, now, &error);
    if (status < 0)
        die("%s: %s", path, error.message);
    if (status)
        report_warning("%s: the clock has gone back to %s; its keys keep their ages", path,
                       time_text(now).text);
}

/* The feed has left no late record in the batch, so this always moves past `first`. */
size_t store_follow(scalebloom *filter, const char *path, const struct batch *batch, size_t first)
{
    store_set_time(filter, path);
    bool has_times = first < batch->count && batch->layout->arguments->time_key;
    return has_times ? first + scalebloom_follow_events(filter, batch->times + first,
                                                        batch->count - first)
                     : batch->count;
}

size_t store_add(scalebloom *filter, const char *path, struct batch *batch, size_t first,
                 int *status)
{
    size_t done = 0;
    for (*status = 0; !*status && first < batch->count; first += done)
        *status = scalebloom_add_digests(filter, batch->digests + first,
                                         store_follow(filter, path, batch, first) - first,
                                         batch->answers + first, &done);
    return first;
}

scalebloom_info store_info(const scalebloom *filter)
{
    scalebloom_info info = {.size = sizeof info};
    scalebloom_get_info(filter, &info);
    return info;
}

void store_refuse_add(const scalebloom *filter, const char *name, int status)
{
    scalebloom_error error;
    scalebloom_explain(filter, status, &error);
    die("%s: %s%s", name, error.message,
        store_info(filter).growing ? ""
                                   : "; make a larger one, or pass --overfill to create or add");
}

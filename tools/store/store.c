#include "store/store.h"

#include "common/ending.h"
#include "common/numbers.h"
#include "common/paths.h"
#include "common/report.h"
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
    static const scalebloom_hasher of_any_name = {.size = sizeof of_any_name};
    scalebloom_options options = SCALEBLOOM_OPTIONS_INIT;
    options.max_bytes = arguments->settings.max_bytes;
    options.hasher = &of_any_name;
    options.flags = (GIVEN(arguments, DISTINCT) ? SCALEBLOOM_DISTINCT_KEYS : 0U) |
                    (GIVEN(arguments, NO_VERIFY) ? SCALEBLOOM_NO_VERIFY : 0U);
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
    /* A window's time is yet to be set. */
    if (!is_stream(path) && arguments->format <= SCALEBLOOM_FORMAT_NATIVE &&
        scalebloom_map(&filter, path, &options, NULL) == 0 && !store_info(filter).window)
        return filter;
    scalebloom_free(filter);
    return store_load(path, arguments);
}

void store_save(const scalebloom *filter, const char *path, int format)
{
    scalebloom_error error;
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
    scalebloom_info info = store_info(filter);
    if (!info.window || !(info.flags & SCALEBLOOM_UNIX_TIME))
        return;
    uint64_t now = (uint64_t)time(NULL);
    /* Time never runs back, so such a filter would forget nothing until the clock had caught up. */
    if (info.time > now && info.time - now > info.window) {
        scalebloom_error error;
        report_warning("%s: the clock has gone back from %s to %s; its keys keep their ages", path,
                       time_text(info.time).text, time_text(now).text);
        if (scalebloom_set_window(filter, 0, now, &error))
            die("%s: %s", path, error.message);
    }
    scalebloom_set_time(filter, now);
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
    die("%s: the filter cannot grow: %s", name,
        scalebloom_check_growth(filter, &error) ? error.message : scalebloom_strerror(status));
}

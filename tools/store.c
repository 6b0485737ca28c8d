#include "store.h"

#include "lock.h"
#include "output.h"
#include "report.h"
#include "signals.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* From here up, loading or saving takes long enough to be worth a word. */
enum {
    SLOW_BYTES = 256 << 20
};

static bool is_standard(const char *path)
{
    return strcmp(path, "-") == 0;
}

scalebloom *store_create(const struct arguments *arguments, uint64_t default_keys,
                         double default_rate)
{
    scalebloom_options options = arguments->settings;
    if (!options.scheme && arguments->format == SCALEBLOOM_FORMAT_DSTL)
        options.scheme = SCALEBLOOM_SCHEME_DISTILLATE;
    if (!options.scheme && arguments->format == SCALEBLOOM_FORMAT_BLOOMJ)
        options.scheme = SCALEBLOOM_SCHEME_BLOOMJ;
    bool fixed = GIVEN(arguments, FIXED) || options.scheme == SCALEBLOOM_SCHEME_BLOOMJ;
    if (fixed && (GIVEN(arguments, GROWTH) || GIVEN(arguments, TIGHTENING)))
        die("a fixed filter has no --growth or --tightening");
    if (fixed && !GIVEN(arguments, KEYS) && !GIVEN(arguments, BITS))
        die("a %s filter needs -n, the number of keys that it is to hold",
            GIVEN(arguments, FIXED) ? "fixed" : "bloomj");

    scalebloom *filter = NULL;
    scalebloom_error error;
    uint64_t keys = GIVEN(arguments, KEYS) ? arguments->keys : default_keys;
    double rate = GIVEN(arguments, RATE) ? arguments->rate : default_rate;
    int status =
        GIVEN(arguments, BITS)
            ? scalebloom_create_sized(&filter, arguments->bits, arguments->hashes, &options, &error)
        : fixed ? scalebloom_create_fixed(&filter, keys, rate, &options, &error)
                : scalebloom_create(&filter, keys, rate, &options, &error);
    /* A format that cannot hold it is refused before any keys are read. */
    if (status || scalebloom_to_bytes(filter, arguments->format, NULL, 0, &(size_t){0}, &error))
        die("%s", error.message);
    return filter;
}

static int read_standard_input(void *context, void *buffer, size_t capacity, size_t *got)
{
    (void)context;
    *got = fread(buffer, 1, capacity, stdin);
    return ferror(stdin) ? errno : 0;
}

scalebloom *store_load(const char *path, int format, uint32_t flags)
{
    scalebloom_options options = SCALEBLOOM_OPTIONS_INIT;
    options.flags = flags;
    scalebloom *filter = NULL;
    scalebloom_error error;
    if (is_standard(path)) {
        if (scalebloom_read(&filter, format, read_standard_input, NULL, &options, &error))
            die("(standard input): %s", error.message);
        if (getchar() != EOF)
            die("(standard input): too long: more follows the filter");
        return filter;
    }
    struct stat status;
    bool regular = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    /* Only native files can be mapped. Loading reads the others, or says what is wrong. */
    if ((flags & SCALEBLOOM_NO_VERIFY) && regular && format <= SCALEBLOOM_FORMAT_NATIVE &&
        scalebloom_map(&filter, path, &options, NULL) == 0)
        return filter;
    if (regular && status.st_size >= SLOW_BYTES)
        progress_show("loading %s", path);
    if (scalebloom_load(&filter, path, format, &options, &error))
        die("%s", error.message);
    progress_clear();
    return filter;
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
    /* A pipe may wait for ever, and leaves no temporary file. */
    struct stat status;
    if (stat(path, &status) != 0 || S_ISREG(status.st_mode))
        signals_hold();
    if (scalebloom_save(filter, path, format, &error))
        die("%s", error.message);
    signals_resume();
    progress_clear();
}

static bool is_stream(const char *path)
{
    struct stat status;
    if (is_standard(path))
        return true;
    if (stat(path, &status) != 0)
        return false;
    if (S_ISDIR(status.st_mode))
        die("%s: %s", path, strerror(EISDIR));
    return !S_ISREG(status.st_mode);
}

bool store_claim(const char *path)
{
    if (!*path)
        die("the filter's name is empty");
    if (is_stream(path))
        return false;
    lock_acquire(path);
    /* Refused now, since a refusal at the save would come after all the work. */
    if (access(path, W_OK) == 0)
        return true;
    if (errno != ENOENT)
        die("%s: cannot write: %s", path, strerror(errno));
    return false;
}

bool store_claim_to_update(const char *path)
{
    if (is_stream(path))
        die("%s: a filter that is to be changed must be a regular file", path);
    return store_claim(path);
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

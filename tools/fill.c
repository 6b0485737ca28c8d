/* create and add: lines into a filter file. */
#include "commands.h"
#include "lines.h"
#include "report.h"
#include "store.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static const double default_rate = 0.01;
enum {
    DEFAULT_KEYS = 100000
};

static void add_files(scalebloom *filter, const char *name, char *const *paths, bool raw)
{
    static struct batch batch;
    for (; *paths; paths++) {
        struct lines lines = lines_open(*paths, raw, true);
        while (lines_next(&lines, &batch)) {
            int status = scalebloom_add_many(filter, batch.keys, batch.count, NULL, NULL);
            if (status)
                store_refuse_add(filter, name, status);
        }
        lines_close(&lines);
    }
}

static int save_and_free(scalebloom *filter, const char *path, int format)
{
    store_save(filter, path, format);
    scalebloom_info info = store_info(filter);
    if (!info.growing && scalebloom_epsilon(filter) > 0 &&
        scalebloom_count(filter) > info.n * info.shards)
        report_warning("%s: it is fixed and holds more than its %" PRIu64
                       " keys, so its rate is %.3g",
                       path, info.n * info.shards, scalebloom_rate(filter));
    scalebloom_free(filter);
    return EXIT_SUCCESS;
}

int run_create(const struct arguments *arguments)
{
    refuse_together(arguments, OPTION(BITS) | OPTION(HASHES),
                    OPTION(KEYS) | OPTION(RATE) | OPTION(FIXED) | OPTION(GROWTH) |
                        OPTION(TIGHTENING) | OPTION(SHARDS));
    if (GIVEN(arguments, BITS) != GIVEN(arguments, HASHES))
        die("--bits and --hashes go together");
    const char *path = arguments->operands[0];
    char *const *paths = arguments->operands + 1;
    if (*paths || !isatty(STDIN_FILENO))
        paths = lines_inputs(paths);
    if (store_claim(path) && !GIVEN(arguments, FORCE))
        die("%s: it exists; name a new FILTER first, add to a filter with 'scalebloom add', or "
            "replace it with --force",
            path);
    scalebloom *filter = store_create(arguments, DEFAULT_KEYS, default_rate);
    add_files(filter, path, paths, GIVEN(arguments, ZERO));
    return save_and_free(filter, path, arguments->format);
}

int run_add(const struct arguments *arguments)
{
    const char *path = arguments->operands[0];
    char *const *paths = lines_inputs(arguments->operands + 1);
    if (!store_claim_to_update(path))
        die("%s: no such filter; make one with 'scalebloom create'", path);
    scalebloom *filter = store_load(path, arguments->format, 0);
    add_files(filter, path, paths, GIVEN(arguments, ZERO));
    return save_and_free(filter, path, (int)store_info(filter).format);
}

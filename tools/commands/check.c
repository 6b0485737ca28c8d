/* check: the records that a filter holds, with grep's output and statuses. */
#include "commands/commands.h"
#include "common/paths.h"
#include "common/report.h"
#include "input/feed.h"
#include "output/output.h"
#include "store/store.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static bool prints_names(const struct arguments *arguments, char *const *paths)
{
    /* A name in front of a row would shift its columns. */
    bool has_columns =
        arguments->given & (OPTION(KEY) | OPTION(CSV) | OPTION(HEADER) | OPTION(JSON_KEY));
    bool by_default = paths[0] && paths[1] && (!has_columns || GIVEN(arguments, COUNT));
    return GIVEN(arguments, WITH_NAME) || (by_default && !GIVEN(arguments, NO_NAME));
}

static void refuse_shared_input(const char *filter_path, char *const *paths)
{
    bool reads_standard = !*paths;
    for (; *paths; paths++)
        reads_standard |= is_standard(*paths);
    if (reads_standard && is_standard(filter_path))
        die("standard input cannot be both the filter and the lines");
}

int run_check(const struct arguments *arguments)
{
    refuse_together(arguments, OPTION(WITH_NAME), OPTION(NO_NAME));
    const char *path = arguments->operands[0];
    char *const *paths = arguments->operands + 1;
    bool quiet = GIVEN(arguments, QUIET), counting = GIVEN(arguments, COUNT),
         wanted = !GIVEN(arguments, INVERT), named = prints_names(arguments, paths), any = false;
    feed_prepare(arguments, paths,
                 FEED_LISTS | FEED_LOOKS_UP | (quiet || counting ? 0U : FEED_PRINTS));
    refuse_shared_input(path, paths);
    scalebloom *filter = store_load(path, arguments);
    store_set_time(filter, path);
    feed_start(filter, 0, path);
    const bool has_window = store_info(filter).window;

    uint64_t selected = 0; /* in this file */
    for (struct batch *batch = NULL; !(quiet && any) && (batch = feed_next());) {
        for (size_t first = 0, end = 0; has_window && first < batch->count; first = end) {
            end = store_follow(filter, path, batch, first);
            batch->hits += scalebloom_has_digests(filter, batch->digests + first, end - first,
                                                  batch->answers + first);
        }
        selected += wanted ? batch->hits : batch->count - batch->hits + batch->keyless_count;
        any |= selected > 0;
        char name[PATH_MAX];
        (void)snprintf(name, sizeof name, "%s", named ? batch->name : "");
        make_harmless(name);
        if (!quiet && !counting) {
            output_heading(batch, named ? name : NULL);
            output_records(batch, 0, batch->count, (struct selection){wanted, !wanted},
                           named ? name : NULL);
        }
        if (!quiet && counting && batch->ends_file) {
            progress_clear();
            printf("%s%s%" PRIu64 "\n", name, named ? ":" : "", selected);
            selected = 0;
        }
    }
    feed_stop();
    scalebloom_free(filter);
    return any ? EXIT_SUCCESS : EXIT_NO_MATCH;
}

/* check: the lines that a filter holds, with grep's output and statuses. */
#include "commands.h"
#include "output.h"
#include "report.h"
#include "store.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Returns how many lines were selected. */
static uint64_t check_file(const scalebloom *filter, const struct arguments *arguments,
                           const char *path, bool named)
{
    static struct batch batch;
    bool found[BATCH];
    bool quiet = GIVEN(arguments, QUIET), counting = GIVEN(arguments, COUNT),
         wanted = !GIVEN(arguments, INVERT);
    struct lines lines = lines_open(path, GIVEN(arguments, ZERO), true);
    uint64_t selected = 0;
    while (!(quiet && selected) && lines_next(&lines, &batch)) {
        size_t hits = scalebloom_has_many(filter, batch.keys, batch.count, found);
        selected += wanted ? hits : batch.count - hits;
        if (!quiet && !counting)
            output_lines(&batch, batch.count, found, wanted, named ? lines.name : NULL);
        output_check();
    }
    progress_clear();
    if (counting && !quiet)
        printf("%s%s%" PRIu64 "\n", named ? lines.name : "", named ? ":" : "", selected);
    lines_close(&lines);
    return selected;
}

int run_check(const struct arguments *arguments)
{
    refuse_together(arguments, OPTION(WITH_NAME), OPTION(NO_NAME));
    const char *filter_path = arguments->operands[0];
    char *const *paths = lines_inputs(arguments->operands + 1);
    for (char *const *path = paths; *path; path++)
        if (strcmp(*path, "-") == 0 && strcmp(filter_path, "-") == 0)
            die("standard input cannot be both the filter and the lines");
    scalebloom *filter = store_load(filter_path, arguments->format,
                                    GIVEN(arguments, NO_VERIFY) ? SCALEBLOOM_NO_VERIFY : 0);
    bool named = GIVEN(arguments, WITH_NAME) || (paths[1] && !GIVEN(arguments, NO_NAME));
    bool any = false;
    for (; *paths && !(any && GIVEN(arguments, QUIET)); paths++)
        any |= check_file(filter, arguments, *paths, named) > 0;
    scalebloom_free(filter);
    return any ? EXIT_SUCCESS : EXIT_NO_MATCH;
}

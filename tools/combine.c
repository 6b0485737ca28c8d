/* union and convert: filter files into another filter file. Neither hashes a key, so both take
 * filters that were made with a program's own hasher. */
#include "commands.h"
#include "report.h"
#include "store.h"

#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Takes OUT's turn, and gives the format of the filter that is there, or 0. Anything else that is
 * there is someone's data under a mistaken name. */
static int claim_output(const char *path, bool force)
{
    struct stat status;
    if (!store_claim(path) || (stat(path, &status) == 0 && status.st_size == 0))
        return 0;
    scalebloom_options options = SCALEBLOOM_OPTIONS_INIT;
    options.flags = SCALEBLOOM_WITHOUT_HASHER | SCALEBLOOM_NO_VERIFY;
    scalebloom *filter = NULL;
    scalebloom_error error;
    if (scalebloom_map(&filter, path, &options, NULL) &&
        scalebloom_load(&filter, path, SCALEBLOOM_FORMAT_AUTO, &options, &error) &&
        scalebloom_load(&filter, path, SCALEBLOOM_FORMAT_BLOOMJ, &options, NULL) && !force)
        die("%s; replace it with --force", error.message);
    int format = filter ? (int)store_info(filter).format : 0;
    scalebloom_free(filter);
    return format;
}

/* The library names the rate that one merge needs. This finds one for all that are still to come,
 * from `next` on, by making them with no limit. */
static _Noreturn void refuse_rate(scalebloom *result, scalebloom *next, char *const *path,
                                  int format)
{
    double enough = 0;
    scalebloom_error error;
    /* Merging it into itself lifts its own limit, which would otherwise lower the first figure. */
    if (scalebloom_merge(result, result, 1, &error))
        die("%s", error.message);
    for (;;) {
        enough = fmax(enough, scalebloom_union_rate(result, next));
        if (scalebloom_merge(result, next, 1, &error))
            die("%s: %s", *path, error.message);
        scalebloom_free(next);
        if (!*++path)
            break;
        next = store_load(*path, format, SCALEBLOOM_WITHOUT_HASHER);
    }
    /* A hundredth more, so that the figure still passes once it is rounded. */
    die("the union would pass its rate; allow --max-rate %.3g, or make the parts with create "
        "--shards",
        fmin(enough * 1.01, 1));
}

int run_union(const struct arguments *arguments)
{
    refuse_together(arguments, OPTION(MAX_RATE), OPTION(OVERLAY));
    if (!arguments->output)
        die("union needs -o OUT");
    int existing = claim_output(arguments->output, GIVEN(arguments, FORCE));
    scalebloom *result =
        store_load(arguments->operands[0], arguments->format, SCALEBLOOM_WITHOUT_HASHER);
    for (char *const *path = arguments->operands + 1; *path; path++) {
        if (progress_due())
            progress_show("uniting %s", *path);
        scalebloom *next = store_load(*path, arguments->format, SCALEBLOOM_WITHOUT_HASHER);
        scalebloom_error error;
        int status = GIVEN(arguments, OVERLAY)
                         ? scalebloom_overlay(result, next, &error)
                         : scalebloom_merge(result, next, arguments->max_rate, &error);
        if (status == SCALEBLOOM_ERATE)
            refuse_rate(result, next, path, arguments->format);
        scalebloom_free(next);
        if (status)
            die("%s: %s", *path, error.message);
    }
    int format = arguments->to ? arguments->to
                 : existing    ? existing
                               : (int)store_info(result).format;
    store_save(result, arguments->output, format);
    scalebloom_free(result);
    return EXIT_SUCCESS;
}

int run_convert(const struct arguments *arguments)
{
    if (!arguments->to)
        die("convert needs --to FORMAT");
    claim_output(arguments->operands[1], GIVEN(arguments, FORCE));
    scalebloom *filter =
        store_load(arguments->operands[0], arguments->format, SCALEBLOOM_WITHOUT_HASHER);
    store_save(filter, arguments->operands[1], arguments->to);
    scalebloom_free(filter);
    return EXIT_SUCCESS;
}

/* union and convert: filter files into another filter file. Neither hashes a key, so both take
 * filters that were made with a program's own hasher. */
#include "commands.h"
#include "report.h"
#include "store.h"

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
        scalebloom_free(next);
        if (status)
            die("%s: %s%s", *path, error.message,
                status == SCALEBLOOM_ERATE ? " (--max-rate, create --shards)" : "");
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

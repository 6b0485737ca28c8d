/* union, intersect and convert: filter files into another filter file. None hashes a key, so all
 * take filters that were made with a program's own hasher. */
#include "commands/commands.h"
#include "common/ending.h"
#include "common/paths.h"
#include "common/report.h"
#include "store/claim.h"
#include "store/privacy.h"
#include "store/store.h"

#include <math.h>
#include <stdlib.h>

/* The format of the filter in a file, or 0. */
static int format_in(const char *path, const struct arguments *arguments)
{
    scalebloom_options options = store_options(arguments);
    options.flags |= SCALEBLOOM_NO_VERIFY;
    scalebloom *filter = NULL;
    if (scalebloom_map(&filter, path, &options, NULL) &&
        scalebloom_load(&filter, path, SCALEBLOOM_FORMAT_AUTO, &options, NULL) &&
        scalebloom_load(&filter, path, SCALEBLOOM_FORMAT_BLOOMJ, &options, NULL))
        return 0;
    int format = (int)store_info(filter).format;
    scalebloom_free(filter);
    return format;
}

static void take_output(const char *path, char *const *inputs, const struct arguments *arguments)
{
    if (!path)
        die("the result needs -o OUT");
    if (claim_output(path, arguments) && !is_among(path, inputs) && !GIVEN(arguments, FORCE))
        die("%s: it exists and is not an input, so what it holds would be lost; replace it with "
            "--force",
            path);
}

static int save_output(scalebloom *result, const char *path, char *const *inputs,
                       const struct arguments *arguments)
{
    ending_check();
    int format = arguments->to;
    if (!format && !is_stream(path) && has_contents(path))
        format = format_in(path, arguments);
    if (!is_stream(path))
        privacy_prepare_output(path, inputs);
    store_save(result, path, format ? format : (int)store_info(result).format);
    scalebloom_free(result);
    return EXIT_SUCCESS;
}

static scalebloom *load_input(const char *path, const struct arguments *arguments)
{
    ending_check();
    if (progress_due())
        progress_show("reading %s", path);
    scalebloom *filter = store_load(path, arguments);
    store_set_time(filter, path);
    return filter;
}

/* The library names the rate that one merge needs. This finds one for all that are still to come,
 * from `next` on, by making them with no limit. */
static _Noreturn void refuse_rate(scalebloom *result, scalebloom *next, char *const *path,
                                  const struct arguments *arguments)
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
        next = load_input(*path, arguments);
    }
    /* A hundredth more, so that the figure still passes once it is rounded. */
    die("the union would pass its rate; allow --max-rate %.3g, or make the parts with create "
        "--shards",
        fmin(enough * 1.01, 1));
}

int run_union(const struct arguments *arguments)
{
    refuse_together(arguments, OPTION(MAX_RATE), OPTION(OVERLAY));
    char *const *inputs = arguments->operands;
    take_output(arguments->output, inputs, arguments);
    scalebloom *result = load_input(inputs[0], arguments);
    for (char *const *path = inputs + 1; *path; path++) {
        scalebloom *next = load_input(*path, arguments);
        scalebloom_error error;
        int status = GIVEN(arguments, OVERLAY)
                         ? scalebloom_overlay(result, next, &error)
                         : scalebloom_merge(result, next, arguments->max_rate, &error);
        if (status == SCALEBLOOM_ERATE)
            refuse_rate(result, next, path, arguments);
        scalebloom_free(next);
        if (status)
            die("%s: %s", *path, error.message);
    }
    double rate = GIVEN(arguments, OVERLAY) ? scalebloom_rate(result) : 0;
    int status = save_output(result, arguments->output, inputs, arguments);
    if (GIVEN(arguments, OVERLAY))
        report_warning("%s: the overlay's false-positive rate is %.3g", arguments->output, rate);
    return status;
}

int run_intersect(const struct arguments *arguments)
{
    char *const *inputs = arguments->operands;
    take_output(arguments->output, inputs, arguments);
    scalebloom *result = load_input(inputs[0], arguments);
    for (char *const *path = inputs + 1; *path; path++) {
        scalebloom *last = result, *next = load_input(*path, arguments);
        scalebloom_error error;
        int status = scalebloom_intersect(&result, last, next, &error);
        scalebloom_free(last);
        scalebloom_free(next);
        if (status)
            die("%s: %s", *path, error.message);
    }
    return save_output(result, arguments->output, inputs, arguments);
}

int run_convert(const struct arguments *arguments)
{
    if (!arguments->to)
        die("convert needs --to FORMAT");
    char *const inputs[] = {arguments->operands[0], NULL};
    const char *path = arguments->operands[1];
    take_output(path, inputs, arguments);
    return save_output(store_load(inputs[0], arguments), path, inputs, arguments);
}

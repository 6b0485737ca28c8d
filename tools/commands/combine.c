/* union, intersect, seal and convert: filter files into another filter file. None hashes a key, so
 * all take filters that were made with a program's own hasher. */
#include "commands/commands.h"
#include "common/buffer.h"
#include "common/ending.h"
#include "common/paths.h"
#include "common/report.h"
#include "store/claim.h"
#include "store/making.h"
#include "store/privacy.h"
#include "store/store.h"

#include <stdlib.h>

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
        format = scalebloom_file_format(path, NULL);
    if (!is_stream(path))
        privacy_prepare_output(path, inputs);
    store_save(result, path, format > 0 ? format : (int)store_info(result).format);
    scalebloom_free(result);
    return EXIT_SUCCESS;
}

/* The result takes any input's key type, and so would not find numbers that another holds as text.
 */
static void check_key_type(const scalebloom *filter, const char *path)
{
    static const char *untyped, *typed;
    const bool has_warned = untyped && typed;
    uint64_t type = store_info(filter).key_type;
    untyped = !type && scalebloom_count(filter) ? path : untyped;
    typed = type > SCALEBLOOM_KEYS_TEXT ? path : typed;
    if (untyped && typed && !has_warned)
        report_warning("%s has no key type, and is taken to hold integers as %s does; keys that it "
                       "holds as text will not be found",
                       untyped, typed);
}

static scalebloom *load_input(const char *path, const struct arguments *arguments)
{
    ending_check();
    if (progress_due())
        progress_show("reading %s", path);
    scalebloom *filter = store_map(path, arguments);
    store_set_time(filter, path);
    check_key_type(filter, path);
    return filter;
}

/* The library does not say which of many filters did not fit the first. */
static _Noreturn void refuse_union(const scalebloom *const *filters, const scalebloom_error *error,
                                   const struct arguments *arguments)
{
    if (error->code == SCALEBLOOM_ERATE)
        die("%s (--max-rate, or create --shards)", error->message);
    for (size_t i = 1; arguments->operands[i] && error->code != SCALEBLOOM_ENOMEM; i++) {
        scalebloom *both = NULL;
        scalebloom_error own;
        if (scalebloom_union(&both, filters[0], filters[i], 1, &own))
            die("%s: %s", arguments->operands[i], own.message);
        scalebloom_free(both);
    }
    die("%s", error->message);
}

static scalebloom *unite(const struct arguments *arguments)
{
    size_t count = 0;
    while (arguments->operands[count])
        count++;
    scalebloom **filters = resize_array(NULL, count, sizeof(scalebloom *)), *result = NULL;
    for (size_t i = 0; i < count; i++)
        filters[i] = load_input(arguments->operands[i], arguments);
    const scalebloom *const *inputs = (const scalebloom *const *)filters;
    scalebloom_error error;
    if (scalebloom_union_many(&result, inputs, count, arguments->max_rate, &error))
        refuse_union(inputs, &error, arguments);
    while (count--)
        scalebloom_free(filters[count]);
    free(filters);
    return result;
}

static scalebloom *overlay(const struct arguments *arguments)
{
    scalebloom *result = store_load(arguments->operands[0], arguments);
    check_key_type(result, arguments->operands[0]);
    for (char *const *path = arguments->operands + 1; *path; path++) {
        scalebloom *next = load_input(*path, arguments);
        scalebloom_error error;
        if (scalebloom_overlay(result, next, &error))
            die("%s: %s", *path, error.message);
        scalebloom_free(next);
    }
    return result;
}

int run_union(const struct arguments *arguments)
{
    refuse_together(arguments, OPTION(MAX_RATE), OPTION(OVERLAY));
    char *const *inputs = arguments->operands;
    take_output(arguments->output, inputs, arguments);
    scalebloom *result = (GIVEN(arguments, OVERLAY) ? overlay : unite)(arguments);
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

int run_seal(const struct arguments *arguments)
{
    char *const inputs[] = {arguments->operands[0], NULL};
    const char *path = arguments->operands[1];
    take_output(path, inputs, arguments);
    return save_output(making_sealed(load_input(inputs[0], arguments), inputs[0], arguments->rate),
                       path, inputs, arguments);
}

static void change_window(scalebloom *filter, const char *path, uint64_t seconds)
{
    scalebloom_error error;
    if (!store_info(filter).window)
        die("%s: it has no window in seconds, and cannot be given one", path);
    store_set_time(filter, path);
    if (scalebloom_set_window(filter, seconds, store_info(filter).time, &error))
        die("%s: %s", path, error.message);
}

int run_convert(const struct arguments *arguments)
{
    if (!arguments->to && !GIVEN(arguments, WINDOW))
        die("convert needs --to FORMAT or --window DURATION");
    char *const inputs[] = {arguments->operands[0], NULL};
    const char *path = arguments->operands[1];
    take_output(path, inputs, arguments);
    scalebloom *filter = store_load(inputs[0], arguments);
    if (GIVEN(arguments, WINDOW))
        change_window(filter, inputs[0], arguments->settings.window);
    return save_output(filter, path, inputs, arguments);
}

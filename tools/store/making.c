#include "store/making.h"

#include "common/report.h"

#include <math.h>

/* A sealed filter is within a quarter of a bit a key of its smallest if the table's rate was this
 * much tighter. No table goes below the other figure. */
static const double sealing_headroom = 256, tightest_table = 1e-16;

uint32_t making_scheme(const struct arguments *arguments)
{
    if (arguments->settings.scheme)
        return arguments->settings.scheme;
    scalebloom_scheme_info info = {.size = sizeof info};
    for (int scheme = 1; arguments->format && scalebloom_scheme_name(scheme); scheme++)
        if (scalebloom_get_scheme_info(scheme, &info) == 0 && (int)info.format == arguments->format)
            return (uint32_t)scheme;
    return 0;
}

scalebloom_scheme_info making_scheme_info(const struct arguments *arguments)
{
    /* A scheme that the build lacks is refused when the filter is made. */
    scalebloom_scheme_info info = {.size = sizeof info, .grows = 1};
    uint32_t scheme = making_scheme(arguments);
    scalebloom_get_scheme_info(scheme ? (int)scheme : SCALEBLOOM_SCHEME_BLOCKED, &info);
    return info;
}

static bool is_fixed(const struct arguments *arguments)
{
    return GIVEN(arguments, FIXED) || !making_scheme_info(arguments).grows;
}

bool making_lacks_size(const struct arguments *arguments)
{
    return is_fixed(arguments) && !GIVEN(arguments, KEYS) && !GIVEN(arguments, BITS);
}

scalebloom *making_filter(const struct arguments *arguments, uint64_t keys, double rate)
{
    if (is_fixed(arguments) && (GIVEN(arguments, GROWTH) || GIVEN(arguments, TIGHTENING)))
        die("a fixed filter has no --growth or --tightening");
    if (arguments->time_key && !GIVEN(arguments, WINDOW))
        die("--time-key needs --window");
    scalebloom_options options = arguments->settings;
    options.scheme = making_scheme(arguments);
    keys = GIVEN(arguments, KEYS) ? arguments->keys : keys;
    rate = GIVEN(arguments, RATE) ? arguments->rate : rate;

    if (options.scheme == SCALEBLOOM_SCHEME_SEALED)
        die("a sealed filter is made by 'scalebloom create --sealed' or 'scalebloom seal'");
    if (GIVEN(arguments, SEALED)) {
        options.scheme = SCALEBLOOM_SCHEME_TABLE;
        rate = fmin(rate, fmax(rate / sealing_headroom, tightest_table));
    }
    scalebloom *filter = NULL;
    scalebloom_error error;
    int status =
        GIVEN(arguments, BITS)
            ? scalebloom_create_sized(&filter, arguments->bits, arguments->hashes, &options, &error)
        : is_fixed(arguments) ? scalebloom_create_fixed(&filter, keys, rate, &options, &error)
                              : scalebloom_create(&filter, keys, rate, &options, &error);
    /* A format that cannot hold it is refused before any keys are read. */
    if (status || scalebloom_to_bytes(filter, arguments->format, NULL, 0, &(size_t){0}, &error))
        die("%s", error.message);
    return filter;
}

scalebloom *making_sealed(scalebloom *table, const char *path, double rate)
{
    scalebloom *sealed = NULL;
    scalebloom_error error;
    if (scalebloom_seal(&sealed, table, rate, &error))
        die("%s: %s", path, error.message);
    scalebloom_free(table);
    return sealed;
}

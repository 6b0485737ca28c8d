#include "store/making.h"

#include "common/report.h"
#include "input/folding.h"

uint32_t making_scheme(const struct arguments *arguments)
{
    if (arguments->settings.scheme)
        return arguments->settings.scheme;
    if (arguments->format == SCALEBLOOM_FORMAT_DSTL)
        return SCALEBLOOM_SCHEME_DISTILLATE;
    return arguments->format == SCALEBLOOM_FORMAT_BLOOMJ ? SCALEBLOOM_SCHEME_BLOOMJ : 0;
}

static bool is_fixed(const struct arguments *arguments)
{
    return GIVEN(arguments, FIXED) || making_scheme(arguments) == SCALEBLOOM_SCHEME_BLOOMJ;
}

bool making_lacks_size(const struct arguments *arguments)
{
    return is_fixed(arguments) && !GIVEN(arguments, KEYS) && !GIVEN(arguments, BITS);
}

scalebloom *making_filter(const struct arguments *arguments, uint64_t keys, double rate)
{
    if (is_fixed(arguments) && (GIVEN(arguments, GROWTH) || GIVEN(arguments, TIGHTENING)))
        die("a fixed filter has no --growth or --tightening");
    scalebloom_options options = arguments->settings;
    options.scheme = making_scheme(arguments);
    options.hasher = folding_hasher(folding_asked(arguments));
    options.flags = (GIVEN(arguments, REMOVABLE) ? SCALEBLOOM_REMOVABLE : 0U) |
                    (GIVEN(arguments, WINDOW) ? SCALEBLOOM_UNIX_TIME : 0U);
    keys = GIVEN(arguments, KEYS) ? arguments->keys : keys;
    rate = GIVEN(arguments, RATE) ? arguments->rate : rate;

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

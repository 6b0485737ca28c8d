/* Whether a filter has the settings that were asked for. */
#include "api/request.h"
#include "base/error.h"
#include "core/folding.h"
#include "format/schemes.h"

#include <inttypes.h>
#include <math.h>

static int match_flags(const scalebloom *filter, uint32_t flags, scalebloom_error *error)
{
    uint32_t lacking = flags & ~(filter->settings.flags | sbf_folding_named(filter->hash.name));
    const char *what = lacking & SCALEBLOOM_IGNORE_CASE ? "to ignore case"
                       : lacking & SCALEBLOOM_TRIM      ? "to trim keys"
                       : lacking & SCALEBLOOM_REMOVABLE ? "removable"
                       : lacking & SCALEBLOOM_UNIX_TIME ? "with a window that follows the clock"
                                                        : NULL;
    return what ? SBF_FAIL(error, SCALEBLOOM_EMISMATCH, "it was not made %s", what) : 0;
}

static int match_numbers(const scalebloom *filter, uint64_t n, double epsilon,
                         const scalebloom_options *given, scalebloom_error *error)
{
    const struct sbf_settings *stored = &filter->settings;
    epsilon = sbf_whole_epsilon(epsilon, stored->tightening, given->flags);
    /* A filter does not keep the epsilon that it had before a union raised it. */
    if (epsilon < stored->epsilon && filter->was_united)
        epsilon = 0;
    const struct {
        const char *name;
        uint64_t stored, asked;
    } wholes[] = {{"n", stored->n, n},
                  {"seed", filter->hash.seed, given->seed},
                  {"number of shards", stored->shards, given->shards},
                  {"window", stored->window, given->window}};
    const struct {
        const char *name;
        double stored, asked;
    } reals[] = {{"rate", stored->epsilon, epsilon},
                 {"growth", stored->growth, given->growth},
                 {"tightening", stored->tightening, given->tightening}};
    for (size_t i = 0; i < SBF_LENGTH(wholes); i++)
        if (wholes[i].asked && wholes[i].asked != wholes[i].stored)
            return SBF_FAIL(error, SCALEBLOOM_EMISMATCH,
                            "its %s is %" PRIu64 ", not the %" PRIu64 " that was asked for",
                            wholes[i].name, wholes[i].stored, wholes[i].asked);
    /* As close as the figure in the message is, so that it passes when it is typed back in. */
    for (size_t i = 0; i < SBF_LENGTH(reals); i++)
        if (reals[i].asked != 0 &&
            !(fabs(reals[i].asked - reals[i].stored) <= reals[i].stored * 1e-14))
            return SBF_FAIL(error, SCALEBLOOM_EMISMATCH,
                            "its %s is %.15g, not the %.15g that was asked for", reals[i].name,
                            reals[i].stored, reals[i].asked);
    return 0;
}

int sbf_match_request(const scalebloom *filter, uint64_t n, double epsilon,
                      const struct sbf_options *options, scalebloom_error *error)
{
    const scalebloom_options *given = &options->given;
    const struct sbf_scheme *scheme = filter->settings.scheme;
    int status = given->scheme ? sbf_scheme_find(&scheme, given->scheme, error) : 0;
    if (!status && scheme != filter->settings.scheme)
        return SBF_FAIL(error, SCALEBLOOM_EMISMATCH,
                        "its scheme is %s, not the %s that was asked for",
                        filter->settings.scheme->name, scheme->name);
    if (!status)
        status = match_flags(filter, given->flags, error);
    if (!status)
        status = sbf_check_folding(scheme, filter->hash.name, options, error);
    if (!status)
        status = sbf_match_key_type(&(uint8_t){filter->settings.key_type}, given->key_type, error);
    return status ? status : match_numbers(filter, n, epsilon, given, error);
}

int scalebloom_match(const scalebloom *filter, uint64_t n, double epsilon,
                     const scalebloom_options *options, scalebloom_error *error)
{
    struct sbf_options ours;
    int status =
        filter ? sbf_options_read(&ours, options, error) : SBF_FAIL_NULL(error, "the filter");
    return status ? status : sbf_match_request(filter, n, epsilon, &ours, error);
}

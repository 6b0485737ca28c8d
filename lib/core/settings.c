#include "core/settings.h"

#include "base/error.h"

#include <inttypes.h>
#include <math.h>

int sbf_check_fraction(const char *name, double value, scalebloom_error *error)
{
    if (value > 0 && value < 1)
        return 0;
    return SBF_FAIL(error, SCALEBLOOM_EINVAL, "%s is %.15g; it must lie between 0 and 1", name,
                    value);
}

int sbf_settings_check(const struct sbf_settings *settings, scalebloom_error *error)
{
    if (settings->n == 0)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "n is 0; it must be at least 1");
    if (settings->shards == 0)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "shards is 0; it must be at least 1");
    /* A stored epsilon may pass 1, by way of SCALEBLOOM_FIRST_STAGE_RATE or a union. */
    if (!isfinite(settings->epsilon) || signbit(settings->epsilon) ||
        (settings->growing && settings->epsilon == 0))
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "epsilon is %.15g, which is no rate",
                        settings->epsilon);
    return 0;
}

int sbf_settings_match_kind(const struct sbf_settings *a, const struct sbf_settings *b,
                            scalebloom_error *error)
{
    if (a->scheme != b->scheme)
        return SBF_FAIL(error, SCALEBLOOM_EMISMATCH, "the schemes differ: %s and %s",
                        a->scheme->name, b->scheme->name);
    if (a->growing != b->growing)
        return SBF_FAIL(error, SCALEBLOOM_EMISMATCH, "one filter grows and the other is fixed");
    return 0;
}

int sbf_settings_match(const struct sbf_settings *a, const struct sbf_settings *b,
                       scalebloom_error *error)
{
    int status = sbf_settings_match_kind(a, b, error);
    const struct {
        const char *name;
        uint64_t a, b;
    } wholes[] = {
        {"n", a->n, b->n},
        {"shards", a->shards, b->shards},
        {"the window", a->window, b->window},
        {"SCALEBLOOM_REMOVABLE", !!(a->flags & SCALEBLOOM_REMOVABLE),
         !!(b->flags & SCALEBLOOM_REMOVABLE)},
        {"SCALEBLOOM_UNIX_TIME", !!(a->flags & SCALEBLOOM_UNIX_TIME),
         !!(b->flags & SCALEBLOOM_UNIX_TIME)},
    };
    const struct {
        const char *name;
        double a, b;
    } reals[] = {
        {"epsilon", a->epsilon, b->epsilon},
        {"growth", a->growth, b->growth},
        {"tightening", a->tightening, b->tightening},
    };
    for (size_t i = 0; !status && i < SBF_LENGTH(wholes); i++)
        if (wholes[i].a != wholes[i].b)
            return SBF_FAIL(error, SCALEBLOOM_EMISMATCH, "%s differs: %" PRIu64 " and %" PRIu64,
                            wholes[i].name, wholes[i].a, wholes[i].b);
    for (size_t i = 0; !status && i < SBF_LENGTH(reals); i++)
        if (reals[i].a != reals[i].b)
            return SBF_FAIL(error, SCALEBLOOM_EMISMATCH, "%s differs: %.15g and %.15g",
                            reals[i].name, reals[i].a, reals[i].b);
    return status;
}

int sbf_match_key_type(uint8_t *type, uint64_t other, scalebloom_error *error)
{
    static const char *const names[] = {NULL, "text", "int32", "int64"};
    if (*type && other && *type != other)
        return SBF_FAIL(error, SCALEBLOOM_EMISMATCH, "the key types differ: %s and %s",
                        names[*type], names[other]);
    *type |= (uint8_t)other;
    return 0;
}

int sbf_settings_match_forgetting(const struct sbf_settings *a, const struct sbf_settings *b,
                                  scalebloom_error *error)
{
    if ((a->flags ^ b->flags) & SCALEBLOOM_REMOVABLE)
        return SBF_FAIL(error, SCALEBLOOM_EMISMATCH,
                        "one filter is removable and the other is not");
    if (a->window != b->window)
        return SBF_FAIL(error, SCALEBLOOM_EMISMATCH, "the windows differ: %" PRIu64 " and %" PRIu64,
                        a->window, b->window);
    if (a->flags != b->flags)
        return SBF_FAIL(error, SCALEBLOOM_EMISMATCH,
                        "one filter's time is in Unix seconds and the other's is not");
    return 0;
}

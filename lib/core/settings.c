#include "core/settings.h"

#include "base/error.h"

#include <math.h>

int sbf_check_fraction(const char *name, double value, scalebloom_error *error)
{
    if (value > 0 && value < 1)
        return 0;
    return SBF_FAIL(error, SCALEBLOOM_EINVAL, "%s is %.15g; it must lie between 0 and 1", name,
                    value);
}

int sbf_settings_check(const struct sbf_settings *settings, bool growing, scalebloom_error *error)
{
    if (settings->n == 0)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "n is 0; it must be at least 1");
    if (settings->shards == 0)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "shards is 0; it must be at least 1");
    if (growing && settings->scheme->fixed_only)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "scheme %s has only fixed filters",
                        settings->scheme->name);
    if (growing && !(settings->growth > 1 && isfinite(settings->growth)))
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "growth is %.15g; it must be finite and above 1",
                        settings->growth);
    int status = growing ? sbf_check_fraction("tightening", settings->tightening, error) : 0;
    /* A stored epsilon may pass 1, by way of the first-stage flag or a union. */
    if (!status && (!isfinite(settings->epsilon) || signbit(settings->epsilon) ||
                    (growing && settings->epsilon == 0)))
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "epsilon is %.15g, which is no rate",
                        settings->epsilon);
    return status;
}

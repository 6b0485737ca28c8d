#include "core/kind.h"

#include "base/error.h"

#include <math.h>

int sbf_kind_require(const struct sbf_kind *kind, bool has_it, const char *doing,
                     scalebloom_error *error)
{
    return has_it ? 0
                  : SBF_FAIL(error, SCALEBLOOM_ENOTSUP, "a %s filter cannot %s; %s", kind->name,
                             doing, kind->advice);
}

/* To three digits, so that the figure in a message passes when it is typed back in. */
static double round_up(double rate)
{
    double unit = pow(10, floor(log10(rate)) - 2);
    return fmin(ceil(rate * (1 + 1e-9) / unit) * unit, fmax(rate, 1));
}

int sbf_fail_rate(double needed, double limit, scalebloom_error *error)
{
    return SBF_FAIL(error, SCALEBLOOM_ERATE,
                    "the union needs a rate of %.3g, and %.15g is allowed; allow more, or make "
                    "the parts with shards set to their number",
                    round_up(needed), limit);
}

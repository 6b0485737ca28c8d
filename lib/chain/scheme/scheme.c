#include "chain/scheme/scheme.h"

#include "base/error.h"

#include <inttypes.h>

static const struct sbf_scheme *const schemes[] = {
    [SCALEBLOOM_SCHEME_BLOCKED] = &sbf_scheme_blocked,
    [SCALEBLOOM_SCHEME_CLASSIC] = &sbf_scheme_classic,
    [SCALEBLOOM_SCHEME_DISTILLATE] = &sbf_scheme_distillate,
    [SCALEBLOOM_SCHEME_BLOOMJ] = &sbf_scheme_bloomj,
};

int sbf_scheme_find(const struct sbf_scheme **scheme, uint32_t id, scalebloom_error *error)
{
    if (id == 0 || id >= SBF_LENGTH(schemes))
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "scheme %" PRIu32 " is unknown", id);
    if (!schemes[id]->shape)
        return SBF_FAIL_NO_INTEROP(error, schemes[id]->name, "scheme");
    *scheme = schemes[id];
    return 0;
}

const char *scalebloom_scheme_name(int scheme)
{
    return scheme > 0 && scheme < (int)SBF_LENGTH(schemes) ? schemes[scheme]->name : NULL;
}

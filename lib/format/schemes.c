#include "format/schemes.h"

#include "base/error.h"
#include "foreign/foreign.h"
#include "sealed/sealed.h"
#include "table/table.h"

#include <inttypes.h>

static const struct sbf_scheme *const schemes[] = {
    [SCALEBLOOM_SCHEME_BLOCKED] = &sbf_bloom_blocked.scheme,
    [SCALEBLOOM_SCHEME_CLASSIC] = &sbf_bloom_classic.scheme,
    [SCALEBLOOM_SCHEME_DISTILLATE] = &sbf_bloom_distillate.scheme,
    [SCALEBLOOM_SCHEME_BLOOMJ] = &sbf_bloom_bloomj.scheme,
    [SCALEBLOOM_SCHEME_TABLE] = &sbf_scheme_table,
    [SCALEBLOOM_SCHEME_SEALED] = &sbf_scheme_sealed,
    [SCALEBLOOM_SCHEME_PARQUET] = &sbf_bloom_parquet.scheme,
    [SCALEBLOOM_SCHEME_GUAVA] = &sbf_bloom_guava.scheme,
    [SCALEBLOOM_SCHEME_SPARK1] = &sbf_bloom_spark1.scheme,
    [SCALEBLOOM_SCHEME_SPARK2] = &sbf_bloom_spark2.scheme,
    [SCALEBLOOM_SCHEME_DCSO] = &sbf_bloom_dcso.scheme,
};

int sbf_scheme_find(const struct sbf_scheme **scheme, uint32_t id, scalebloom_error *error)
{
    if (id == 0 || id >= SBF_LENGTH(schemes))
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "scheme %" PRIu32 " is unknown", id);
    if (!schemes[id]->kind)
        return SBF_FAIL_NO_INTEROP(error, schemes[id]->name, "scheme");
    *scheme = schemes[id];
    return 0;
}

const char *sbf_scheme_name(int id)
{
    return id > 0 && id < (int)SBF_LENGTH(schemes) ? schemes[id]->name : NULL;
}

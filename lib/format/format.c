#include "format/format.h"

#include "base/error.h"
#include "core/settings.h"

#include <inttypes.h>

int sbf_format_blame_file(int status, scalebloom_error *error)
{
    if (status != SCALEBLOOM_EINVAL)
        return status;
    sbf_error_wrap(error, SCALEBLOOM_ECORRUPT, "invalid contents");
    return SCALEBLOOM_ECORRUPT;
}

static int match_hasher(struct sbf_hash *hash, const struct sbf_options *options,
                        scalebloom_error *error)
{
    const scalebloom_hasher *given = &options->hasher;
    if (!given->name) {
        if (hash->builtin || (options->handle.flags & SCALEBLOOM_WITHOUT_HASHER))
            return 0;
        return SBF_FAIL(error, SCALEBLOOM_EMISMATCH,
                        "it needs the hasher \"%s\", and none was given", hash->name);
    }
    if (hash->builtin || strcmp(hash->name, given->name) != 0 || hash->bits != given->bits)
        return SBF_FAIL(error, SCALEBLOOM_EMISMATCH,
                        "it needs the hash \"%s\" of %" PRIu32 " bits, not \"%s\" of %zu",
                        hash->name, hash->bits, given->name, given->bits);
    hash->callers = given->hash;
    hash->context = given->context;
    return 0;
}

int sbf_format_new_filter(scalebloom **out, const struct sbf_stored *stored,
                          const struct sbf_options *options, scalebloom_error *error)
{
    scalebloom_hasher described = {.name = stored->hash_name, .bits = stored->hash_bits};
    struct sbf_hash hash;
    int status = sbf_settings_check(&stored->settings, stored->growing, error);
    if (!status)
        status = sbf_hash_init(&hash, stored->settings.scheme, &described, stored->seed, error);
    if (status)
        return sbf_format_blame_file(status, error);
    status = match_hasher(&hash, options, error);
    return status ? status : sbf_filter_new(out, &stored->settings, &hash, &options->handle, error);
}

int sbf_format_need_scheme(const scalebloom *filter, const struct sbf_scheme *scheme,
                           scalebloom_error *error)
{
    if (filter->settings.scheme == scheme)
        return 0;
    return SBF_FAIL(error, SCALEBLOOM_EMISMATCH,
                    "this format holds only the %s scheme, and the filter's is %s", scheme->name,
                    filter->settings.scheme->name);
}

/* A file format. */
#ifndef SBF_FORMAT_H
#define SBF_FORMAT_H

#include "base/error.h"
#include "core/kind.h"

struct sbf_format {
    const char *name;

    /* Whether the source's head could be this format's. NULL for one that has no magic. */
    bool (*recognises)(const struct sbf_source *source);

    /* Leaves a filter in `*out` even on failure, for the caller to free. NULL, like the two below,
     * where the build lacks the format. */
    int (*read)(scalebloom **out, struct sbf_source *source, const struct sbf_options *options,
                scalebloom_error *error);

    /* Gives the bytes that `write` would put, or says why the filter cannot be written so. */
    int (*measure)(const scalebloom *filter, uint64_t *size, scalebloom_error *error);

    /* Follows a `measure` that passed. */
    int (*write)(const scalebloom *filter, struct sbf_sink *sink, scalebloom_error *error);

    /* Whether `write` is safe beside concurrent adds. If not, it is given a copy. */
    bool writes_live;
};

extern const struct sbf_format sbf_format_native, sbf_format_json, sbf_format_dstl,
    sbf_format_bloomj;

/* Fails with EMISMATCH unless the filter has the one scheme that the format holds. */
static inline int sbf_format_need_scheme(const scalebloom *filter, const struct sbf_scheme *scheme,
                                         scalebloom_error *error)
{
    if (filter->settings.scheme == scheme)
        return 0;
    return SBF_FAIL(error, SCALEBLOOM_EMISMATCH,
                    "this format holds only the %s scheme, and the filter's is %s", scheme->name,
                    filter->settings.scheme->name);
}

#endif

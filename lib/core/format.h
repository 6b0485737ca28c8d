/* A file format. */
#ifndef SBF_CORE_FORMAT_H
#define SBF_CORE_FORMAT_H

#include "base/error.h"
#include "core/kind.h"

struct sbf_format {
    const char *name;

    /* Whether the source's head is this format's. NULL for one whose header leaves room for doubt.
     */
    bool (*recognises)(const struct sbf_source *source);
    /* Whether the head and the size could be this format's, though they do not show that. */
    bool (*resembles)(const struct sbf_source *source);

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

#endif

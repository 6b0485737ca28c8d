/* A file format, and what the formats' readers and writers share. */
#ifndef SBF_FORMAT_H
#define SBF_FORMAT_H

#include "core/filter.h"
#include "io/sink.h"
#include "io/source.h"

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

/* What a file says of the filter in it. */
struct sbf_stored {
    struct sbf_settings settings;
    bool growing;
    uint64_t seed;
    const char *hash_name; /* NULL for the scheme's own */
    uint32_t hash_bits;
};

/* Checks what the file says, and the caller's hasher against it, and makes a handle of them. */
int sbf_format_new_filter(scalebloom **out, const struct sbf_stored *stored,
                          const struct sbf_options *options, scalebloom_error *error);

/* Turns EINVAL, from checking a file's settings as if they were a caller's, into ECORRUPT. */
int sbf_format_blame_file(int status, scalebloom_error *error);

/* Fails with EMISMATCH unless the filter has the one scheme that the format holds. */
int sbf_format_need_scheme(const scalebloom *filter, const struct sbf_scheme *scheme,
                           scalebloom_error *error);

#define SBF_FAIL_CORRUPT(error, ...) \
    SBF_FAIL(error, SCALEBLOOM_ECORRUPT, "invalid contents: " __VA_ARGS__)

#endif

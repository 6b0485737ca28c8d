/* The calls that make, copy, clear and free filters, and tell what one would cost. */
#include "api/request.h"
#include "format/live_file.h"
#include "format/native.h"

#include <stdio.h>

static int create(scalebloom **out, struct sbf_request request, const scalebloom_options *theirs,
                  scalebloom_error *error)
{
    if (!out)
        return SBF_FAIL_NULL(error, "out");
    *out = NULL;
    struct sbf_options options;
    int status = sbf_options_read(&options, theirs, error);
    return status ? status : sbf_make_filter(out, request, &options, error);
}

int scalebloom_create(scalebloom **out, uint64_t n, double epsilon,
                      const scalebloom_options *options, scalebloom_error *error)
{
    return create(out, (struct sbf_request){SBF_GROWING, .n = n, .epsilon = epsilon}, options,
                  error);
}

int scalebloom_create_fixed(scalebloom **out, uint64_t n, double epsilon,
                            const scalebloom_options *options, scalebloom_error *error)
{
    return create(out, (struct sbf_request){SBF_FIXED, .n = n, .epsilon = epsilon}, options, error);
}

int scalebloom_create_sized(scalebloom **out, uint64_t bits, uint32_t hashes,
                            const scalebloom_options *options, scalebloom_error *error)
{
    return create(out, (struct sbf_request){SBF_SHAPED, .bits = bits, .hashes = hashes}, options,
                  error);
}

int scalebloom_create_from(scalebloom **out, const scalebloom_key *keys, size_t count,
                           double epsilon, const scalebloom_options *options,
                           scalebloom_error *error)
{
    int status = scalebloom_create(out, count ? count : 1, epsilon, options, error);
    if (status)
        return status;
    size_t done = 0;
    status = scalebloom_add_many(*out, keys, count, NULL, &done);
    if (status) {
        char context[32];
        (void)snprintf(context, sizeof context, "key %zu", done);
        sbf_error_wrap(error, scalebloom_explain(*out, status, error), context);
    }
    return sbf_filter_finish(out, *out, status);
}

int scalebloom_copy(scalebloom **out, const scalebloom *filter, scalebloom_error *error)
{
    if (!out)
        return SBF_FAIL_NULL(error, "out");
    *out = NULL;
    int status = filter ? sbf_native_verify(filter, error) : SBF_FAIL_NULL(error, "the filter");
    return status ? status : sbf_filter_copy(out, filter, error);
}

int scalebloom_clear(scalebloom *filter)
{
    int status = sbf_filter_check_writable(filter, NULL);
    return status ? status : sbf_live_record_whole(filter, sbf_kind_of(filter)->clear(filter));
}

void scalebloom_free(scalebloom *filter)
{
    if (filter && filter->file)
        sbf_live_close(filter->file, &filter->options.allocator);
    sbf_filter_free(filter);
}

static int estimate(uint64_t *bytes, uint64_t keys, struct sbf_request request,
                    const scalebloom_options *options, scalebloom_error *error)
{
    struct sbf_options ours;
    struct sbf_recipe recipe;
    int status = bytes ? sbf_options_read(&ours, options, error) : SBF_FAIL_NULL(error, "bytes");
    if (!status)
        status = sbf_make_recipe(&recipe, &request, &ours, error);
    return status ? status
                  : recipe.settings.scheme->kind->estimate_bytes(&recipe, keys, bytes, error);
}

int scalebloom_estimate_bytes(uint64_t *bytes, uint64_t keys, uint64_t n, double epsilon,
                              const scalebloom_options *options, scalebloom_error *error)
{
    return estimate(bytes, keys, (struct sbf_request){SBF_GROWING, .n = n, .epsilon = epsilon},
                    options, error);
}

int scalebloom_estimate_fixed_bytes(uint64_t *bytes, uint64_t n, double epsilon,
                                    const scalebloom_options *options, scalebloom_error *error)
{
    return estimate(bytes, 0, (struct sbf_request){SBF_FIXED, .n = n, .epsilon = epsilon}, options,
                    error);
}

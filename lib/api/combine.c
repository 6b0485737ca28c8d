/* The calls that make one filter of two. */
#include "format/native.h"

#include <math.h>

static int match(const scalebloom *a, const scalebloom *b, scalebloom_error *error)
{
    int status = sbf_settings_match_kind(&a->settings, &b->settings, error);
    return status ? status : sbf_hash_check_alike(&a->hash, &b->hash, error);
}

static int check_inputs(const scalebloom *a, const scalebloom *b, scalebloom_error *error)
{
    int status = a && b ? match(a, b, error) : SBF_FAIL_NULL(error, "a filter");
    if (!status)
        status = sbf_native_verify(a, error);
    return status ? status : sbf_native_verify(b, error);
}

/* Also replaces a `*limit` of 0 with the larger epsilon. */
static int check_union(const scalebloom *a, const scalebloom *b, double *limit,
                       scalebloom_error *error)
{
    int status = check_inputs(a, b, error);
    if (status)
        return status;
    if (!(*limit >= 0 && *limit <= fmax(1, a->settings.epsilon + b->settings.epsilon)))
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "max_rate is %.15g; it takes 0 to 1", *limit);
    if (*limit == 0)
        *limit = fmax(a->settings.epsilon, b->settings.epsilon);
    return 0;
}

int scalebloom_union(scalebloom **out, const scalebloom *a, const scalebloom *b, double max_rate,
                     scalebloom_error *error)
{
    if (!out)
        return SBF_FAIL_NULL(error, "out");
    *out = NULL;
    int status = check_union(a, b, &max_rate, error);
    if (status)
        return status;
    sbf_lock_pair(a->lock, b->lock);
    status = sbf_kind_of(a)->unite(out, a, b, max_rate, error);
    sbf_unlock_pair(a->lock, b->lock);
    return status;
}

int scalebloom_merge(scalebloom *into, const scalebloom *from, double max_rate,
                     scalebloom_error *error)
{
    int status = sbf_filter_check_writable(into, error);
    if (!status)
        status = check_union(into, from, &max_rate, error);
    if (status)
        return status;
    sbf_lock_shared(from->lock);
    status = sbf_kind_of(into)->merge(into, from, max_rate, error);
    sbf_unlock_shared(from->lock);
    into->outruns_journal |= !status;
    return status;
}

double scalebloom_union_rate(const scalebloom *a, const scalebloom *b)
{
    if (match(a, b, NULL) != 0)
        return INFINITY;
    sbf_lock_pair(a->lock, b->lock);
    double rate = sbf_kind_of(a)->union_rate(a, b);
    sbf_unlock_pair(a->lock, b->lock);
    return rate;
}

int scalebloom_overlay(scalebloom *into, const scalebloom *from, scalebloom_error *error)
{
    int status = sbf_filter_check_writable(into, error);
    if (!status)
        status = check_inputs(into, from, error);
    if (status)
        return status;
    sbf_lock_shared(from->lock);
    status = sbf_kind_of(into)->overlay(into, from, error);
    sbf_unlock_shared(from->lock);
    into->outruns_journal |= !status;
    return status;
}

int scalebloom_intersect(scalebloom **out, const scalebloom *a, const scalebloom *b,
                         scalebloom_error *error)
{
    if (!out)
        return SBF_FAIL_NULL(error, "out");
    *out = NULL;
    int status = check_inputs(a, b, error);
    if (status)
        return status;
    sbf_lock_pair(a->lock, b->lock);
    status = sbf_kind_of(a)->intersect(out, a, b, error);
    sbf_unlock_pair(a->lock, b->lock);
    return status;
}

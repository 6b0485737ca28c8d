/* The calls that make one filter of several. */
#include "format/live_file.h"
#include "format/native.h"
#include "sealed/seal.h"

#include <math.h>

static int match(const scalebloom *a, const scalebloom *b, scalebloom_error *error)
{
    bool have_entries = sbf_kind_of(a)->entries && sbf_kind_of(b)->entries;
    int status = have_entries ? sbf_settings_match_forgetting(&a->settings, &b->settings, error)
                              : sbf_settings_match_kind(&a->settings, &b->settings, error);
    return status ? status : sbf_hash_check_alike(&a->hash, &b->hash, error);
}

/* Also gives the key type of the result. */
static int check_inputs(const scalebloom *const *filters, size_t count, uint8_t *key_type,
                        scalebloom_error *error)
{
    if (!filters || !count)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "there are no filters");
    int status = 0;
    for (size_t i = 0; !status && i < count; i++) {
        status =
            filters[i] ? match(filters[0], filters[i], error) : SBF_FAIL_NULL(error, "a filter");
        if (!status)
            status = sbf_match_key_type(key_type, filters[i]->settings.key_type, error);
        if (!status)
            status = sbf_native_verify(filters[i], error);
        if (status && count > 2)
            sbf_error_about_input(error, status, i);
    }
    return status;
}

/* Also replaces a `*limit` of 0 with the largest epsilon. */
static int check_union(const scalebloom *const *filters, size_t count, double *limit,
                       uint8_t *key_type, scalebloom_error *error)
{
    int status = check_inputs(filters, count, key_type, error);
    if (status)
        return status;
    double sum = 0, largest = 0;
    for (size_t i = 0; i < count; i++) {
        sum += filters[i]->settings.epsilon;
        largest = fmax(largest, filters[i]->settings.epsilon);
    }
    if (!(*limit >= 0 && *limit <= fmax(1, sum)))
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "max_rate is %.15g; it takes 0 to 1", *limit);
    if (*limit == 0)
        *limit = largest;
    return 0;
}

static int give_key_type(scalebloom *result, uint8_t key_type, int status)
{
    if (!status)
        result->settings.key_type = key_type;
    return status;
}

int scalebloom_union_many(scalebloom **out, const scalebloom *const *filters, size_t count,
                          double max_rate, scalebloom_error *error)
{
    if (!out)
        return SBF_FAIL_NULL(error, "out");
    *out = NULL;
    uint8_t key_type = 0;
    int status = check_union(filters, count, &max_rate, &key_type, error);
    if (!status)
        status = sbf_kind_of(filters[0])->unite(out, filters, count, max_rate, error);
    return give_key_type(*out, key_type, status);
}

int scalebloom_union(scalebloom **out, const scalebloom *a, const scalebloom *b, double max_rate,
                     scalebloom_error *error)
{
    return scalebloom_union_many(out, (const scalebloom *[]){a, b}, 2, max_rate, error);
}

int scalebloom_merge(scalebloom *into, const scalebloom *from, double max_rate,
                     scalebloom_error *error)
{
    uint8_t key_type = 0;
    int status = sbf_filter_check_writable(into, error);
    if (!status)
        status = check_union((const scalebloom *[]){into, from}, 2, &max_rate, &key_type, error);
    if (!status)
        status = sbf_kind_of(into)->merge(into, from, max_rate, error);
    return sbf_live_record_whole(into, give_key_type(into, key_type, status));
}

double scalebloom_union_rate(const scalebloom *a, const scalebloom *b)
{
    return check_inputs((const scalebloom *[]){a, b}, 2, &(uint8_t){0}, NULL)
               ? (double)INFINITY
               : sbf_kind_of(a)->union_rate(a, b);
}

int scalebloom_overlay(scalebloom *into, const scalebloom *from, scalebloom_error *error)
{
    uint8_t key_type = 0;
    int status = sbf_filter_check_writable(into, error);
    if (!status)
        status = check_inputs((const scalebloom *[]){into, from}, 2, &key_type, error);
    if (!status)
        status =
            sbf_kind_require(sbf_kind_of(into), sbf_kind_of(into)->overlay, "be overlaid", error);
    if (!status)
        status = sbf_kind_of(into)->overlay(into, from, error);
    return sbf_live_record_whole(into, give_key_type(into, key_type, status));
}

int scalebloom_intersect(scalebloom **out, const scalebloom *a, const scalebloom *b,
                         scalebloom_error *error)
{
    if (!out)
        return SBF_FAIL_NULL(error, "out");
    *out = NULL;
    uint8_t key_type = 0;
    int status = check_inputs((const scalebloom *[]){a, b}, 2, &key_type, error);
    if (!status)
        status = sbf_kind_of(a)->intersect(out, a, b, error);
    return give_key_type(*out, key_type, status);
}

int scalebloom_seal(scalebloom **out, const scalebloom *table, double epsilon,
                    scalebloom_error *error)
{
    if (!out)
        return SBF_FAIL_NULL(error, "out");
    *out = NULL;
    int status = check_inputs(&table, 1, &(uint8_t){0}, error);
    if (!status && epsilon != 0)
        status = sbf_check_fraction("epsilon", epsilon, error);
    if (!status)
        status =
            sbf_kind_require(sbf_kind_of(table), sbf_kind_of(table)->entries, "be sealed", error);
    return status ? status
                  : sbf_seal(out, table, epsilon != 0 ? epsilon : table->settings.epsilon, error);
}

/* The calls that only look at a filter. */
#include "base/error.h"
#include "core/kind.h"
#include "core/struct_size.h"

#include <inttypes.h>

static struct sbf_totals totals_of(const scalebloom *filter)
{
    return sbf_kind_of(filter)->totals(filter);
}

uint64_t scalebloom_count(const scalebloom *filter)
{
    return totals_of(filter).count;
}

uint64_t scalebloom_capacity(const scalebloom *filter)
{
    return totals_of(filter).capacity;
}

uint64_t scalebloom_bits(const scalebloom *filter)
{
    return totals_of(filter).bits;
}

double scalebloom_bits_per_key(const scalebloom *filter)
{
    struct sbf_totals totals = totals_of(filter);
    return (double)totals.bits / (double)totals.capacity;
}

uint64_t scalebloom_seed(const scalebloom *filter)
{
    return filter->hash.seed;
}

double scalebloom_epsilon(const scalebloom *filter)
{
    return filter->settings.epsilon;
}

double scalebloom_growth(const scalebloom *filter)
{
    return filter->settings.growth;
}

double scalebloom_tightening(const scalebloom *filter)
{
    return filter->settings.tightening;
}

double scalebloom_rate(const scalebloom *filter)
{
    return sbf_kind_of(filter)->rate(filter);
}

double scalebloom_expected_rate(const scalebloom *filter)
{
    return sbf_kind_of(filter)->expected_rate(filter);
}

bool scalebloom_compatible(const scalebloom *a, const scalebloom *b)
{
    return sbf_hash_check_alike(&a->hash, &b->hash, NULL) == 0;
}

int scalebloom_check_growth(const scalebloom *filter, scalebloom_error *error)
{
    return filter && sbf_kind_of(filter)->check_growth
               ? sbf_kind_of(filter)->check_growth(filter, error)
               : sbf_filter_check_writable(filter, error);
}

uint64_t scalebloom_room(const scalebloom *filter, double rate)
{
    return filter->read_only ? 0 : sbf_kind_of(filter)->room(filter, rate);
}

static const char *why_invalid(const scalebloom *filter)
{
    return filter->hash.folding & SCALEBLOOM_IGNORE_CASE
               ? "the key is not UTF-8, so its case cannot be ignored"
               : "the key is NULL, or too long for the hash";
}

int scalebloom_explain(const scalebloom *filter, int code, scalebloom_error *error)
{
    if (!filter)
        return SBF_FAIL_NULL(error, "the filter");
    if (code == SCALEBLOOM_EINVAL)
        return SBF_FAIL(error, code, "%s", why_invalid(filter));
    if (code == SCALEBLOOM_EMISMATCH)
        return SBF_FAIL(error, code, "it needs the hasher \"%s\" of the program that made it",
                        filter->hash.name);
    if (code == SCALEBLOOM_ENOTSUP)
        return SBF_FAIL(
            error, code,
            "it was made neither removable nor with a window, or with only the other of those");
    if (code == SCALEBLOOM_ELIMIT && !filter->settings.growing)
        return SBF_FAIL(error, code, "it is fixed and full, at %" PRIu64 " keys",
                        scalebloom_count(filter));
    if (code == SCALEBLOOM_ELIMIT && scalebloom_check_growth(filter, error) == code) {
        sbf_error_wrap(error, code, "the filter cannot grow");
        return code;
    }
    if (code == SCALEBLOOM_EREADONLY && sbf_filter_check_writable(filter, error))
        return code;
    return SBF_FAIL(error, code, "%s", sbf_error_text(code));
}

bool scalebloom_equals(const scalebloom *a, const scalebloom *b)
{
    return sbf_settings_match(&a->settings, &b->settings, NULL) == 0 &&
           a->settings.key_type == b->settings.key_type && scalebloom_compatible(a, b) &&
           sbf_kind_of(a)->same_contents(a, b);
}

int scalebloom_get_info(const scalebloom *filter, scalebloom_info *info)
{
    if (!filter)
        return SCALEBLOOM_EINVAL;
    struct sbf_totals totals = totals_of(filter);
    sbf_lock_shared(filter->lock);
    uint64_t journal_bytes = filter->journal_bytes;
    sbf_unlock_shared(filter->lock);
    scalebloom_info ours = {
        .hash_name = filter->hash.name,
        .n = filter->settings.n,
        .bytes = totals.bytes,
        .scheme = filter->settings.scheme->id,
        .shards = filter->settings.shards,
        .hash_bits = filter->hash.bits,
        .kernel = filter->options.kernel,
        .format = filter->format,
        .flags = filter->options.flags | filter->settings.flags | filter->hash.folding,
        .growing = filter->settings.growing,
        .read_only = filter->read_only,
        .window = filter->settings.window,
        .time = totals.time,
        .journal_bytes = journal_bytes,
        .kind = sbf_kind_name(sbf_kind_of(filter), filter->settings.growing),
        .key_type = filter->settings.key_type,
    };
    return sbf_struct_write(info, &ours, sizeof ours);
}

size_t scalebloom_stages(const scalebloom *filter)
{
    return sbf_kind_of(filter)->stage_count ? sbf_kind_of(filter)->stage_count(filter) : 1;
}

static scalebloom_stage_info as_one_stage(const scalebloom *filter)
{
    struct sbf_totals totals = totals_of(filter);
    return (scalebloom_stage_info){.bits = totals.bits,
                                   .capacity = totals.capacity,
                                   .count = totals.count,
                                   .target = totals.target,
                                   .fill = totals.fill,
                                   .rate = scalebloom_rate(filter),
                                   .shards = filter->settings.shards};
}

int scalebloom_get_stage_info(const scalebloom *filter, size_t index, scalebloom_stage_info *info)
{
    if (!filter || index >= scalebloom_stages(filter))
        return SCALEBLOOM_EINVAL;
    scalebloom_stage_info ours;
    if (sbf_kind_of(filter)->describe_stage)
        sbf_kind_of(filter)->describe_stage(filter, index, &ours);
    else
        ours = as_one_stage(filter);
    return sbf_struct_write(info, &ours, sizeof ours);
}

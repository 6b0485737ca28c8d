/* The calls that only look at a filter. */
#include "base/error.h"
#include "chain/chain.h"
#include "core/lock.h"
#include "core/struct_size.h"

struct totals {
    uint64_t count, capacity, bits;
};

static struct totals totals_of(const scalebloom *filter)
{
    struct totals totals = {0, 0, 0};
    sbf_lock(filter);
    struct sbf_stages stages = sbf_stages_of(filter);
    for (size_t i = 0; i < stages.count; i++) {
        totals.count = sbf_saturating_add(totals.count, stages.at[i].count);
        totals.capacity += stages.at[i].capacity;
        totals.bits += stages.at[i].bits;
    }
    sbf_unlock(filter);
    return totals;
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
    struct totals totals = totals_of(filter);
    return (double)totals.bits / (double)totals.capacity;
}

size_t scalebloom_stages(const scalebloom *filter)
{
    return sbf_stages_of(filter).count;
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

static double stage_rate(const scalebloom *filter, const struct sbf_stage *stage, bool from_bits)
{
    const struct sbf_scheme *scheme = filter->settings.scheme;
    double of_bits = from_bits ? scheme->rate(stage, stage) : scheme->expected_rate(stage);
    return sbf_stage_rate(filter, of_bits, stage->count);
}

static double chain_rate(const scalebloom *filter, bool from_bits)
{
    double rate = 0;
    sbf_lock(filter);
    struct sbf_stages stages = sbf_stages_of(filter);
    for (size_t i = 0; i < stages.count; i++)
        rate = sbf_either_rate(rate, stage_rate(filter, &stages.at[i], from_bits));
    sbf_unlock(filter);
    return rate;
}

double scalebloom_rate(const scalebloom *filter)
{
    return chain_rate(filter, true);
}

double scalebloom_expected_rate(const scalebloom *filter)
{
    return chain_rate(filter, false);
}

bool scalebloom_compatible(const scalebloom *a, const scalebloom *b)
{
    return sbf_hash_check_alike(&a->hash, &b->hash, NULL) == 0;
}

int scalebloom_check_growth(const scalebloom *filter, scalebloom_error *error)
{
    if (!filter)
        return SBF_FAIL_NULL(error, "the filter");
    if (!sbf_grows(&filter->settings))
        return 0;
    struct sbf_stage stage;
    sbf_lock(filter);
    int status = sbf_chain_plan(filter, &stage, error);
    sbf_unlock(filter);
    return status;
}

static bool same_settings(const struct sbf_settings *a, const struct sbf_settings *b)
{
    return a->scheme == b->scheme && a->n == b->n && a->epsilon == b->epsilon &&
           a->growth == b->growth && a->tightening == b->tightening && a->shards == b->shards;
}

static bool same_stages(struct sbf_stages a, struct sbf_stages b)
{
    if (a.count != b.count)
        return false;
    for (size_t i = 0; i < a.count; i++)
        if (!sbf_stage_alike(&a.at[i], &b.at[i]) || a.at[i].count != b.at[i].count ||
            memcmp(a.at[i].data, b.at[i].data, (size_t)a.at[i].size) != 0)
            return false;
    return true;
}

bool scalebloom_equals(const scalebloom *a, const scalebloom *b)
{
    sbf_lock_pair(a, b);
    bool equal = same_settings(&a->settings, &b->settings) && scalebloom_compatible(a, b) &&
                 a->budget.left == b->budget.left && a->budget.next == b->budget.next &&
                 same_stages(sbf_stages_of(a), sbf_stages_of(b));
    sbf_unlock_pair(a, b);
    return equal;
}

int scalebloom_get_info(const scalebloom *filter, scalebloom_info *info)
{
    if (!filter)
        return SCALEBLOOM_EINVAL;
    sbf_lock(filter);
    scalebloom_info ours = {
        .hash_name = filter->hash.name,
        .n = filter->settings.n,
        .bytes = sbf_chain_bytes(filter),
        .scheme = filter->settings.scheme->id,
        .shards = filter->settings.shards,
        .hash_bits = filter->hash.bits,
        .kernel = filter->options.kernel,
        .format = filter->format,
        .flags = filter->options.flags,
        .growing = sbf_grows(&filter->settings),
        .read_only = filter->read_only,
    };
    sbf_unlock(filter);
    return sbf_struct_write(info, &ours, sizeof ours);
}

int scalebloom_get_stage_info(const scalebloom *filter, size_t index, scalebloom_stage_info *info)
{
    if (!filter || index >= scalebloom_stages(filter))
        return SCALEBLOOM_EINVAL;
    sbf_lock(filter);
    const struct sbf_stage *stage = &sbf_stages_of(filter).at[index];
    scalebloom_stage_info ours = {
        .data = stage->data,
        .bits = stage->bits,
        .capacity = stage->capacity,
        .count = stage->count,
        .target = stage->target,
        .fill = sbf_stage_fill(stage, stage),
        .rate = stage_rate(filter, stage, true),
        .hashes = stage->hashes,
        .shards = stage->shards,
    };
    sbf_unlock(filter);
    return sbf_struct_write(info, &ours, sizeof ours);
}

const char *scalebloom_version(void)
{
    return PACKAGE_VERSION;
}

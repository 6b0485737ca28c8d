#include "chain/measure.h"

#include "base/reproducible.h"
#include "core/digest.h"

#include <math.h>

static double with_collisions(const scalebloom *filter, double of_bits, uint64_t count)
{
    return sbf_either_rate(of_bits, sbf_hash_floor(&filter->hash, (double)count));
}

static double correlated_rate(const scalebloom *filter, const struct sbf_stage *stage, double fill)
{
    return sbf_bloom_of(filter->settings.scheme)->correlation * fill / (double)stage->bits;
}

double sbf_census_rate(const scalebloom *filter, const struct sbf_stage *stage,
                       struct sbf_census census, uint64_t count)
{
    double of_bits = sbf_bloom_of(filter->settings.scheme)->rate(stage, census);
    return fmin(
        with_collisions(filter, of_bits, count) + correlated_rate(filter, stage, census.fill), 1);
}

static bool has_kept_rate(const struct sbf_stage *stage)
{
    return stage->measured.count == stage->count && stage->measured.rate > 0;
}

double sbf_stage_rate(const scalebloom *filter, const struct sbf_stage *stage)
{
    if (has_kept_rate(stage))
        return stage->measured.rate;
    return sbf_census_rate(
        filter, stage, sbf_census_of(stage, stage, sbf_has_half_lines(filter), NULL), stage->count);
}

/* No formula gives the rate of a small filter whose positions are correlated, so it is asked about
 * keys that nobody has added, until it has passed enough of them for a figure within a few percent.
 */
static double true_rate(const scalebloom *filter, const struct sbf_stage *stage,
                        struct sbf_census census)
{
    /* A probe may test every one of its bits, so past 32 hashes there are fewer probes. */
    const uint32_t most_probes = (1U << 28) / (stage->hashes > 32 ? stage->hashes : 32);
    const uint32_t enough_hits = 10000, fewest_hits = 40;
    const struct sbf_bloom *bloom = sbf_bloom_of(filter->settings.scheme);
    double estimate = sbf_census_rate(filter, stage, census, stage->count);
    double rate = estimate - correlated_rate(filter, stage, census.fill);
    bool is_weak = bloom->has_weak_sizes && stage->bits % 16 == 0 &&
                   stage->bits >> __builtin_ctzll(stage->bits) < 1024;
    if (!is_weak && (bloom->correlation == 0 || rate * (double)stage->bits > 100 ||
                     estimate * most_probes < fewest_hits))
        return estimate;
    uint32_t probes = 0, hits = 0;
    for (scalebloom_digest state = {0, 0}; probes < most_probes && hits < enough_hits; probes++) {
        state = sbf_digest_next(state);
        uint64_t key[] = {htole64(state.low), htole64(state.high)};
        hits +=
            filter->has(filter, filter->hash.builtin->function(key, sizeof key, filter->hash.seed));
    }
    return fmax((double)hits / probes, rate);
}

static struct sbf_stage snapshot(const scalebloom *filter, const struct sbf_stage *stage)
{
    sbf_lock_shared(filter->lock);
    struct sbf_stage copy = *stage;
    sbf_unlock_shared(filter->lock);
    return copy;
}

static double rate_beside_adds(const scalebloom *filter, const struct sbf_stage *stage)
{
    struct sbf_stage copy = snapshot(filter, stage);
    if (has_kept_rate(&copy) && filter->settings.growing)
        return copy.measured.rate;
    return true_rate(filter, &copy,
                     sbf_census_of(&copy, &copy, sbf_has_half_lines(filter), filter->lock));
}

static double expected_rate(const scalebloom *filter, const struct sbf_stage *stage)
{
    double of_bits = sbf_bloom_of(filter->settings.scheme)->expected_rate(stage);
    return with_collisions(filter, of_bits, stage->count);
}

void sbf_chain_remember_rates(scalebloom *filter)
{
    struct sbf_stages stages = sbf_stages_of(filter);
    for (struct sbf_stage *stage = stages.at; stage < stages.at + stages.count; stage++) {
        stage->measured.rate = sbf_stage_rate(filter, stage);
        stage->measured.count = stage->count;
    }
}

static double whole_rate(const scalebloom *filter,
                         double (*rate_of)(const scalebloom *, const struct sbf_stage *))
{
    double rate = 0;
    struct sbf_stages stages = sbf_stages_of(filter);
    for (size_t i = 0; i < stages.count; i++)
        rate = sbf_either_rate(rate, rate_of(filter, &stages.at[i]));
    return rate;
}

double sbf_chain_rate(const scalebloom *filter)
{
    return whole_rate(filter, rate_beside_adds);
}

double sbf_chain_expected_rate(const scalebloom *filter)
{
    sbf_lock_shared(filter->lock);
    double rate = whole_rate(filter, expected_rate);
    sbf_unlock_shared(filter->lock);
    return rate;
}

struct sbf_totals sbf_chain_totals(const scalebloom *filter)
{
    sbf_lock_shared(filter->lock);
    struct sbf_totals totals = {.bytes = sbf_chain_bytes(filter)};
    struct sbf_stages stages = sbf_stages_of(filter);
    for (size_t i = 0; i < stages.count; i++) {
        totals.count = sbf_saturating_add(totals.count, stages.at[i].count);
        totals.capacity += stages.at[i].capacity;
        totals.bits += stages.at[i].bits;
    }
    sbf_unlock_shared(filter->lock);
    return totals;
}

void sbf_chain_describe_stage(const scalebloom *filter, size_t index, scalebloom_stage_info *info)
{
    struct sbf_stage stage = snapshot(filter, &sbf_stages_of(filter).at[index]);
    struct sbf_census census =
        sbf_census_of(&stage, &stage, sbf_has_half_lines(filter), filter->lock);
    *info = (scalebloom_stage_info){
        .data = stage.data,
        .bits = stage.bits,
        .capacity = stage.capacity,
        .count = stage.count,
        .target = stage.target,
        .fill = census.fill,
        .rate = true_rate(filter, &stage, census),
        .hashes = stage.hashes,
        .shards = stage.shards,
    };
}

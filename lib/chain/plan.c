#include "chain/plan.h"

#include "base/error.h"

#include <inttypes.h>
#include <math.h>

static uint32_t max_hashes_of(const struct sbf_bloom *bloom)
{
    return bloom->max_hashes ? bloom->max_hashes : SCALEBLOOM_MAX_HASHES;
}

int sbf_plan_check_growth(const struct sbf_settings *settings, scalebloom_error *error)
{
    if (!settings->growing)
        return 0;
    if (!settings->scheme->grows)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "scheme %s has only fixed filters",
                        settings->scheme->name);
    if (!(settings->growth > 1 && isfinite(settings->growth)))
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "growth is %.15g; it must be finite and above 1",
                        settings->growth);
    return sbf_check_fraction("tightening", settings->tightening, error);
}

int sbf_plan_stage(struct sbf_stage *stage, const struct sbf_settings *settings,
                   const struct sbf_hash *hash, const struct sbf_schedule *schedule,
                   struct sbf_budget budget, size_t index, scalebloom_error *error)
{
    const struct sbf_bloom *bloom = sbf_bloom_of(settings->scheme);
    if (index >= SCALEBLOOM_MAX_STAGES)
        return SBF_FAIL(error, SCALEBLOOM_ELIMIT,
                        "n %" PRIu64 " and growth %.15g need more than the limit of %d stages",
                        settings->n, settings->growth, SCALEBLOOM_MAX_STAGES);

    double target = sbf_budget_next_target(settings, budget);
    struct sbf_step step = schedule->step(settings, budget, index);
    double capacity = ceil(step.capacity);
    double keys = capacity * settings->shards;
    if (keys > (double)SBF_MAX_STAGE)
        return SBF_FAIL(error, SCALEBLOOM_ELIMIT,
                        "with n %" PRIu64 ", stage %zu would hold %.3g keys; the limit is 2^50",
                        settings->n, index, keys);

    /* Colliding digests are paid for out of the target. Foreign programs make no such allowance. */
    double collisions = settings->scheme->format ? 0 : sbf_hash_floor(hash, keys);
    if (collisions > target / 2 || !(step.rate > 0))
        return SBF_FAIL(error, SCALEBLOOM_ELIMIT,
                        "a hash of %" PRIu32 " bits is too narrow for epsilon %.15g: stage %zu "
                        "would hold %.0f keys at a rate of %.3g",
                        hash->bits, settings->epsilon, index, keys, target);

    struct sbf_shape shape = bloom->shape(keys, step.rate - collisions);
    if (shape.bits > (double)bloom->max_bits)
        return SBF_FAIL(
            error, SCALEBLOOM_ELIMIT,
            "with n %" PRIu64
            " and epsilon %.15g, stage %zu would have %.0f bits; the %s scheme's limit is %" PRIu64,
            settings->n, settings->epsilon, index, shape.bits, bloom->scheme.name, bloom->max_bits);

    if (shape.hashes > max_hashes_of(bloom))
        return SBF_FAIL(error, SCALEBLOOM_ELIMIT,
                        "epsilon %.15g needs %.0f hashes; the %s scheme's limit is %" PRIu32,
                        settings->epsilon, shape.hashes, bloom->scheme.name, max_hashes_of(bloom));
    *stage =
        sbf_plan_shaped_stage((uint64_t)shape.bits, (uint32_t)shape.hashes, (uint64_t)capacity);
    stage->shards = settings->shards;
    stage->target = target;
    return 0;
}

int sbf_plan_check_shape(const struct sbf_bloom *bloom, uint64_t bits, uint64_t max_bits,
                         uint32_t hashes, scalebloom_error *error)
{
    if (bits == 0 || bits > max_bits)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL,
                        "bits is %" PRIu64 "; the %s scheme takes 1 to %" PRIu64, bits,
                        bloom->scheme.name, max_bits);
    if (hashes == 0 || hashes > max_hashes_of(bloom))
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "hashes is %" PRIu32 "; it takes 1 to %" PRIu32,
                        hashes, max_hashes_of(bloom));
    if (bits % bloom->bits_multiple || hashes % bloom->hashes_multiple)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL,
                        "bits is %" PRIu64 " and hashes %" PRIu32
                        "; the %s scheme takes multiples of %" PRIu32 " and %" PRIu32,
                        bits, hashes, bloom->scheme.name, bloom->bits_multiple,
                        bloom->hashes_multiple);
    return 0;
}

struct sbf_stage sbf_plan_shaped_stage(uint64_t bits, uint32_t hashes, uint64_t capacity)
{
    return (struct sbf_stage){.size = sbf_stage_size(bits),
                              .bits = bits,
                              .hashes = hashes,
                              .shards = 1,
                              .capacity = capacity};
}

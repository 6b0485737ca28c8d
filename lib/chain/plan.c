#include "chain/plan.h"

#include "base/error.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

struct sbf_budget sbf_budget_start(const struct sbf_settings *settings)
{
    if (!sbf_grows(settings))
        return (struct sbf_budget){0, 0};
    return (struct sbf_budget){settings->epsilon, (double)settings->n};
}

double sbf_budget_next_target(const struct sbf_settings *settings, struct sbf_budget budget)
{
    if (!sbf_grows(settings))
        return settings->epsilon;
    /* Epsilon may pass 1, but no stage can be sized for certainty. */
    return fmin(budget.left * (1 - settings->tightening), 1 - DBL_EPSILON / 2);
}

void sbf_budget_spend(const struct sbf_settings *settings, struct sbf_budget *budget, double target)
{
    budget->left = fmax(budget->left - target, 0);
    budget->next = fmin(budget->next * settings->growth, DBL_MAX);
}

bool sbf_plan_on_schedule(const struct sbf_settings *settings, struct sbf_budget budget,
                          const struct sbf_stage *stages, size_t count)
{
    if (!settings->scheme->schedule || !sbf_grows(settings))
        return false;
    struct sbf_budget expected = sbf_budget_start(settings);
    for (size_t i = 0; i < count; i++) {
        if (stages[i].target != sbf_budget_next_target(settings, expected) ||
            stages[i].shards != settings->shards)
            return false;
        sbf_budget_spend(settings, &expected, stages[i].target);
    }
    /* A union lowers `next` when the schedule would be out of proportion to the keys. */
    return budget.left == expected.left && budget.next >= expected.next;
}

int sbf_plan_stage(struct sbf_stage *stage, const struct sbf_settings *settings,
                   const struct sbf_hash *hash, struct sbf_budget budget, size_t index,
                   bool on_schedule, scalebloom_error *error)
{
    const struct sbf_scheme *scheme = settings->scheme;
    if (index >= SCALEBLOOM_MAX_STAGES)
        return SBF_FAIL(error, SCALEBLOOM_ELIMIT,
                        "n %" PRIu64 " and growth %.15g need more than the limit of %d stages",
                        settings->n, settings->growth, SCALEBLOOM_MAX_STAGES);

    double target = sbf_budget_next_target(settings, budget);
    double sized_for = target;
    double capacity = sbf_grows(settings) ? budget.next : (double)settings->n;
    if (on_schedule)
        scheme->schedule(settings, index, &capacity, &sized_for);
    capacity = ceil(capacity);
    double keys = capacity * settings->shards;
    if (keys > (double)SBF_MAX_STAGE)
        return SBF_FAIL(error, SCALEBLOOM_ELIMIT,
                        "with n %" PRIu64 ", stage %zu would hold %.3g keys; the limit is 2^50",
                        settings->n, index, keys);

    /* Colliding digests are paid for out of the target. Foreign programs make no such allowance. */
    double collisions = scheme->hash ? 0 : sbf_hash_floor(hash, keys);
    if (collisions > target / 2 || !(sized_for > 0))
        return SBF_FAIL(error, SCALEBLOOM_ELIMIT,
                        "a hash of %" PRIu32 " bits is too narrow for epsilon %.15g: stage %zu "
                        "would hold %.0f keys at a rate of %.3g",
                        hash->bits, settings->epsilon, index, keys, target);

    struct sbf_shape shape = scheme->shape(keys, sized_for - collisions);
    if (shape.bits > (double)scheme->max_bits)
        return SBF_FAIL(
            error, SCALEBLOOM_ELIMIT,
            "with n %" PRIu64
            " and epsilon %.15g, stage %zu would have %.0f bits; the %s scheme's limit is %" PRIu64,
            settings->n, settings->epsilon, index, shape.bits, scheme->name, scheme->max_bits);

    *stage =
        sbf_plan_shaped_stage((uint64_t)shape.bits, (uint32_t)shape.hashes, (uint64_t)capacity);
    stage->shards = settings->shards;
    stage->target = target;
    return 0;
}

int sbf_plan_check_shape(const struct sbf_scheme *scheme, uint64_t bits, uint64_t max_bits,
                         uint32_t hashes, scalebloom_error *error)
{
    if (bits == 0 || bits > max_bits)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL,
                        "bits is %" PRIu64 "; the %s scheme takes 1 to %" PRIu64, bits,
                        scheme->name, max_bits);
    if (hashes == 0 || hashes > SCALEBLOOM_MAX_HASHES)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "hashes is %" PRIu32 "; it takes 1 to %d", hashes,
                        SCALEBLOOM_MAX_HASHES);
    if (bits % scheme->bits_multiple || hashes % scheme->hashes_multiple)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL,
                        "bits is %" PRIu64 " and hashes %" PRIu32
                        "; the %s scheme takes multiples of %" PRIu32 " and %" PRIu32,
                        bits, hashes, scheme->name, scheme->bits_multiple, scheme->hashes_multiple);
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

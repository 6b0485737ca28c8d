#include "chain/budget.h"

#include "chain/scheme/bloom.h"

#include <float.h>
#include <math.h>

struct sbf_budget sbf_budget_start(const struct sbf_settings *settings)
{
    if (!settings->growing)
        return (struct sbf_budget){0, 0};
    return (struct sbf_budget){settings->epsilon, (double)settings->n};
}

double sbf_budget_next_target(const struct sbf_settings *settings, struct sbf_budget budget)
{
    if (!settings->growing)
        return settings->epsilon;
    /* Epsilon may pass 1, but no stage can be sized for certainty. */
    return fmin(budget.left * (1 - settings->tightening), 1 - DBL_EPSILON / 2);
}

void sbf_budget_spend(const struct sbf_settings *settings, struct sbf_budget *budget, double target)
{
    budget->left = fmax(budget->left - target, 0);
    budget->next = fmin(budget->next * settings->growth, DBL_MAX);
}

/* The next stage opens when all the others are full, so their room is the keys that it follows. */
double sbf_budget_next_in_proportion(const struct sbf_settings *settings, double wanted,
                                     double keys)
{
    const double growth_always_allowed = 4;
    double most = fmax(settings->growth, growth_always_allowed) * keys / settings->shards;
    return fmax(fmin(wanted, most), 1);
}

double sbf_budget_left_as_measured(double left, double limit, double rate)
{
    /* A filter that measures exactly its limit would have nothing left, and could never grow. It
     * keeps this small share, which costs its next stages about 14 bits a key. */
    const double least_share = 1.0 / 1024;
    return limit < 1 ? fmin(left, fmax(limit - rate, left * least_share)) : left;
}

static struct sbf_step own_step(const struct sbf_settings *settings, struct sbf_budget budget,
                                size_t index)
{
    (void)index;
    return (struct sbf_step){settings->growing ? budget.next : (double)settings->n,
                             sbf_budget_next_target(settings, budget)};
}

const struct sbf_schedule sbf_own_schedule = {.step = own_step, .charges_measured = true};

const struct sbf_schedule *sbf_schedule_of(const struct sbf_settings *settings,
                                           struct sbf_budget budget, struct sbf_stages stages)
{
    const struct sbf_schedule *schedule = sbf_bloom_of(settings->scheme)->schedule;
    if (schedule == &sbf_own_schedule || !settings->growing)
        return &sbf_own_schedule;
    struct sbf_budget expected = sbf_budget_start(settings);
    for (size_t i = 0; i < stages.count; i++) {
        if (stages.at[i].target != sbf_budget_next_target(settings, expected) ||
            stages.at[i].shards != settings->shards)
            return &sbf_own_schedule;
        sbf_budget_spend(settings, &expected, stages.at[i].target);
    }
    /* A union lowers `next` when the schedule would be out of proportion to the keys. */
    return budget.left == expected.left && budget.next >= expected.next ? schedule
                                                                        : &sbf_own_schedule;
}

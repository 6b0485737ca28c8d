/* Whether a union keeps the rate asked for, and the budget that it leaves. */
#include "base/error.h"
#include "chain/combine.h"
#include "chain/pairing.h"

#include <math.h>

static struct sbf_budget budget_of(const scalebloom *filter)
{
    return sbf_chain_of(filter)->budget;
}

/* What the result would have left of `limit`. */
static double left_at(const struct sbf_pairing *pairing, double limit)
{
    const scalebloom *a = pairing->ours, *b = pairing->theirs;
    double left = sbf_pairing_left(pairing, limit);
    /* In exact arithmetic it has what an input had, if it has only that input's stages and rate,
     * and what both had, if it has both rates. Rounding must not take that away. */
    if (limit >= a->settings.epsilon && !pairing->appends)
        left = fmax(left, budget_of(a).left);
    if (limit >= b->settings.epsilon && !pairing->own.count)
        left = fmax(left, budget_of(b).left);
    if (limit >= a->settings.epsilon + b->settings.epsilon)
        left = fmax(left, budget_of(a).left + budget_of(b).left);
    return left;
}

/* A growing result must measure within the limit, and have enough left for another stage. */
static bool passes(const struct sbf_pairing *pairing, double limit)
{
    const scalebloom *a = pairing->ours, *b = pairing->theirs;
    double another_stage = fmin(sbf_budget_next_target(&a->settings, budget_of(a)),
                                sbf_budget_next_target(&b->settings, budget_of(b)));
    return pairing->rate <= limit && left_at(pairing, limit) >= another_stage;
}

/* By bisection, so that the answer is exact however `passes` rounds. */
static double lowest_growing_limit(const struct sbf_pairing *pairing)
{
    double low = 0;
    double high = fmax(1, pairing->ours->settings.epsilon + pairing->theirs->settings.epsilon);
    for (;;) {
        double middle = low + (high - low) / 2;
        if (!(middle > low && middle < high))
            return high;
        if (passes(pairing, middle))
            high = middle;
        else
            low = middle;
    }
}

/* A fixed filter within the keys that it was sized for is taken at its target, if it has one. */
static double lowest_fixed_limit(const struct sbf_pairing *pairing)
{
    const struct sbf_stage *a = sbf_stages_of(pairing->ours).at,
                           *b = sbf_stages_of(pairing->theirs).at;
    const struct sbf_stage *sized = a->target > 0 ? a : b;
    bool within_size = sized->target > 0 && sbf_paired_count(a, b) <= sbf_stage_keys(sized);
    return within_size ? fmin(pairing->rate, sized->target) : pairing->rate;
}

static double lowest_limit(const struct sbf_pairing *pairing)
{
    return pairing->ours->settings.growing ? lowest_growing_limit(pairing)
                                           : lowest_fixed_limit(pairing);
}

static int pair(struct sbf_pairing *pairing, const scalebloom *a, const scalebloom *b,
                scalebloom_error *error)
{
    int status = a->settings.growing
                     ? 0
                     : sbf_stage_match_shape(sbf_stages_of(a).at, sbf_stages_of(b).at, 0, error);
    if (!status)
        sbf_pair(pairing, a, b);
    return status;
}

static int pair_within(struct sbf_pairing *pairing, const scalebloom *a, const scalebloom *b,
                       double limit, scalebloom_error *error)
{
    int status = pair(pairing, a, b, error);
    if (status || limit == 0 || (a->settings.growing && passes(pairing, limit)))
        return status;
    double needed = lowest_limit(pairing);
    return needed > limit ? sbf_fail_rate(needed, limit, error) : 0;
}

/* Only an input that holds keys, or has stages in the result, has a say in the next stage. */
static double next_capacity(const struct sbf_pairing *pairing)
{
    double wanted = fmax(pairing->own.count ? budget_of(pairing->ours).next : 1,
                         pairing->brings_keys ? budget_of(pairing->theirs).next : 1);
    return sbf_budget_next_in_proportion(&pairing->ours->settings, wanted, pairing->room);
}

static int apply(const struct sbf_pairing *pairing, scalebloom *into, double limit,
                 scalebloom_error *error)
{
    /* This comes first, because `into` may be the input that it is worked out from. */
    struct sbf_budget budget = {left_at(pairing, limit), next_capacity(pairing)};
    int status = sbf_pairing_apply(pairing, into, error);
    if (status)
        return status;
    struct sbf_chain *chain = sbf_chain_of(into);
    if (into->settings.growing) {
        sbf_filter_set_epsilon(into, limit);
        chain->budget = budget;
        if (sbf_chain_schedule(into)->charges_measured)
            chain->budget.left = sbf_budget_left_as_measured(budget.left, limit, pairing->rate);
    } else {
        sbf_filter_set_epsilon(into, fmax(limit, sbf_stages_of(into).at->target));
    }
    sbf_chain_reopen(into);
    return 0;
}

static int merge_alike(scalebloom *filter, const scalebloom *from, double limit,
                       scalebloom_error *error)
{
    struct sbf_pairing pairing;
    sbf_lock_shared(from->lock);
    int status = pair_within(&pairing, filter, from, limit, error);
    if (!status)
        status = apply(&pairing, filter, limit, error);
    sbf_unlock_shared(from->lock);
    return status;
}

/* Gives a stand-in for the smaller of two filters, where that can be spread over the larger. It is
 * the first filter's memory that the union takes. */
static int spread_either(scalebloom *spread[2], const scalebloom *a, const scalebloom *b,
                         scalebloom_error *error)
{
    int status = sbf_chain_spread(&spread[0], a, b, &a->options, error);
    return status ? status : sbf_chain_spread(&spread[1], b, a, &a->options, error);
}

int sbf_chain_merge(scalebloom *filter, const scalebloom *from, double limit,
                    scalebloom_error *error)
{
    scalebloom *spread[2] = {NULL, NULL};
    int status = spread_either(spread, filter, from, error);
    if (!status)
        status =
            merge_alike(spread[0] ? spread[0] : filter, spread[1] ? spread[1] : from, limit, error);
    if (!status && spread[0])
        sbf_chain_take(filter, spread[0]);
    else
        sbf_filter_free(spread[0] ? spread[0] : spread[1]);
    return status;
}

double sbf_chain_union_rate(const scalebloom *a, const scalebloom *b)
{
    scalebloom *spread[2] = {NULL, NULL};
    /* Without the memory to look, only 1 is sure not to be too low. */
    if (spread_either(spread, a, b, NULL))
        return 1;
    a = spread[0] ? spread[0] : a;
    b = spread[1] ? spread[1] : b;
    struct sbf_pairing pairing;
    sbf_lock_pair(a->lock, b->lock);
    double rate = pair(&pairing, a, b, NULL) ? (double)INFINITY : lowest_limit(&pairing);
    sbf_unlock_pair(a->lock, b->lock);
    sbf_filter_free(spread[0] ? spread[0] : spread[1]);
    return rate;
}

/* Merges the others into a copy of the first, or one alone into a copy of itself. If `needed` is
 * not NULL, it is raised to the rate that each step needs. */
static int merge_all(scalebloom **out, const scalebloom *const *filters, size_t count, double limit,
                     double *needed, scalebloom_error *error)
{
    scalebloom *result = NULL;
    int status = sbf_filter_copy(&result, filters[0], error);
    for (size_t i = count > 1; !status && i < count; i++) {
        if (needed)
            *needed = fmax(*needed, sbf_chain_union_rate(result, filters[i]));
        status = sbf_chain_merge(result, filters[i], limit, error);
        if (status == SCALEBLOOM_EMISMATCH && count > 2)
            sbf_error_about_input(error, status, i);
    }
    return sbf_filter_finish(out, result, status);
}

int sbf_chain_unite(scalebloom **out, const scalebloom *const *filters, size_t count, double limit,
                    scalebloom_error *error)
{
    int status = merge_all(out, filters, count, limit, NULL, error);
    if (status != SCALEBLOOM_ERATE || count <= 2)
        return status;

    /* That names the rate of one step. The rate that does for all is found by making the union with
     * no limit, and has a margin because the limit itself has a small say in what a step needs. */
    const double margin = 1.01;
    double needed = 0, no_limit = 1;
    for (size_t i = 0; i < count; i++)
        no_limit += filters[i]->settings.epsilon;
    scalebloom *trial = NULL;
    status = merge_all(&trial, filters, count, no_limit, &needed, error);
    sbf_filter_free(trial);
    return status ? status : sbf_fail_rate(fmin(needed * margin, fmax(needed, 1)), limit, error);
}

/* Whether a union keeps the rate asked for, and the budget that it leaves. */
#include "base/error.h"
#include "chain/chain.h"
#include "chain/match.h"
#include "chain/pairing.h"
#include "core/lock.h"
#include "format/dispatch.h"

#include <math.h>

static double left_at(const struct sbf_pairing *pairing, double limit)
{
    const scalebloom *a = pairing->ours, *b = pairing->theirs;
    double left = sbf_pairing_left(pairing, limit);
    /* These floors hold in exact arithmetic; this keeps them after rounding. */
    if (limit >= a->settings.epsilon && !pairing->appends)
        left = fmax(left, a->budget.left);
    if (limit >= b->settings.epsilon && !pairing->own.count)
        left = fmax(left, b->budget.left);
    if (limit >= a->settings.epsilon + b->settings.epsilon)
        left = fmax(left, a->budget.left + b->budget.left);
    return left;
}

static bool passes(const struct sbf_pairing *pairing, double limit)
{
    const scalebloom *a = pairing->ours, *b = pairing->theirs;
    double room = fmin(sbf_budget_next_target(&a->settings, a->budget),
                       sbf_budget_next_target(&b->settings, b->budget));
    return pairing->rate <= limit && left_at(pairing, limit) >= room;
}

/* By bisection, so that the answer is exact whatever `passes` rounds. */
static double lowest_growing_limit(const struct sbf_pairing *pairing)
{
    double low = 0;
    double high = fmax(1, pairing->ours->settings.epsilon + pairing->theirs->settings.epsilon);
    for (;;) {
        double middle = low + (high - low) / 2;
        if (!(middle > low && middle < high))
            return high;
        *(passes(pairing, middle) ? &high : &low) = middle;
    }
}

/* A fixed filter within the keys that it was sized for is taken at its target, if it has one. */
static double lowest_fixed_limit(const struct sbf_pairing *pairing)
{
    const struct sbf_stage *a = sbf_stages_of(pairing->ours).at,
                           *b = sbf_stages_of(pairing->theirs).at;
    const struct sbf_stage *sized = a->target > 0 ? a : b;
    bool vouched = sized->target > 0 && sbf_paired_count(a, b) <= sbf_stage_keys(sized);
    return vouched ? fmin(pairing->rate, sized->target) : pairing->rate;
}

static double lowest_limit(const struct sbf_pairing *pairing)
{
    return sbf_grows(&pairing->ours->settings) ? lowest_growing_limit(pairing)
                                               : lowest_fixed_limit(pairing);
}

/* To three digits, so that the figure in a message passes when it is typed back in. */
static double round_up(double rate)
{
    double unit = pow(10, floor(log10(rate)) - 2);
    return fmin(ceil(rate * (1 + 1e-9) / unit) * unit, fmax(rate, 1));
}

/* Pairs the two and sets `*limit` to the one in force, which is 0 for none. */
static int plan(struct sbf_pairing *pairing, const scalebloom *a, const scalebloom *b,
                double *limit, scalebloom_error *error)
{
    if (!(*limit >= 0 && *limit <= fmax(1, a->settings.epsilon + b->settings.epsilon)))
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "max_rate is %.15g; it takes 0 to 1", *limit);
    int status = sbf_match_for_union(a, b, error);
    if (status)
        return status;
    if (*limit == 0)
        *limit = fmax(a->settings.epsilon, b->settings.epsilon);
    sbf_pair(pairing, a, b);
    if (*limit == 0 || (sbf_grows(&a->settings) && passes(pairing, *limit)))
        return 0;
    double needed = lowest_limit(pairing);
    if (needed > *limit)
        return SBF_FAIL(error, SCALEBLOOM_ERATE,
                        "the union needs a rate of %.3g, and %.15g is allowed; allow more, or make "
                        "the parts with shards set to their number",
                        round_up(needed), *limit);
    return 0;
}

/* The next stage opens when all the others are full, so their room is the keys that it follows. */
static double next_capacity(const struct sbf_pairing *pairing)
{
    const double least_allowed_growth = 4;
    const scalebloom *a = pairing->ours, *b = pairing->theirs;
    double next =
        fmax(pairing->own.count ? a->budget.next : 1, pairing->brings_keys ? b->budget.next : 1);
    double most = fmax(a->settings.growth, least_allowed_growth) * pairing->room;
    return fmax(fmin(next, most / a->settings.shards), 1);
}

static int apply(const struct sbf_pairing *pairing, scalebloom *into, double limit,
                 scalebloom_error *error)
{
    /* These first, while `ours` is as it was. */
    struct sbf_budget budget = {left_at(pairing, limit), next_capacity(pairing)};
    int status = sbf_pairing_apply(pairing, into, error);
    if (status)
        return status;
    if (sbf_grows(&into->settings)) {
        into->settings.epsilon = limit;
        into->budget = budget;
        /* Stages that measure past their targets, as overlaid ones do, have spent more than those.
         * The floor leaves a filter that is exactly at its limit able to grow. One that follows a
         * foreign schedule must keep that program's budget. */
        if (!sbf_chain_on_schedule(into) && limit < 1)
            into->budget.left = fmin(budget.left, fmax(limit - pairing->rate, budget.left / 1024));
    } else {
        into->settings.epsilon = fmax(limit, sbf_stages_of(into).at->target);
    }
    sbf_chain_reopen(into);
    return 0;
}

int scalebloom_union(scalebloom **out, const scalebloom *a, const scalebloom *b, double max_rate,
                     scalebloom_error *error)
{
    if (!out)
        return SBF_FAIL_NULL(error, "out");
    *out = NULL;
    if (!a || !b)
        return SBF_FAIL_NULL(error, "a filter");
    struct sbf_pairing pairing;
    scalebloom *result = NULL;
    int status = sbf_format_verify(a, error);
    if (!status)
        status = sbf_format_verify(b, error);
    if (status)
        return status;
    sbf_lock_pair(a, b);
    status = plan(&pairing, a, b, &max_rate, error);
    if (!status)
        status = sbf_chain_copy(&result, a, error);
    if (!status)
        status = apply(&pairing, result, max_rate, error);
    sbf_unlock_pair(a, b);
    return sbf_filter_finish(out, result, status);
}

int scalebloom_merge(scalebloom *into, const scalebloom *from, double max_rate,
                     scalebloom_error *error)
{
    int status = from ? sbf_filter_check_writable(into, error) : SBF_FAIL_NULL(error, "from");
    if (!status)
        status = sbf_format_verify(from, error);
    if (status)
        return status;
    struct sbf_pairing pairing;
    sbf_lock(from);
    status = plan(&pairing, into, from, &max_rate, error);
    if (!status)
        status = apply(&pairing, into, max_rate, error);
    sbf_unlock(from);
    return status;
}

double scalebloom_union_rate(const scalebloom *a, const scalebloom *b)
{
    double rate = INFINITY;
    sbf_lock_pair(a, b);
    if (sbf_match_for_union(a, b, NULL) == 0) {
        struct sbf_pairing pairing;
        sbf_pair(&pairing, a, b);
        rate = lowest_limit(&pairing);
    }
    sbf_unlock_pair(a, b);
    return rate;
}

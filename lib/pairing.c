#include "pairing.h"

#include "chain.h"

#include <math.h>

/* How well one of our stages suits an incoming one; the later the better. */
enum fit {
    APART,
    SUMMED,
    NESTED,
    COVERED
};

static bool nested(const struct sbf_stage *a, const struct sbf_stage *b)
{
    return sbf_stage_contains(a, b) || sbf_stage_contains(b, a);
}

uint64_t sbf_paired_count(const struct sbf_stage *a, const struct sbf_stage *b)
{
    if (nested(a, b))
        return a->count > b->count ? a->count : b->count;
    return sbf_saturating_add(a->count, b->count);
}

static double rate_of(const scalebloom *filter, const struct sbf_stage *a,
                      const struct sbf_stage *b, uint64_t count)
{
    return sbf_stage_rate(filter, filter->settings.scheme->rate(a, b), count);
}

static enum fit fit_of(const struct sbf_pairing *pairing, size_t index,
                       const struct sbf_stage *incoming)
{
    const struct sbf_stage *stage = &sbf_stages_of(pairing->ours).at[index];
    if (!sbf_stage_alike(stage, incoming))
        return APART;
    if (stage->count >= incoming->count && sbf_stage_contains(stage, incoming))
        return COVERED;
    if (pairing->partner[index])
        return APART;
    if (nested(stage, incoming))
        return NESTED;
    uint64_t sum = sbf_saturating_add(stage->count, incoming->count);
    if (sum <= sbf_stage_keys(stage) ||
        rate_of(pairing->ours, stage, incoming, sum) <= stage->target)
        return SUMMED;
    return APART;
}

static void place(struct sbf_pairing *pairing, size_t index)
{
    const struct sbf_stage *incoming = &sbf_stages_of(pairing->theirs).at[index];
    if (sbf_stage_empty(incoming))
        return;
    enum fit best = APART;
    size_t best_index = 0;
    for (size_t i = 0; i < sbf_stages_of(pairing->ours).count && best != COVERED; i++) {
        enum fit fit = fit_of(pairing, i, incoming);
        if (fit > best) {
            best = fit;
            best_index = i;
        }
    }
    if (best == APART)
        pairing->kept[index] = pairing->appends = true;
    else if (best != COVERED)
        pairing->partner[best_index] = (uint16_t)(index + 1);
}

static void add_rate(struct sbf_pairing *pairing, const struct sbf_stage *a,
                     const struct sbf_stage *b)
{
    uint64_t count = a == b ? a->count : sbf_paired_count(a, b);
    double rate = rate_of(pairing->ours, a, b, count);
    if (sbf_grows(&pairing->ours->settings) && count < a->capacity)
        rate = fmax(rate, a->target);
    pairing->rate = sbf_either_rate(pairing->rate, rate);
}

void sbf_pair(struct sbf_pairing *pairing, const scalebloom *ours, const scalebloom *theirs)
{
    *pairing = (struct sbf_pairing){.ours = ours, .theirs = theirs};
    struct sbf_stages own = sbf_stages_of(ours), incoming = sbf_stages_of(theirs);
    if (sbf_grows(&ours->settings))
        for (size_t i = 0; i < incoming.count; i++)
            place(pairing, i);
    else
        pairing->partner[0] = 1;

    for (size_t i = 0; i < own.count; i++)
        add_rate(pairing, &own.at[i],
                 pairing->partner[i] ? &incoming.at[pairing->partner[i] - 1] : &own.at[i]);
    for (size_t i = 0; i < incoming.count; i++)
        if (pairing->kept[i])
            add_rate(pairing, &incoming.at[i], &incoming.at[i]);
}

double sbf_pairing_left(const struct sbf_pairing *pairing, double limit)
{
    struct sbf_stages own = sbf_stages_of(pairing->ours), incoming = sbf_stages_of(pairing->theirs);
    for (size_t i = 0; i < own.count; i++)
        limit -= own.at[i].target;
    for (size_t i = 0; i < incoming.count; i++)
        if (pairing->kept[i])
            limit -= incoming.at[i].target;
    return limit;
}

int sbf_pairing_apply(const struct sbf_pairing *pairing, scalebloom *into, scalebloom_error *error)
{
    struct sbf_stages incoming = sbf_stages_of(pairing->theirs);
    size_t own_count = sbf_stages_of(into).count;
    int status = sbf_chain_append(into, incoming, pairing->kept, error);
    for (size_t i = 0; !status && i < own_count; i++) {
        if (pairing->partner[i]) {
            struct sbf_stage *stage = &sbf_stages_of(into).at[i];
            const struct sbf_stage *partner = &incoming.at[pairing->partner[i] - 1];
            stage->count = sbf_paired_count(stage, partner);
            sbf_stage_or(stage, partner);
        }
    }
    return status;
}

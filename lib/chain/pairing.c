#include "chain/pairing.h"

#include "base/reproducible.h"
#include "chain/measure.h"
#include "chain/scheme/textbook.h"

#include <math.h>

static uint64_t count_at_fill(const struct sbf_stage *a, const struct sbf_stage *b, double fill)
{
    uint64_t larger = a->count > b->count ? a->count : b->count;
    if (sbf_stage_contains(a, b) || sbf_stage_contains(b, a))
        return larger;
    uint64_t sum = sbf_saturating_add(a->count, b->count);
    double shown = sbf_textbook_most_keys(a, fill);
    return shown >= (double)sum ? sum : shown > (double)larger ? (uint64_t)shown : larger;
}

uint64_t sbf_paired_count(const struct sbf_stage *a, const struct sbf_stage *b)
{
    return count_at_fill(a, b, sbf_fill_of(a, b));
}

/* How many of the incoming stage's bits the other lacks, in their first line alone. That tells a
 * near copy from an unrelated stage without reading either whole. */
static int sampled_difference(const struct sbf_stage *stage, const struct sbf_stage *incoming)
{
    int lacking = 0;
    for (size_t at = 0; at < SBF_LINE; at += sizeof(uint64_t))
        lacking +=
            __builtin_popcountll(sbf_word_at(incoming->data + at) & ~sbf_word_at(stage->data + at));
    return lacking;
}

/* Candidates among our stages, each as 1 + its index, or 0 for none. */
struct candidates {
    size_t nested;  /* the bits of one contain the other's */
    size_t roomy;   /* it was sized for the keys of both */
    size_t nearest; /* the likeliest to share most of its keys */
    int difference;
};

static void consider(struct candidates *found, const struct sbf_stage *stage, size_t number,
                     const struct sbf_stage *incoming)
{
    if (!found->nested &&
        (sbf_stage_contains(stage, incoming) || sbf_stage_contains(incoming, stage)))
        found->nested = number;
    if (!found->roomy && sbf_saturating_add(stage->count, incoming->count) <= sbf_stage_keys(stage))
        found->roomy = number;
    int difference = sampled_difference(stage, incoming);
    if (!found->nearest || difference < found->difference) {
        found->nearest = number;
        found->difference = difference;
    }
}

/* Only one OR is measured for an incoming stage, so its cost hardly depends on how many we have. */
static void place(struct sbf_pairing *pairing, const struct sbf_stage *incoming, size_t index)
{
    struct candidates found = {0};
    for (size_t i = 0; i < pairing->own.count; i++) {
        const struct sbf_stage *stage = &pairing->own.at[i];
        if (!sbf_stage_alike(stage, incoming))
            continue;
        if (stage->count >= incoming->count && sbf_stage_contains(stage, incoming))
            return;
        if (!pairing->partner[i])
            consider(&found, stage, i + 1, incoming);
    }
    size_t chosen = found.nested ? found.nested : found.roomy;
    if (!chosen && found.nearest) {
        const struct sbf_stage *stage = &pairing->own.at[found.nearest - 1];
        uint64_t sum = sbf_saturating_add(stage->count, incoming->count);
        struct sbf_census census =
            sbf_census_of(stage, incoming, sbf_has_half_lines(pairing->ours), NULL);
        if (sbf_census_rate(pairing->ours, stage, census, sum) <= stage->target)
            chosen = found.nearest;
    }
    if (chosen)
        pairing->partner[chosen - 1] = (uint16_t)(index + 1);
    else
        pairing->kept[index] = pairing->appends = true;
}

static void place_all(struct sbf_pairing *pairing, struct sbf_stages incoming)
{
    for (size_t i = 0; i < incoming.count; i++) {
        if (!sbf_stage_empty(&incoming.at[i])) {
            pairing->brings_keys = true;
            place(pairing, &incoming.at[i], i);
        }
    }
    /* An empty filter is charged nothing, whichever side of the union it is on. */
    if (pairing->appends && pairing->own.count == 1 && !pairing->partner[0] &&
        sbf_stage_empty(pairing->own.at))
        pairing->own.count = 0;
}

static void add_to_totals(struct sbf_pairing *pairing, const struct sbf_stage *stage,
                          uint64_t count, double rate)
{
    if (pairing->ours->settings.growing && count < stage->capacity)
        rate = fmax(rate, stage->target);
    pairing->rate = sbf_either_rate(pairing->rate, rate);
    pairing->room += (double)sbf_stage_keys(stage);
}

/* `partner` is NULL for a stage that stays as it is. */
static void add_stage(struct sbf_pairing *pairing, const struct sbf_stage *stage,
                      const struct sbf_stage *partner)
{
    if (!partner) {
        add_to_totals(pairing, stage, stage->count, sbf_stage_rate(pairing->ours, stage));
        return;
    }
    struct sbf_census census =
        sbf_census_of(stage, partner, sbf_has_half_lines(pairing->ours), NULL);
    uint64_t count = count_at_fill(stage, partner, census.fill);
    add_to_totals(pairing, stage, count, sbf_census_rate(pairing->ours, stage, census, count));
}

void sbf_pair(struct sbf_pairing *pairing, const scalebloom *ours, const scalebloom *theirs)
{
    *pairing = (struct sbf_pairing){.ours = ours, .theirs = theirs, .own = sbf_stages_of(ours)};
    struct sbf_stages incoming = sbf_stages_of(theirs);
    if (ours->settings.growing)
        place_all(pairing, incoming);
    else
        pairing->partner[0] = 1;

    for (size_t i = 0; i < pairing->own.count; i++)
        add_stage(pairing, &pairing->own.at[i],
                  pairing->partner[i] ? &incoming.at[pairing->partner[i] - 1] : NULL);
    for (size_t i = 0; i < incoming.count; i++)
        if (pairing->kept[i])
            add_stage(pairing, &incoming.at[i], NULL);
}

double sbf_pairing_left(const struct sbf_pairing *pairing, double limit)
{
    struct sbf_stages incoming = sbf_stages_of(pairing->theirs);
    for (size_t i = 0; i < pairing->own.count; i++)
        limit -= pairing->own.at[i].target;
    for (size_t i = 0; i < incoming.count; i++)
        if (pairing->kept[i])
            limit -= incoming.at[i].target;
    return limit;
}

int sbf_pairing_apply(const struct sbf_pairing *pairing, scalebloom *into, scalebloom_error *error)
{
    struct sbf_stages incoming = sbf_stages_of(pairing->theirs);
    int status = sbf_chain_append(into, incoming, pairing->kept, error);
    if (status)
        return status;
    if (!pairing->own.count)
        sbf_chain_drop_first(into);
    for (size_t i = 0; i < pairing->own.count; i++) {
        if (pairing->partner[i]) {
            struct sbf_stage *stage = &sbf_stages_of(into).at[i];
            const struct sbf_stage *partner = &incoming.at[pairing->partner[i] - 1];
            stage->count = sbf_paired_count(stage, partner);
            sbf_stage_or(stage, partner);
        }
    }
    if (pairing->appends)
        sbf_chain_remember_rates(into);
    return 0;
}

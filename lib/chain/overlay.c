/* The plain stage-by-stage OR, which promises no rate. */
#include "base/error.h"
#include "chain/combine.h"

/* Growing chains need the same settings, and like stages as far as both go. */
static int match(const scalebloom *a, const scalebloom *b, scalebloom_error *error)
{
    bool growing = a->settings.growing;
    int status = growing ? sbf_settings_match(&a->settings, &b->settings, error) : 0;
    struct sbf_stages ours = sbf_stages_of(a), theirs = sbf_stages_of(b);
    for (size_t i = 0; !status && i < ours.count && i < theirs.count; i++) {
        status = sbf_stage_match_shape(&ours.at[i], &theirs.at[i], i, error);
        if (!status && growing && !sbf_stage_alike(&ours.at[i], &theirs.at[i]))
            return SBF_FAIL(error, SCALEBLOOM_EMISMATCH,
                            "the capacity or target of stage %zu differs", i);
    }
    return status;
}

static int overlay(scalebloom *filter, const scalebloom *from, scalebloom_error *error)
{
    int status = match(filter, from, error);
    if (status)
        return status;
    struct sbf_stages theirs = sbf_stages_of(from);
    size_t common = sbf_at_most(theirs.count, sbf_stages_of(filter).count);
    if (theirs.count > common) {
        status = sbf_chain_append(
            filter, (struct sbf_stages){theirs.at + common, theirs.count - common}, NULL, error);
        if (status)
            return status;
        sbf_chain_of(filter)->budget = sbf_chain_of(from)->budget;
    }
    for (size_t i = 0; i < common; i++) {
        struct sbf_stage *stage = &sbf_stages_of(filter).at[i];
        sbf_stage_or(stage, &theirs.at[i]);
        stage->count = sbf_saturating_add(stage->count, theirs.at[i].count);
        if (filter->settings.growing && stage->count > sbf_stage_keys(stage))
            stage->count = sbf_stage_keys(stage);
    }
    sbf_chain_reopen(filter);
    return 0;
}

int sbf_chain_overlay(scalebloom *filter, const scalebloom *from, scalebloom_error *error)
{
    sbf_lock_shared(from->lock);
    int status = overlay(filter, from, error);
    sbf_unlock_shared(from->lock);
    return status;
}

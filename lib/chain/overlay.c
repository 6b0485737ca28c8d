/* The plain stage-by-stage OR, which promises no rate. */
#include "base/error.h"
#include "chain/chain.h"
#include "chain/match.h"
#include "core/lock.h"
#include "format/dispatch.h"

static int overlay(scalebloom *into, const scalebloom *from, scalebloom_error *error)
{
    int status = sbf_match_for_overlay(into, from, error);
    if (status)
        return status;
    struct sbf_stages theirs = sbf_stages_of(from);
    size_t common = sbf_at_most(theirs.count, sbf_stages_of(into).count);
    if (theirs.count > common) {
        status = sbf_chain_append(
            into, (struct sbf_stages){theirs.at + common, theirs.count - common}, NULL, error);
        if (status)
            return status;
        into->budget = from->budget;
    }
    for (size_t i = 0; i < common; i++) {
        struct sbf_stage *stage = &sbf_stages_of(into).at[i];
        sbf_stage_or(stage, &theirs.at[i]);
        stage->count = sbf_saturating_add(stage->count, theirs.at[i].count);
        if (sbf_grows(&into->settings) && stage->count > sbf_stage_keys(stage))
            stage->count = sbf_stage_keys(stage);
    }
    sbf_chain_reopen(into);
    return 0;
}

int scalebloom_overlay(scalebloom *into, const scalebloom *from, scalebloom_error *error)
{
    int status = from ? sbf_filter_check_writable(into, error) : SBF_FAIL_NULL(error, "from");
    if (!status)
        status = sbf_format_verify(from, error);
    if (status)
        return status;
    sbf_lock(from);
    status = overlay(into, from, error);
    sbf_unlock(from);
    return status;
}

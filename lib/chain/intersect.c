/* The intersection of two fixed filters, which is the AND of their bits. */
#include "base/error.h"
#include "chain/combine.h"
#include "chain/scheme/textbook.h"

#include <math.h>

int sbf_chain_intersect(scalebloom **out, const scalebloom *a, const scalebloom *b,
                        scalebloom_error *error)
{
    if (a->settings.growing)
        return SBF_FAIL(error, SCALEBLOOM_ENOTSUP,
                        "growing chains cannot be intersected, since a key may lie in any stage of "
                        "each; use tables, or fixed filters of one shape");
    const struct sbf_stage *theirs = sbf_stages_of(b).at;
    int status = sbf_stage_match_shape(sbf_stages_of(a).at, theirs, 0, error);
    if (!status)
        status = sbf_filter_copy(out, a, error);
    if (status)
        return status;
    struct sbf_stage *stage = sbf_stages_of(*out).at;
    sbf_lock_shared(b->lock);
    sbf_stage_and(stage, theirs);
    if (theirs->count < stage->count)
        stage->count = theirs->count;
    sbf_unlock_shared(b->lock);
    double shown = sbf_textbook_most_keys(stage, sbf_fill_of(stage, stage));
    if (shown < (double)stage->count)
        stage->count = (uint64_t)shown;
    sbf_filter_set_epsilon(*out, fmax(a->settings.epsilon, b->settings.epsilon));
    return 0;
}

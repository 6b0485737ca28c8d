/* Putting digests into the chain: which stage each goes to, and when the next one opens. */
#ifndef SBF_INSERT_H
#define SBF_INSERT_H

#include "core/filter.h"

/* How many more keys the stage takes. */
SBF_INLINE uint64_t sbf_room(const scalebloom *filter, const struct sbf_stage *stage)
{
    if (SBF_LIKELY(stage->count < stage->capacity) && sbf_grows(&filter->settings))
        return stage->capacity - stage->count;
    return sbf_grows(&filter->settings) ? 0 : UINT64_MAX;
}

/* Adds the first `*count` digests in order; `picks` counts up from 0, and is used up. On failure
 * `*count` is lowered to those that are in. `is_new` may be NULL. */
int sbf_insert(scalebloom *filter, const scalebloom_digest *digests, sbf_pick *picks, size_t *count,
               bool *is_new);

#endif

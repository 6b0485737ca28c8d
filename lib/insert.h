/* Putting digests into the chain: which stage each goes to, and when the next one opens. */
#ifndef SBF_INSERT_H
#define SBF_INSERT_H

#include "filter.h"

/* How many more keys the stage takes. */
SBF_INLINE uint64_t sbf_room(const scalebloom *filter, const struct sbf_stage *stage)
{
    if (SBF_LIKELY(stage->count < stage->capacity) && sbf_grows(&filter->settings))
        return stage->capacity - stage->count;
    return sbf_grows(&filter->settings) ? 0 : UINT64_MAX;
}

/* Adds up to SBF_RUN digests in order. The first `*done` are in, and held[i] says of each of those
 * whether it was there before. */
int sbf_insert(scalebloom *filter, const scalebloom_digest *digests, size_t count, bool *held,
               size_t *done);

#endif

/* Looking a run of keys up in the chain, and adding it: which stage each key goes to, and when the
 * next one opens. */
#ifndef SBF_CHAIN_RUN_H
#define SBF_CHAIN_RUN_H

#include "chain/chain.h"

/* How many more keys the stage takes. */
SBF_INLINE uint64_t sbf_room(const scalebloom *filter, const struct sbf_stage *stage)
{
    if (!filter->settings.growing)
        return UINT64_MAX;
    return SBF_LIKELY(stage->count < stage->capacity) ? stage->capacity - stage->count : 0;
}

/* As in struct sbf_kind. */
int sbf_chain_add_run(scalebloom *filter, struct sbf_run *run, bool *is_new);
size_t sbf_chain_has_run(const scalebloom *filter, struct sbf_run *run, bool *found,
                         bool expect_hits);

/* Adds one key as a run, which copes with a full stage and with other threads. */
int sbf_chain_add_slowly(scalebloom *filter, scalebloom_digest digest);

#endif

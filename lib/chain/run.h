/* Looking a run of keys up in the chain, and adding it: which stage each key goes to, and when the
 * next one opens. */
#ifndef SBF_CHAIN_RUN_H
#define SBF_CHAIN_RUN_H

#include "chain/chain.h"

/* As in struct sbf_kind. */
uint64_t sbf_chain_room(const scalebloom *filter, double rate);

/* What SCALEBLOOM_NO_OVERFILL still allows. The caller holds the lock. */
uint64_t sbf_room_before_overfull(const scalebloom *filter);

/* How many more keys the stage takes. */
SBF_INLINE uint64_t sbf_room(const scalebloom *filter, const struct sbf_stage *stage)
{
    uint64_t most = filter->settings.growing ? stage->capacity : sbf_chain_of(filter)->fixed_limit;
    return SBF_LIKELY(stage->count < most) ? most - stage->count : 0;
}

/* As in struct sbf_kind. */
int sbf_chain_add_run(scalebloom *filter, struct sbf_run *run, bool *is_new);
size_t sbf_chain_has_run(const scalebloom *filter, struct sbf_run *run, bool *found,
                         bool expect_hits);

/* Adds one key as a run, which copes with a full stage and with other threads. */
int sbf_chain_add_slowly(scalebloom *filter, scalebloom_digest digest);

#endif

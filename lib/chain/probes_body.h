/* Makes a struct sbf_probe_sets named `probes`. It is a template, so that the chain's rules for one
 * key are written once and still compiled into each inner loop. The including file first defines:
 *
 *   PROBE_KERNEL                             its scalebloom_kernel
 *   PROBE_TARGET                             the attribute that enables its instructions
 *   stage_holds(stage, digest, shared)       whether one stage holds the key
 *   stages_hold(stages, digest, shared)      whether any of the stages holds the key
 *   set_unless_held(stages, open, digest)    sets its bits in `open` if none does, and says so
 *   set_key(stage, digest, shared)           sets its bits, and says whether all were set before
 *   prefetch_key(stage, digest)              starts to fetch what set_key will touch
 *   sift and insert                          as in struct sbf_probes, and then `shared`
 *
 * `shared` says that another thread may be writing. It is a constant in each function here. */
#include "chain/run.h"

/* A file that includes this twice defines PROBE, to give each set's functions names of their own.
 */
#ifndef PROBE
#define PROBE(name) name
#endif

static PROBE_TARGET bool PROBE(has_alone)(const scalebloom *filter, scalebloom_digest digest)
{
    return stages_hold(sbf_stages_of(filter), digest, false);
}

static PROBE_TARGET bool PROBE(has_shared)(const scalebloom *filter, scalebloom_digest digest)
{
    return stages_hold(sbf_stages_of(filter), digest, true);
}

static PROBE_TARGET bool PROBE(fixed_has_alone)(const scalebloom *filter, scalebloom_digest digest)
{
    return stage_holds(sbf_stages_of(filter).at, digest, false);
}

static PROBE_TARGET int PROBE(add_alone)(scalebloom *filter, scalebloom_digest digest)
{
    struct sbf_stages stages = sbf_stages_of(filter);
    struct sbf_stage *open = &stages.at[sbf_open_index(filter)];
    if (!SBF_LIKELY(sbf_room(filter, open)))
        return sbf_chain_add_slowly(filter, digest);
    if (!set_unless_held(stages, open, digest))
        return 0;
    open->count++;
    return 1;
}

/* The lookup needs no lock. Only the open stage can have gained the key since, and setting its bits
 * there tells. */
static PROBE_TARGET int PROBE(add_shared)(scalebloom *filter, scalebloom_digest digest)
{
    size_t index = sbf_open_index(filter);
    if (stages_hold(sbf_stages_of(filter), digest, true))
        return 0;
    sbf_lock(filter->lock);
    struct sbf_stage *open = &sbf_stages_of(filter).at[index];
    bool has_room = SBF_LIKELY(sbf_room(filter, open));
    bool is_new = has_room && !set_key(open, digest, true);
    open->count += is_new;
    sbf_unlock(filter->lock);
    return has_room ? is_new : sbf_chain_add_slowly(filter, digest);
}

SBF_INLINE PROBE_TARGET int PROBE(add_distinct)(scalebloom *filter, scalebloom_digest digest,
                                                bool shared)
{
    sbf_lock(shared ? filter->lock : NULL);
    struct sbf_stage *open = &sbf_stages_of(filter).at[sbf_open_index(filter)];
    bool has_room = SBF_LIKELY(sbf_room(filter, open));
    if (has_room)
        set_key(open, digest, shared);
    open->count += has_room;
    sbf_unlock(shared ? filter->lock : NULL);
    return has_room ? 1 : sbf_chain_add_slowly(filter, digest);
}

static PROBE_TARGET int PROBE(add_distinct_alone)(scalebloom *filter, scalebloom_digest digest)
{
    return PROBE(add_distinct)(filter, digest, false);
}

static PROBE_TARGET int PROBE(add_distinct_shared)(scalebloom *filter, scalebloom_digest digest)
{
    return PROBE(add_distinct)(filter, digest, true);
}

/* Each step's memory is fetched while the next step's keys are being hashed. */
SBF_INLINE PROBE_TARGET void PROBE(set)(const struct sbf_stage *into, struct sbf_run *run,
                                        size_t first, size_t end, bool shared)
{
    enum {
        STEP = 32
    };
    /* A copy, which the compiler knows that no store to the bits can change. */
    const struct sbf_stage stage = *into;
    for (size_t fetched = first, done = first; done < sbf_at_most(end, run->count);) {
        size_t ready = fetched, reach = sbf_at_most(fetched + STEP, end);
        for (reach = sbf_at_most(sbf_run_hash(run, reach), reach); fetched < reach; fetched++)
            prefetch_key(&stage, run->digests[fetched]);
        for (; done < ready; done++)
            set_key(&stage, run->digests[done], shared);
    }
}

static PROBE_TARGET void PROBE(set_alone)(const struct sbf_stage *stage, struct sbf_run *run,
                                          size_t first, size_t end)
{
    PROBE(set)(stage, run, first, end, false);
}

static PROBE_TARGET void PROBE(set_shared)(const struct sbf_stage *stage, struct sbf_run *run,
                                           size_t first, size_t end)
{
    PROBE(set)(stage, run, first, end, true);
}

static PROBE_TARGET void PROBE(sift_alone)(struct sbf_stages stages, struct sbf_pending *keys,
                                           bool *absent, bool expect_hits)
{
    *keys = sift(stages, *keys, absent, expect_hits, false);
}

static PROBE_TARGET void PROBE(sift_shared)(struct sbf_stages stages, struct sbf_pending *keys,
                                            bool *absent, bool expect_hits)
{
    *keys = sift(stages, *keys, absent, expect_hits, true);
}

static PROBE_TARGET size_t PROBE(insert_alone)(const struct sbf_stage *stage,
                                               const struct sbf_pending *keys, bool *absent)
{
    return insert(stage, *keys, absent, false);
}

static PROBE_TARGET size_t PROBE(insert_shared)(const struct sbf_stage *stage,
                                                const struct sbf_pending *keys, bool *absent)
{
    return insert(stage, *keys, absent, true);
}

static const struct sbf_probe_sets PROBE(probes) = {
    .alone = {PROBE(has_alone), PROBE(fixed_has_alone), PROBE(add_alone), PROBE(add_distinct_alone),
              PROBE(sift_alone), PROBE(insert_alone), PROBE(set_alone)},
    .shared = {PROBE(has_shared), PROBE(has_shared), PROBE(add_shared), PROBE(add_distinct_shared),
               PROBE(sift_shared), PROBE(insert_shared), PROBE(set_shared)},
    .kernel = PROBE_KERNEL,
};

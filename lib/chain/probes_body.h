/* Makes a struct sbf_probe_sets named `probes`. It is a template, so that the chain's rules for one
 * key are written once and still compiled into each inner loop. The including file first defines:
 *
 *   PROBE_KERNEL                             its scalebloom_kernel
 *   PROBE_TARGET                             the attribute that enables its instructions
 *   stages_hold(stages, digest, shared)      whether any of the stages holds the key
 *   set_unless_held(stages, open, digest)    sets its bits in `open` if none does, and says so
 *   sift(stages, keys, expect_hits, shared)  as in struct sbf_probes
 *   insert(stage, keys, shared)              likewise
 *
 * `shared` says that another thread may be writing. It is a constant in each function here. */
#include "chain/run.h"

static PROBE_TARGET bool has_alone(const scalebloom *filter, scalebloom_digest digest)
{
    return stages_hold(sbf_stages_of(filter), digest, false);
}

static PROBE_TARGET bool has_shared(const scalebloom *filter, scalebloom_digest digest)
{
    return stages_hold(sbf_stages_of(filter), digest, true);
}

static PROBE_TARGET int add_alone(scalebloom *filter, scalebloom_digest digest)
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

static PROBE_TARGET size_t sift_alone(struct sbf_stages stages, const struct sbf_pending *keys,
                                      bool expect_hits)
{
    return sift(stages, *keys, expect_hits, false);
}

static PROBE_TARGET size_t sift_shared(struct sbf_stages stages, const struct sbf_pending *keys,
                                       bool expect_hits)
{
    return sift(stages, *keys, expect_hits, true);
}

static PROBE_TARGET size_t insert_alone(const struct sbf_stage *stage,
                                        const struct sbf_pending *keys)
{
    return insert(stage, *keys, false);
}

static PROBE_TARGET size_t insert_shared(const struct sbf_stage *stage,
                                         const struct sbf_pending *keys)
{
    return insert(stage, *keys, true);
}

static const struct sbf_probe_sets probes = {
    .alone = {has_alone, add_alone, sift_alone, insert_alone},
    .shared = {has_shared, sbf_chain_add_slowly, sift_shared, insert_shared},
    .kernel = PROBE_KERNEL,
};

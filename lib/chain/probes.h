/* What the chain asks of a scheme's or a kernel's inner loops. probes_body.h makes them. */
#ifndef SBF_CHAIN_PROBES_H
#define SBF_CHAIN_PROBES_H

#include "chain/stage.h"
#include "core/run.h"

/* The keys of a run that are still in question, in order. */
struct sbf_pending {
    const scalebloom_digest *digests; /* the whole run's */
    uint16_t *places;                 /* where each pending key's is among those */
    size_t count;
};

struct sbf_probes {
    /* The handle's calls for one key. */
    bool (*has)(const scalebloom *filter, scalebloom_digest digest);
    int (*add)(scalebloom *filter, scalebloom_digest digest);

    /* The other two keep in `places` the keys that were absent, and return how many those are. */

    /* Looks the keys up in the stages. `expect_hits` is a guess, which affects only the speed. */
    size_t (*sift)(struct sbf_stages stages, const struct sbf_pending *keys, bool expect_hits);

    /* Sets each key's bits in turn. */
    size_t (*insert)(const struct sbf_stage *stage, const struct sbf_pending *keys);
};

/* A scheme or a kernel has two sets: the second is for stages that one thread writes while others
 * read. */
struct sbf_probe_sets {
    struct sbf_probes alone, shared;
    uint32_t kernel; /* the scalebloom_kernel that they run on */
};

#endif

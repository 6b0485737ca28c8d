/* What the chain asks of a scheme's or a kernel's inner loops. */
#ifndef SBF_PROBES_H
#define SBF_PROBES_H

#include "chain/stage.h"

/* The most keys in one call. Longer batches are cut into runs of this many. */
enum {
    SBF_RUN = 512
};

/* A key's place in its run. */
typedef uint16_t sbf_pick;

struct sbf_probes {
    /* Whether any of the stages holds the key. */
    bool (*has)(const struct sbf_stage *stages, size_t stage_count, scalebloom_digest digest);

    /* Unless one of the stages holds the key, sets its bits in `open`, counts it there, and
     * returns 1. Not for concurrent filters. */
    int (*add)(const struct sbf_stage *stages, size_t stage_count, scalebloom_digest digest,
               struct sbf_stage *open);

    /* The other two take the digests that `picks` indexes. They keep in `picks`, in order, the
     * keys that were absent, and return how many those are. */

    /* Looks the keys up in the stages. `expect_hits` is a guess, which affects only the speed. */
    size_t (*sift)(const struct sbf_stage *stages, size_t stage_count,
                   const scalebloom_digest *digests, sbf_pick *picks, size_t count,
                   bool expect_hits);

    /* Sets each key's bits in turn. */
    size_t (*insert)(const struct sbf_stage *stage, const scalebloom_digest *digests,
                     sbf_pick *picks, size_t count);
};

static inline void sbf_pick_all(sbf_pick picks[SBF_RUN])
{
    for (size_t i = 0; i < SBF_RUN; i++)
        picks[i] = (sbf_pick)i;
}

#endif

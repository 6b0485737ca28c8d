/* What the chain asks of a scheme's or a kernel's inner loops. */
#ifndef SBF_PROBES_H
#define SBF_PROBES_H

#include "stage.h"

/* The most keys in one call. Longer batches are cut into runs of this many. */
enum {
    SBF_RUN = 256
};

struct sbf_probes {
    /* Whether any of the stages holds the key. */
    bool (*has)(const struct sbf_stage *stages, size_t stage_count, scalebloom_digest digest);

    /* Sets the key's bits. */
    void (*set)(const struct sbf_stage *stage, scalebloom_digest digest);

    /* Sets held[i] for each key that any of the stages holds, and leaves the others alone. */
    void (*sift)(const struct sbf_stage *stages, size_t stage_count,
                 const scalebloom_digest *digests, size_t count, bool *held);

    /* Sets the bits of the keys that `picks` indexes, in order, and held[i] for each that had
     * them all already. Returns how many did not. */
    size_t (*insert)(const struct sbf_stage *stage, const scalebloom_digest *digests,
                     const uint16_t *picks, size_t count, bool *held);
};

#endif

/* What the chain asks of a scheme's or a kernel's inner loops. probes_body.h makes them. */
#ifndef SBF_CHAIN_PROBES_H
#define SBF_CHAIN_PROBES_H

#include "chain/stage.h"
#include "core/run.h"

/* The keys of a run that are still in question, in order. */
struct sbf_pending {
    const scalebloom_digest *digests; /* the whole run's */
    uint16_t *indexes;                /* where each pending key's is among those */
    size_t count;
};

/* Lists in `kept`, which may be `keys.indexes`, the indexes whose answer is `wanted`. This is
 * always a pass of its own, since a store whose address waits for a stage's bits would hold up the
 * keys behind it. */
SBF_INLINE struct sbf_pending sbf_keep_answered(struct sbf_pending keys, const bool *answers,
                                                bool wanted, uint16_t *kept)
{
    /* Some CPUs let no load pass such a store, so a few keys are read before any is written. */
    enum {
        AT_ONCE = 4
    };
    size_t count = 0, i = 0;
    for (; i + AT_ONCE <= keys.count; i += AT_ONCE) {
        size_t indexes[AT_ONCE], stays[AT_ONCE];
#pragma GCC unroll 4
        for (size_t j = 0; j < AT_ONCE; j++)
            stays[j] = answers[indexes[j] = keys.indexes[i + j]] == wanted;
#pragma GCC unroll 4
        for (size_t j = 0; j < AT_ONCE; count += stays[j++])
            kept[count] = (uint16_t)indexes[j];
    }
    for (; i < keys.count; i++) {
        uint16_t index = keys.indexes[i];
        kept[count] = index;
        count += answers[index] == wanted;
    }
    return (struct sbf_pending){keys.digests, kept, count};
}

struct sbf_probes {
    /* The handle's calls for one key. */
    bool (*has)(const scalebloom *filter, scalebloom_digest digest);
    bool (*fixed_has)(const scalebloom *filter, scalebloom_digest digest); /* knows of one stage */
    int (*add)(scalebloom *filter, scalebloom_digest digest);
    int (*add_distinct)(scalebloom *filter, scalebloom_digest digest);

    /* The next two note in `absent`, at each key's index, whether it was absent. */

    /* Looks the keys up in one stage or more, and may drop from `keys` some of those that are held.
     * `expect_hits` is a guess, which affects only the speed. */
    void (*sift)(struct sbf_stages stages, struct sbf_pending *keys, bool *absent,
                 bool expect_hits);

    /* Sets each key's bits in turn, and returns how many were absent. */
    size_t (*insert)(const struct sbf_stage *stage, const struct sbf_pending *keys, bool *absent);
    /* Sets the bits of the run's keys from `first` up to `end`, and hashes those that are not yet.
     */
    void (*set)(const struct sbf_stage *stage, struct sbf_run *run, size_t first, size_t end);
};

/* A scheme or a kernel has two sets: the second is for stages that one thread writes while others
 * read. */
struct sbf_probe_sets {
    struct sbf_probes alone, shared;
    uint32_t kernel; /* the scalebloom_kernel that they run on */
};

#endif

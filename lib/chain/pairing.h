/* Decides which stages of two filters are ORed in their union, and which are kept side by side.
 * That changes and allocates nothing, so a refusal has nothing to undo. */
#ifndef SBF_PAIRING_H
#define SBF_PAIRING_H

#include "chain/chain.h"

struct sbf_pairing {
    const scalebloom *ours, *theirs;
    /* Our stages that the result keeps: all, or none if they are empty and have no partner. */
    struct sbf_stages own;
    uint16_t partner[SCALEBLOOM_MAX_STAGES]; /* for each of ours: 1 + the stage ORed in, or 0 */
    bool kept[SCALEBLOOM_MAX_STAGES];        /* for each of theirs: whether it is appended */
    bool appends;                            /* whether any is */
    bool brings_keys;                        /* whether their filter holds any key */
    double room;                             /* the keys that the result's stages were sized for */
    /* The highest rate that the result's stages can come to: their measured rate, or in a growing
     * filter their target if that is more and they still take keys. */
    double rate;
};

void sbf_pair(struct sbf_pairing *pairing, const scalebloom *ours, const scalebloom *theirs);

/* `limit` less the result's targets. They are subtracted in stage order, as growing does, so that
 * shards come out with the same budget and go on to stages of the same geometry. */
double sbf_pairing_left(const struct sbf_pairing *pairing, double limit);

/* Gives `into`, which is `ours` or a copy of it, the result's stages. */
int sbf_pairing_apply(const struct sbf_pairing *pairing, scalebloom *into, scalebloom_error *error);

/* The count of the OR of two stages: an upper estimate, in which shared keys count once. */
uint64_t sbf_paired_count(const struct sbf_stage *a, const struct sbf_stage *b);

#endif

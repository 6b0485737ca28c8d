/* A scheme of the chain: how a stage is sized, which bits a digest sets in it, and what rate that
 * gives. */
#ifndef SBF_CHAIN_SCHEME_BLOOM_H
#define SBF_CHAIN_SCHEME_BLOOM_H

#include "chain/budget.h"
#include "chain/census.h"
#include "chain/probes.h"

/* In doubles, so that a size too large for any integer can still be refused by its value. */
struct sbf_shape {
    double bits, hashes;
};

struct sbf_bloom {
    struct sbf_scheme scheme;
    uint64_t max_bits;        /* of a stage that is made here */
    uint64_t max_stored_bits; /* of one that is read */
    uint32_t bits_multiple, hashes_multiple;
    uint32_t max_hashes; /* 0 unless it has a limit of its own */
    bool has_half_lines; /* a key's lanes are the eight 32-bit words of half a line */
    /* It is made only in sizes that are powers of two, and a filter can be spread over a larger. */
    bool doubles;
    bool has_attachments; /* its files may carry data after the bits */
    /* Where a key's positions follow from each other, some keys test only a few bits. At a tight
     * rate that adds about this much, times the fill over the number of bits, to `rate`. */
    double correlation;
    /* Its positions are products modulo 2^64, which are far from random in a filter whose size is a
     * small number times a power of two. */
    bool has_weak_sizes;
    const struct sbf_schedule *schedule; /* NULL if its filters do not grow */

    struct sbf_shape (*shape)(double keys, double target);

    /* The rate of a stage of this geometry whose bits give this census. */
    double (*rate)(const struct sbf_stage *stage, struct sbf_census census);
    double (*expected_rate)(const struct sbf_stage *stage);

    /* Its inner loops, for a CPU that runs this scalebloom_kernel. */
    const struct sbf_probe_sets *(*probes)(uint32_t kernel);
};

extern const struct sbf_kind sbf_kind_chain;
extern const struct sbf_bloom sbf_bloom_blocked, sbf_bloom_classic;

SBF_INLINE const struct sbf_bloom *sbf_bloom_of(const struct sbf_scheme *scheme)
{
    return (const struct sbf_bloom *)scheme;
}

#endif

/* The blocked scheme's inner loops, one set for each kind of CPU. */
#ifndef SBF_CHAIN_KERNEL_KERNEL_H
#define SBF_CHAIN_KERNEL_KERNEL_H

#include "chain/probes.h"

/* A line is eight 64-bit lanes. A key sets one bit in each, chosen by six bits of its selector,
 * which is the high half of its digest. */
enum {
    SBF_LANES = 8,
    SBF_LANE_BITS = 64,
    SBF_SELECTOR_BITS = 6
};

/* Each is NULL where the build is for another kind of CPU. */
extern const struct sbf_probe_sets *const sbf_lines_portable,
    *const sbf_lines_avx2, *const sbf_lines_avx512, *const sbf_lines_neon;

const struct sbf_probe_sets *sbf_kernel_probes(uint32_t kernel);

#endif

/* The blocked scheme's inner loops, one set for each kind of CPU. */
#ifndef SBF_KERNEL_H
#define SBF_KERNEL_H

#include "chain/probes.h"

/* A line is eight 64-bit lanes, and a key sets one bit in each, picked by six bits of a digest. */
enum {
    SBF_LANES = 8,
    SBF_LANE_BITS = 64,
    SBF_PICK_BITS = 6
};

struct sbf_kernel {
    const char *name;
    bool (*supported)(void); /* NULL where the build is for another kind of CPU */
    struct sbf_probes alone;
    struct sbf_probes shared; /* for stages that one thread writes while others read */
};

extern const struct sbf_kernel sbf_kernel_portable, sbf_kernel_avx2, sbf_kernel_avx512,
    sbf_kernel_neon;

/* Checks that this CPU has kernel `*id`, or replaces AUTO with the best that it has. */
int sbf_kernel_choose(uint32_t *id, scalebloom_error *error);

const struct sbf_probes *sbf_kernel_probes(uint32_t id, bool shared);

#endif

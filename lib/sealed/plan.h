/* Choosing how short a sealed filter's entries can be, and the shape that holds them in the fewest
 * bits. */
#ifndef SBF_SEALED_PLAN_H
#define SBF_SEALED_PLAN_H

#include "sealed/sealed.h"

/* How many entries each segment has of each length. */
struct sbf_lengths {
    uint64_t counts[SBF_SEGMENTS][SBF_MAX_ENTRY_LENGTH + 1];
    uint32_t shortest, longest; /* that any has; planning finds them, to pass over the rest */
};

/* The shape's counts are upper bounds, since entries that become equal are stored once. No entry is
 * cut shorter than `least_cut`. It fails with ERATE if the entries cover more than `rate` as they
 * are. */
int sbf_plan_sealed(struct sbf_sealed_shape *shape, struct sbf_lengths *lengths, double rate,
                    uint32_t least_cut, const struct sbf_hash *hash, scalebloom_error *error);

/* The length of a shape's entries, in 64ths of a bit. */
static inline uint32_t sbf_cut_of(const struct sbf_sealed_shape *shape)
{
    return (shape->home_bits + shape->code_bits - shape->has_marks) * SBF_SEGMENTS +
           shape->long_segments;
}

#endif

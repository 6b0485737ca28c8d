#include "sealed/plan.h"

#include "base/error.h"

enum {
    /* Without marks, a short entry is written out as all the codes that it covers. Past this many
     * bits short, one entry could fill its group of blocks. */
    MOST_BITS_SHORT = 12,
    FINEST_CUT = SBF_MAX_ENTRY_LENGTH * SBF_SEGMENTS
};

/* A cut is a length in 64ths of a bit: each 64th gives one more segment the next whole bit. */
static uint32_t length_at(uint32_t cut, uint32_t segment)
{
    return cut / SBF_SEGMENTS + (segment < cut % SBF_SEGMENTS);
}

static double covered_at(const struct sbf_lengths *lengths, uint32_t cut)
{
    double covered = 0;
    for (uint32_t segment = 0; segment < SBF_SEGMENTS; segment++)
        for (uint32_t length = lengths->shortest; length <= lengths->longest; length++)
            covered += (double)lengths->counts[segment][length] *
                       sbf_share_of((uint32_t)sbf_at_most(length, length_at(cut, segment)));
    return covered;
}

/* Completes a shape that has its homes and marks, and tells whether it can be had. */
static bool count_entries(struct sbf_sealed_shape *shape, const struct sbf_lengths *lengths,
                          uint32_t cut)
{
    shape->code_bits = cut / SBF_SEGMENTS - shape->home_bits + shape->has_marks;
    shape->long_segments = cut % SBF_SEGMENTS;
    for (uint32_t segment = 0; segment < SBF_SEGMENTS; segment++) {
        uint32_t least = shape->has_marks ? shape->home_bits : length_at(cut, segment);
        for (uint32_t length = lengths->shortest; length <= lengths->longest; length++) {
            uint32_t lacks =
                length < least && lengths->counts[segment][length] ? least - length : 0;
            if (!shape->has_marks && lacks > MOST_BITS_SHORT)
                return false;
            shape->entries += lengths->counts[segment][length] << lacks;
        }
        shape->long_entries = segment < shape->long_segments ? shape->entries : shape->long_entries;
    }
    return shape->code_bits < SBF_MAX_CODE_BITS;
}

static int choose_shape(struct sbf_sealed_shape *best, const struct sbf_lengths *lengths,
                        uint32_t cut, uint64_t entries, scalebloom_error *error)
{
    /* The best number of homes is near that of the entries, once the short ones are written out. */
    uint32_t near = 64 - (uint32_t)__builtin_clzll(entries | 1);
    uint32_t first = near > SBF_BLOCK_BITS + 2 ? near - 2 : SBF_BLOCK_BITS;
    uint32_t last = (uint32_t)sbf_at_most(first + 4, cut / SBF_SEGMENTS);
    uint64_t least = UINT64_MAX;
    for (uint32_t home_bits = (uint32_t)sbf_at_most(first, last); home_bits <= last; home_bits++) {
        for (int has_marks = 0; has_marks < 2; has_marks++) {
            struct sbf_sealed_shape shape = {.home_bits = home_bits, .has_marks = has_marks};
            if (count_entries(&shape, lengths, cut) && sbf_sealed_layout_of(&shape).size < least) {
                least = sbf_sealed_layout_of(&shape).size;
                *best = shape;
            }
        }
    }
    return least < UINT64_MAX
               ? 0
               : SBF_FAIL(error, SCALEBLOOM_ELIMIT,
                          "that rate needs codes past the limit of %d bits; allow a higher one",
                          SBF_MAX_CODE_BITS);
}

/* Gives the number of entries. */
static uint64_t find_span(struct sbf_lengths *lengths)
{
    uint64_t entries = 0;
    for (uint32_t length = 0; length <= SBF_MAX_ENTRY_LENGTH; length++) {
        uint64_t before = entries;
        for (uint32_t segment = 0; segment < SBF_SEGMENTS; segment++)
            entries += lengths->counts[segment][length];
        lengths->shortest = before ? lengths->shortest : length;
        lengths->longest = entries > before ? length : lengths->longest;
    }
    return entries;
}

int sbf_plan_sealed(struct sbf_sealed_shape *shape, struct sbf_lengths *lengths, double rate,
                    uint32_t least_cut, const struct sbf_hash *hash, scalebloom_error *error)
{
    uint64_t entries = find_span(lengths);
    double collisions = sbf_hash_floor(hash, (double)entries);
    double own = covered_at(lengths, FINEST_CUT) + collisions;
    if (own > rate)
        return SBF_FAIL(
            error, SCALEBLOOM_ERATE,
            "the filter's rate is %.3g already, and sealing cannot lower it to %.3g; fill a "
            "table of a tighter rate",
            own, rate);
    uint32_t coarse = least_cut, fine = FINEST_CUT;
    while (coarse < fine) {
        uint32_t middle = (coarse + fine) / 2;
        if (covered_at(lengths, middle) + collisions <= rate)
            fine = middle;
        else
            coarse = middle + 1;
    }
    return choose_shape(shape, lengths, fine, entries, error);
}

/* The sizes of a part: how it is laid out, how full it may get, and how wide its slots must be to
 * keep the rate. doc/architecture.md explains the words.
 *
 * Journals depend on when a part doubles and how wide its slots then are, so doc/format.md
 * specifies both, and neither may change. */
#ifndef SBF_TABLE_GEOMETRY_H
#define SBF_TABLE_GEOMETRY_H

#include "base/alloc.h"
#include "base/compiler.h"

enum {
    SBF_MAX_DEPTH = 24,
    SBF_MIN_HOME_BITS = 2,
    SBF_MAX_HOME_BITS = 18,
    /* Two buckets fill at least one vector of 16 heads, and at most two. */
    SBF_MIN_SLOTS = 9,
    SBF_MAX_SLOTS = 16,
    SBF_HEAD_BITS = 16,
    SBF_MAX_WIDTH = 64,
    /* A slot's bits that are not the digest's next ones: the home's lowest, and the end mark. */
    SBF_MARK_BITS = 2,
    SBF_AGE_BITS = 4,
    SBF_AGES = 1 << SBF_AGE_BITS,
    /* When homes are filled in order, each puts this many more in its first bucket than an even
     * deal would. Every bucket still ends up as full, but the second keeps room for the next home.
     */
    SBF_LEAN = 4,
    /* Zeros after the heads and after the tails, so that both can be handled in whole words. */
    SBF_PART_PADDING = 32
};

struct sbf_geometry {
    uint8_t depth;     /* the digest's top bits, which pick the part */
    uint8_t home_bits; /* the next ones, which pick the home */
    uint8_t slots;     /* in a bucket */
    uint8_t width;     /* of a slot's code */
    uint8_t age_bits;  /* 0 without a window */
};

static inline uint32_t sbf_homes(struct sbf_geometry geometry)
{
    return UINT32_C(1) << geometry.home_bits;
}

/* The digest's bits that an entry's place stands for. */
static inline uint32_t sbf_level(struct sbf_geometry geometry)
{
    return (uint32_t)geometry.depth + geometry.home_bits;
}

/* The digest's bits that a new entry stands for. */
static inline uint32_t sbf_full_length(struct sbf_geometry geometry)
{
    return sbf_level(geometry) + geometry.width - SBF_MARK_BITS;
}

static inline uint32_t sbf_tail_bits(struct sbf_geometry geometry)
{
    return (uint32_t)geometry.width - SBF_HEAD_BITS + geometry.age_bits;
}

/* The bytes of one bucket's heads, and of its tails. */
static inline uint32_t sbf_head_stride(struct sbf_geometry geometry)
{
    return geometry.slots * (uint32_t)sizeof(uint16_t);
}

static inline uint32_t sbf_tail_stride(struct sbf_geometry geometry)
{
    return (geometry.slots * sbf_tail_bits(geometry) + 7) / 8;
}

/* The bytes of all its buckets. */
size_t sbf_block_size(struct sbf_geometry geometry);

/* The entries at which it must grow. */
uint32_t sbf_entry_limit(struct sbf_geometry geometry);

/* What a part must leave room for in its rate. Rates are shares of the part's own digests. */
struct sbf_demand {
    uint64_t entries; /* that it starts with */
    uint32_t longest; /* the most digest bits that one of those may have */
    double left;      /* of its allowance, with those entries paid for */
    double allowance; /* the whole, which says how many bits a slot should have to begin with */
    uint32_t hash_bits;
    bool sharded;
};

/* The rate that the part could come to spend before its homes next double. */
double sbf_most_spent(struct sbf_geometry geometry, const struct sbf_demand *demand);

/* Widens the slots until they meet the demand, or fails with ELIMIT. */
int sbf_choose_width(struct sbf_geometry *geometry, const struct sbf_demand *demand,
                     scalebloom_error *error);

/* The least that must be left for any slot to meet the demand of a whole table. */
double sbf_least_left(struct sbf_demand demand);

/* Whether so small an allowance is of any use. */
bool sbf_allowance_fits(const struct sbf_demand *demand);

/* The smallest part of this depth that meets the demand and takes `room` entries, or the largest
 * that there may be. */
int sbf_plan_part(struct sbf_geometry *geometry, uint64_t room, const struct sbf_demand *demand,
                  scalebloom_error *error);

/* The same for a whole table, which is cut into as many parts as it needs. */
int sbf_plan_parts(struct sbf_geometry *geometry, uint64_t room, struct sbf_demand demand,
                   scalebloom_error *error);

/* The step after this one: one more slot, or twice the homes, in two parts if its depth is greater.
 */
int sbf_plan_growth(struct sbf_geometry *geometry, struct sbf_demand demand,
                    scalebloom_error *error);

#endif

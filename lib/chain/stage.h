/* One Bloom stage, and what can be done with its bits without knowing its scheme. */
#ifndef SBF_STAGE_H
#define SBF_STAGE_H

#include "base/alloc.h"
#include "base/compiler.h"
#include "base/fields.h"

/* For a stage's bits and its keys. Doubles count exactly this far, and sums over stages fit. */
#define SBF_MAX_STAGE (UINT64_C(1) << 50)

struct sbf_stage {
    unsigned char *data; /* aligned to a line, except in a view */
    uint64_t size;       /* of data: the bits, padded with zeros to whole lines */
    uint64_t bits;
    uint32_t hashes;
    uint32_t most_hashes; /* the highest `hashes` of this stage and those before it */
    uint32_t shards;      /* its own, since a union may bring in stages sized for another number */
    uint64_t capacity;
    uint64_t count;
    double target;
    /* Its rate when it last had this count, kept by unions. A rate of 0 means that none is kept. */
    struct {
        uint64_t count;
        double rate;
    } measured;
};

/* Some stages of a chain, oldest first. */
struct sbf_stages {
    struct sbf_stage *at;
    size_t count;
};

static inline uint64_t sbf_stage_size(uint64_t bits)
{
    return sbf_round_up(bits, (uint64_t)SBF_LINE * 8) / 8;
}

/* The bytes that hold bits, without the padding. */
static inline size_t sbf_stage_used_bytes(const struct sbf_stage *stage)
{
    return (size_t)((stage->bits + 7) / 8);
}

/* The keys that the stage was sized for. */
static inline uint64_t sbf_stage_keys(const struct sbf_stage *stage)
{
    return stage->capacity * stage->shards;
}

/* Whether the two have the same geometry, capacity and target. */
bool sbf_stage_alike(const struct sbf_stage *a, const struct sbf_stage *b);

/* Fails with EMISMATCH unless the two, which are stage `index` of their filters, can be ORed. */
int sbf_stage_match_shape(const struct sbf_stage *a, const struct sbf_stage *b, size_t index,
                          scalebloom_error *error);

bool sbf_stage_empty(const struct sbf_stage *stage);

/* These take stages of one size. */
bool sbf_stage_contains(const struct sbf_stage *outer, const struct sbf_stage *inner);
void sbf_stage_or(struct sbf_stage *into, const struct sbf_stage *from);
void sbf_stage_and(struct sbf_stage *into, const struct sbf_stage *from);

#endif

#include "chain/stage.h"

#include "base/error.h"

#include <inttypes.h>
#include <math.h>

bool sbf_stage_alike(const struct sbf_stage *a, const struct sbf_stage *b)
{
    return a->bits == b->bits && a->hashes == b->hashes && a->shards == b->shards &&
           a->capacity == b->capacity && a->target == b->target;
}

int sbf_stage_match_shape(const struct sbf_stage *a, const struct sbf_stage *b, size_t index,
                          scalebloom_error *error)
{
    if (a->bits == b->bits && a->hashes == b->hashes)
        return 0;
    return SBF_FAIL(error, SCALEBLOOM_EMISMATCH,
                    "the shapes of stage %zu differ: %" PRIu64 " bits with %" PRIu32
                    " hashes, and %" PRIu64 " with %" PRIu32,
                    index, a->bits, a->hashes, b->bits, b->hashes);
}

bool sbf_stage_empty(const struct sbf_stage *stage)
{
    for (size_t i = 0; i < stage->size; i += sizeof(uint64_t))
        if (sbf_word_at(stage->data + i))
            return false;
    return true;
}

bool sbf_stage_contains(const struct sbf_stage *outer, const struct sbf_stage *inner)
{
    for (size_t i = 0; i < outer->size; i += sizeof(uint64_t))
        if (sbf_word_at(inner->data + i) & ~sbf_word_at(outer->data + i))
            return false;
    return true;
}

double sbf_stage_fill(const struct sbf_stage *a, const struct sbf_stage *b)
{
    uint64_t ones = 0;
    for (size_t i = 0; i < a->size; i += sizeof(uint64_t))
        ones += (uint64_t)__builtin_popcountll(sbf_word_at(a->data + i) | sbf_word_at(b->data + i));
    /* Foreign files may set the spare bits of the last byte. */
    return fmin((double)ones / (double)a->bits, 1);
}

/* A line at a time, which compilers turn into vectors. */
SBF_INLINE void combine(struct sbf_stage *into, const struct sbf_stage *from, bool both)
{
    into->measured.rate = 0;
    unsigned char *data = into->data;
    const unsigned char *other = from->data;
    for (size_t at = 0, size = (size_t)into->size; at < size; at += SBF_LINE) {
        uint64_t ours[SBF_LINE / 8], theirs[SBF_LINE / 8];
        memcpy(ours, data + at, SBF_LINE);
        memcpy(theirs, other + at, SBF_LINE);
        for (size_t i = 0; i < SBF_LENGTH(ours); i++)
            ours[i] = both ? ours[i] & theirs[i] : ours[i] | theirs[i];
        memcpy(data + at, ours, SBF_LINE);
    }
}

void sbf_stage_or(struct sbf_stage *into, const struct sbf_stage *from)
{
    combine(into, from, false);
}

void sbf_stage_and(struct sbf_stage *into, const struct sbf_stage *from)
{
    combine(into, from, true);
}

#include "chain/stage.h"

#include "base/error.h"

#include <inttypes.h>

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

SBF_INLINE void combine(struct sbf_stage *into, const struct sbf_stage *from, bool both)
{
    /* Every CPU that matters has vectors this wide. */
    typedef uint64_t vector __attribute__((vector_size(16)));
    into->measured.rate = 0;
    unsigned char *data = into->data;
    const unsigned char *other = from->data;
#pragma GCC unroll 4
    for (size_t at = 0, size = (size_t)into->size; at < size; at += sizeof(vector)) {
        vector ours, theirs;
        memcpy(&ours, data + at, sizeof ours);
        memcpy(&theirs, other + at, sizeof theirs);
        ours = both ? ours & theirs : ours | theirs;
        memcpy(data + at, &ours, sizeof ours);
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

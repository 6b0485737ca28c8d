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

void sbf_stage_or(struct sbf_stage *into, const struct sbf_stage *from)
{
    into->measured.rate = 0;
    for (size_t i = 0; i < into->size; i += sizeof(uint64_t)) {
        uint64_t word = sbf_word_at(into->data + i) | sbf_word_at(from->data + i);
        memcpy(into->data + i, &word, sizeof word);
    }
}

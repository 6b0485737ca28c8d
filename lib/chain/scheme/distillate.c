/* The bits of the distillate library: MurmurHash3_x86_128 and 32-bit double hashing. */
#include "chain/scheme/textbook.h"

#ifdef SBF_INTEROP
#include <math.h>
#include <murmurhash.h>

static scalebloom_digest murmur(const void *key, size_t size, uint64_t seed)
{
    uint32_t words[4];
    lmmh_x86_128(key, (unsigned)size, (uint32_t)seed, words);
    return (scalebloom_digest){(uint64_t)words[1] << 32 | words[0],
                               (uint64_t)words[3] << 32 | words[2]};
}

static const struct sbf_builtin_hash hash = {"murmur3-x86-128", 128, murmur, INT32_MAX, UINT32_MAX};

struct cursor {
    uint32_t start, step, index;
};

SBF_INLINE struct cursor cursor_start(scalebloom_digest digest, uint64_t bits)
{
    (void)bits;
    return (struct cursor){(uint32_t)digest.low, (uint32_t)(digest.low >> 32), 0};
}

SBF_INLINE uint64_t cursor_next(struct cursor *cursor, uint64_t bits)
{
    uint32_t i = cursor->index++;
    uint32_t word = cursor->start + i * cursor->step + i * i;
    return word * bits >> 32;
}

#include "chain/scheme/scatter.h"

/* This uses pow as distillate does, since a running product would round some capacities the other
 * way. */
static struct sbf_step step(const struct sbf_settings *settings, struct sbf_budget budget,
                            size_t index)
{
    (void)budget;
    return (struct sbf_step){(double)settings->n * pow(settings->growth, (double)index),
                             (settings->epsilon * (1 - settings->tightening)) *
                                 pow(settings->tightening, (double)index)};
}

/* The budget stays as distillate would have it, so that the filter can still be written for it. */
static const struct sbf_schedule schedule = {.step = step, .fills_only_last = true};

const struct sbf_bloom sbf_bloom_distillate = {
    .scheme = {SCALEBLOOM_SCHEME_DISTILLATE, "distillate", &sbf_kind_chain, &hash,
               SCALEBLOOM_FORMAT_DSTL, .version = 1, .grows = true},
    .max_bits = UINT32_MAX,
    .max_stored_bits = UINT32_MAX,
    .shape = sbf_textbook_foreign_shape,
    .schedule = &schedule,
    .probes = scattering_probes,
    SBF_TEXTBOOK_SCHEME,
};
#else
const struct sbf_bloom sbf_bloom_distillate = {.scheme = {.name = "distillate"}};
#endif

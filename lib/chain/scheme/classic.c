/* The textbook's geometry. Each position takes 64 fresh bits, because the usual h1 + i * h2 puts
 * a floor near keys / bits^2 under the rate. */
#include "base/reproducible.h"
#include "chain/scheme/textbook.h"
#include "core/digest.h"

struct cursor {
    scalebloom_digest digest;
    bool low_used;
};

SBF_INLINE struct cursor cursor_start(scalebloom_digest digest, uint64_t bits)
{
    (void)bits;
    return (struct cursor){digest, false};
}

SBF_INLINE uint64_t cursor_next(struct cursor *cursor, uint64_t bits)
{
    uint64_t half = cursor->low_used ? cursor->digest.high : cursor->digest.low;
    if (cursor->low_used)
        cursor->digest = sbf_digest_next(cursor->digest);
    cursor->low_used = !cursor->low_used;
    return sbf_multiply_high(half, bits);
}

#include "chain/scheme/scatter.h"

static struct sbf_shape shape(double keys, double target)
{
    return sbf_textbook_shape(keys, sbf_log(target));
}

const struct sbf_bloom sbf_bloom_classic = {
    .scheme = {SCALEBLOOM_SCHEME_CLASSIC, "classic", &sbf_kind_chain, &sbf_hash_xxh3, .version = 1,
               .grows = true},
    .schedule = &sbf_own_schedule,
    .max_bits = SBF_MAX_STAGE,
    .max_stored_bits = SBF_MAX_STAGE,
    .shape = shape,
    .probes = scattering_probes,
    SBF_TEXTBOOK_SCHEME,
};

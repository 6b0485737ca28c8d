/* The bits of Jennifer's bloom.j: double hashing over the first eight bytes of SHA-256. */
#include "chain/scheme/textbook.h"

#ifdef SBF_INTEROP
#include <endian.h>
#include <nettle/sha2.h>
#include <nettle/version.h>

static scalebloom_digest sha256(const void *key, size_t size, uint64_t seed)
{
    (void)seed;
    struct sha256_ctx state;
    uint8_t bytes[SHA256_DIGEST_SIZE];
    sha256_init(&state);
    sha256_update(&state, size, key);
#if NETTLE_VERSION_MAJOR >= 4
    sha256_digest(&state, bytes);
#else
    sha256_digest(&state, sizeof bytes, bytes);
#endif
    return (scalebloom_digest){be64toh(sbf_word_at(bytes)), be64toh(sbf_word_at(bytes + 8))};
}

static const struct sbf_builtin_hash hash = {"sha-256", 128, sha256, SIZE_MAX, 0};

struct cursor {
    uint64_t position, step;
};

SBF_INLINE struct cursor cursor_start(scalebloom_digest digest, uint64_t bits)
{
    uint64_t step = (digest.low & UINT32_MAX) % bits;
    return (struct cursor){(digest.low >> 32) % bits, step ? step : 1};
}

SBF_INLINE uint64_t cursor_next(struct cursor *cursor, uint64_t bits)
{
    uint64_t position = cursor->position;
    cursor->position += cursor->step;
    if (cursor->position >= bits)
        cursor->position -= bits;
    return position;
}

#include "chain/scheme/scatter.h"

const struct sbf_bloom sbf_bloom_bloomj = {
    .scheme = {SCALEBLOOM_SCHEME_BLOOMJ, "bloomj", &sbf_kind_chain, &hash, SCALEBLOOM_FORMAT_BLOOMJ,
               .version = 1},
    .max_bits = UINT64_C(1) << 29,
    .max_stored_bits = UINT32_MAX,
    .shape = sbf_textbook_foreign_shape,
    .probes = scattering_probes,
    SBF_TEXTBOOK_SCHEME,
};
#else
const struct sbf_bloom sbf_bloom_bloomj = {.scheme = {.name = "bloomj"}};
#endif

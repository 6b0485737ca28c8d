/* Jennifer's bloom.j: double hashing over the first eight bytes of SHA-256. Its file is the number
 * of bits and of hashes, big-endian in 32 bits each, and then the bits. */
#include "chain/scheme/textbook.h"
#include "foreign/foreign.h"

#ifdef SBF_INTEROP

#include <endian.h>
#include <inttypes.h>
#include <nettle/sha2.h>
#include <nettle/version.h>

enum {
    HEADER = 8,
    MAX_HASHES = 255
};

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

static bool resembles(const struct sbf_source *source)
{
    return source->sized && sbf_big_endian_at(source->head + 4) - 1 < MAX_HASHES &&
           source->size == HEADER + (sbf_big_endian_at(source->head) + UINT64_C(7)) / 8;
}

static int read_bloomj(scalebloom **out, struct sbf_source *source,
                       const struct sbf_options *options, scalebloom_error *error)
{
    unsigned char bytes[HEADER];
    int status = sbf_source_read(source, bytes, HEADER, error);
    if (status)
        return status;
    struct sbf_foreign_header header = {&sbf_bloom_bloomj, sbf_big_endian_at(bytes),
                                        sbf_big_endian_at(bytes + 4), .word_size = 1};
    return sbf_foreign_read(out, &header, source, options, error);
}

static int measure(const scalebloom *filter, uint64_t *size, scalebloom_error *error)
{
    int status = sbf_foreign_measure(filter, &sbf_bloom_bloomj, HEADER, 1, size, error);
    if (!status && sbf_stages_of(filter).at->hashes > MAX_HASHES)
        return SBF_FAIL(error, SCALEBLOOM_EMISMATCH,
                        "bloom.j could not use this filter: it has %" PRIu32
                        " hashes, and bloom.j takes %d",
                        sbf_stages_of(filter).at->hashes, MAX_HASHES);
    return status;
}

static int write_bloomj(const scalebloom *filter, struct sbf_sink *sink, scalebloom_error *error)
{
    (void)error;
    const struct sbf_stage *stage = sbf_stages_of(filter).at;
    const uint32_t header[] = {htobe32((uint32_t)stage->bits), htobe32(stage->hashes)};
    sbf_sink_put(sink, header, HEADER);
    sbf_sink_put(sink, stage->data, sbf_stage_used_bytes(stage));
    return 0;
}

const struct sbf_format sbf_format_bloomj = {"bloomj", .resembles = resembles, .read = read_bloomj,
                                             .measure = measure, .write = write_bloomj};

#else

const struct sbf_bloom sbf_bloom_bloomj = {.scheme = {.name = "bloomj"}};
const struct sbf_format sbf_format_bloomj = {.name = "bloomj"};

#endif

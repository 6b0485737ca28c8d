/* Spark's BloomFilter, in its two versions. Its file is big-endian: the version, the hashes, in
 * version 2 a seed, and the bits as a Java array of longs. */
#include "base/reproducible.h"
#include "chain/scheme/textbook.h"
#include "foreign/foreign.h"

#ifdef SBF_INTEROP

#include <inttypes.h>
#include <math.h>

SBF_INLINE uint32_t mix_in(uint32_t state, uint32_t word)
{
    word *= 0xcc9e2d51;
    state ^= (word << 15 | word >> 17) * 0x1b873593;
    return (state << 13 | state >> 19) * 5 + 0xe6546b64;
}

/* This is MurmurHash3_x86_32 only for whole words. Spark takes each further byte as a signed word
 * of its own, which no library's version does. */
SBF_INLINE uint32_t murmur(const unsigned char *key, size_t size, uint32_t state)
{
    const unsigned char *end = key + size;
    while (end - key >= 4)
        state = mix_in(state, (uint32_t)sbf_take(&key, 4));
    for (; key < end; key++)
        state = mix_in(state, (uint32_t)(*key ^ 0x80) - 0x80);
    state ^= (uint32_t)size;
    state = (state ^ state >> 16) * 0x85ebca6b;
    state = (state ^ state >> 13) * 0xc2b2ae35;
    return state ^ state >> 16;
}

SBF_INLINE uint64_t widened(uint32_t word)
{
    return (uint64_t)(word ^ 0x80000000) - 0x80000000;
}

/* The second hash is seeded with the first. A position is a running sum of the two, inverted if it
 * is negative. Version 1 sums in 32 bits, which the top half of a digest's words does too. */
static scalebloom_digest hash_1(const void *key, size_t size, uint64_t seed)
{
    uint32_t first = murmur(key, size, (uint32_t)seed);
    return (scalebloom_digest){(uint64_t)first << 32, (uint64_t)murmur(key, size, first) << 32};
}

static scalebloom_digest hash_2(const void *key, size_t size, uint64_t seed)
{
    uint32_t first = murmur(key, size, (uint32_t)seed);
    return (scalebloom_digest){widened(first) * INT32_MAX, widened(murmur(key, size, first))};
}

static const struct sbf_builtin_hash unseeded = {"spark1-murmur3", 64, hash_1, INT32_MAX, 0};
static const struct sbf_builtin_hash seeded = {"spark2-murmur3", 64, hash_2, INT32_MAX, UINT32_MAX};

struct cursor {
    uint64_t sum, step;
};

SBF_INLINE struct cursor cursor_start(scalebloom_digest digest, uint64_t bits)
{
    (void)bits;
    return (struct cursor){digest.low, digest.high};
}

/* Version 2's step is a signed 32-bit number, and version 1's has nothing in its low half. Only a
 * step of 0 is both, and the sum then tells, unless that is 0 too. */
SBF_INLINE uint64_t cursor_next(struct cursor *cursor, uint64_t bits)
{
    bool is_version_1 = !(uint32_t)(cursor->sum | cursor->step);
    uint64_t sum = cursor->sum += cursor->step;
    return ((sum ^ -(sum >> 63)) >> (is_version_1 ? 32 : 0)) % bits;
}

#include "chain/scheme/scatter.h"

/* Version 1 reaches only the first 2^31 bits, however many there are. */
static double reached_share(const struct sbf_stage *stage)
{
    return fmin(0x1p31 / (double)stage->bits, 1);
}

static double rate_1(const struct sbf_stage *stage, struct sbf_census census)
{
    return sbf_power(fmin(census.fill / reached_share(stage), 1), stage->hashes);
}

static double expected_rate_1(const struct sbf_stage *stage)
{
    struct sbf_stage reached = *stage;
    reached.bits = (uint64_t)((double)stage->bits * reached_share(stage));
    return sbf_textbook_expected_rate(&reached);
}

#define SPARK_SCHEME                                                                        \
    .max_stored_bits = UINT64_C(64) * INT32_MAX, .bits_multiple = 64, .hashes_multiple = 1, \
    .shape = sbf_java_shape, .probes = scattering_probes

/* A larger filter of version 1 is read, but none is made, since it could not keep its rate. */
const struct sbf_bloom sbf_bloom_spark1 = {
    .scheme = {SCALEBLOOM_SCHEME_SPARK1, "spark1", &sbf_kind_chain, &unseeded,
               SCALEBLOOM_FORMAT_SPARK, .version = 3},
    .max_bits = UINT64_C(1) << 31,
    .correlation = 0.18,
    .rate = rate_1,
    .expected_rate = expected_rate_1,
    SPARK_SCHEME,
};

const struct sbf_bloom sbf_bloom_spark2 = {
    .scheme = {SCALEBLOOM_SCHEME_SPARK2, "spark2", &sbf_kind_chain, &seeded,
               SCALEBLOOM_FORMAT_SPARK, .version = 3},
    .max_bits = UINT64_C(64) * INT32_MAX,
    .correlation = 3.2,
    .rate = sbf_textbook_rate,
    .expected_rate = sbf_textbook_expected_rate,
    SPARK_SCHEME,
};

static size_t header_size(uint32_t version)
{
    return version == 1 ? 12 : 16;
}

static uint32_t version_of(const scalebloom *filter)
{
    return filter->settings.scheme == &sbf_bloom_spark1.scheme ? 1 : 2;
}

static bool resembles(const struct sbf_source *source)
{
    uint32_t version = sbf_big_endian_at(source->head),
             hashes = sbf_big_endian_at(source->head + 4);
    return (version == 1 || version == 2) && hashes - 1 < UINT8_MAX &&
           (!source->sized ||
            (source->size > 16 && (source->size - header_size(version)) % 8 == 0));
}

static int read_spark(scalebloom **out, struct sbf_source *source,
                      const struct sbf_options *options, scalebloom_error *error)
{
    unsigned char bytes[16];
    int status = sbf_source_read(source, bytes, 4, error);
    uint32_t version = status ? 0 : sbf_big_endian_at(bytes);
    if (!status && version != 1 && version != 2)
        return SBF_FAIL(error, SCALEBLOOM_EVERSION,
                        "too new, or not Spark's: it is version %" PRIu32
                        ", and only 1 and 2 are read",
                        version);
    if (!status)
        status = sbf_source_read(source, bytes + 4, header_size(version) - 4, error);
    if (status)
        return status;
    struct sbf_foreign_header header = {version == 1 ? &sbf_bloom_spark1 : &sbf_bloom_spark2,
                                        UINT64_C(64) *
                                            sbf_big_endian_at(bytes + header_size(version) - 4),
                                        sbf_big_endian_at(bytes + 4),
                                        version == 1 ? 0 : sbf_big_endian_at(bytes + 8),
                                        .word_size = 8,
                                        .is_big_endian = true};
    return sbf_foreign_read(out, &header, source, options, error);
}

static int measure(const scalebloom *filter, uint64_t *size, scalebloom_error *error)
{
    return sbf_foreign_measure(filter, &sbf_bloom_spark1, header_size(version_of(filter)), 8, size,
                               error);
}

static int write_spark(const scalebloom *filter, struct sbf_sink *sink, scalebloom_error *error)
{
    (void)error;
    const struct sbf_stage *stage = sbf_stages_of(filter).at;
    uint32_t header[4] = {htobe32(version_of(filter)), htobe32(stage->hashes),
                          htobe32((uint32_t)filter->hash.seed)};
    size_t size = header_size(version_of(filter));
    header[size / 4 - 1] = htobe32((uint32_t)(stage->bits / 64));
    sbf_sink_put(sink, header, size);
    sbf_foreign_put_longs(filter, sink);
    return 0;
}

const struct sbf_format sbf_format_spark = {"spark", .resembles = resembles, .read = read_spark,
                                            .measure = measure, .write = write_spark};

#else

const struct sbf_bloom sbf_bloom_spark1 = {.scheme = {.name = "spark1"}};
const struct sbf_bloom sbf_bloom_spark2 = {.scheme = {.name = "spark2"}};
const struct sbf_format sbf_format_spark = {.name = "spark"};

#endif

/* Guava's BloomFilter with the strategy MURMUR128_MITZ_64. Its file is a byte for the strategy, a
 * byte for the hashes, and the bits as a Java array of longs. */
#include "base/reproducible.h"
#include "chain/scheme/textbook.h"
#include "foreign/foreign.h"

#ifdef SBF_INTEROP

#include <math.h>
#include <murmurhash.h>

enum {
    HEADER = 6,
    OLD_STRATEGY = 0,
    STRATEGY = 1
};

static scalebloom_digest murmur(const void *key, size_t size, uint64_t seed)
{
    uint64_t words[2];
    lmmh_x64_128(key, (unsigned)size, (uint32_t)seed, words);
    return (scalebloom_digest){words[0], words[1]};
}

/* Both halves are taken modulo the number of bits, so much less than all of the hash counts. */
static const struct sbf_builtin_hash hash = {"murmur3-x64-128", 64, murmur, INT32_MAX, 0};

struct cursor {
    uint64_t sum, step;
};

SBF_INLINE struct cursor cursor_start(scalebloom_digest digest, uint64_t bits)
{
    (void)bits;
    return (struct cursor){digest.low - digest.high, digest.high};
}

SBF_INLINE uint64_t cursor_next(struct cursor *cursor, uint64_t bits)
{
    return ((cursor->sum += cursor->step) & INT64_MAX) % bits;
}

#include "chain/scheme/scatter.h"

/* Guava takes its hashes from the rate, where older versions took them from the rounded bits. */
static struct sbf_shape shape(double keys, double target)
{
    return (struct sbf_shape){sbf_java_shape(keys, target).bits,
                              fmax(1, round(-log(target) / SBF_LN2))};
}

const struct sbf_bloom sbf_bloom_guava = {
    .scheme = {SCALEBLOOM_SCHEME_GUAVA, "guava", &sbf_kind_chain, &hash, SCALEBLOOM_FORMAT_GUAVA,
               .version = 3},
    .max_bits = UINT64_C(64) * INT32_MAX,
    .max_stored_bits = UINT64_C(64) * INT32_MAX,
    .bits_multiple = 64,
    .hashes_multiple = 1,
    .max_hashes = UINT8_MAX,
    .correlation = 0.25,
    .shape = shape,
    .rate = sbf_textbook_rate,
    .expected_rate = sbf_textbook_expected_rate,
    .probes = scattering_probes,
};

static bool resembles(const struct sbf_source *source)
{
    uint64_t size = HEADER + UINT64_C(8) * sbf_big_endian_at(source->head + 2);
    return source->head[0] <= STRATEGY && source->head[1] &&
           (!source->sized || source->size == size);
}

static int read_guava(scalebloom **out, struct sbf_source *source,
                      const struct sbf_options *options, scalebloom_error *error)
{
    unsigned char bytes[HEADER];
    int status = sbf_source_read(source, bytes, HEADER, error);
    if (status)
        return status;
    if (bytes[0] == OLD_STRATEGY)
        return SBF_FAIL(error, SCALEBLOOM_ENOTSUP,
                        "it has Guava's old strategy, MURMUR128_MITZ_32, which is not supported");
    if (bytes[0] != STRATEGY)
        return SBF_FAIL(error, SCALEBLOOM_EFORMAT, "not a filter: Guava has no strategy %d",
                        bytes[0]);
    struct sbf_foreign_header header = {&sbf_bloom_guava,
                                        UINT64_C(64) * sbf_big_endian_at(bytes + 2), bytes[1],
                                        .word_size = 8, .is_big_endian = true};
    return sbf_foreign_read(out, &header, source, options, error);
}

static int measure(const scalebloom *filter, uint64_t *size, scalebloom_error *error)
{
    return sbf_foreign_measure(filter, &sbf_bloom_guava, HEADER, 8, size, error);
}

static int write_guava(const scalebloom *filter, struct sbf_sink *sink, scalebloom_error *error)
{
    (void)error;
    const struct sbf_stage *stage = sbf_stages_of(filter).at;
    const uint32_t words = htobe32((uint32_t)(stage->bits / 64));
    sbf_sink_put(sink, (unsigned char[]){STRATEGY, (unsigned char)stage->hashes}, 2);
    sbf_sink_put(sink, &words, sizeof words);
    sbf_foreign_put_longs(filter, sink);
    return 0;
}

const struct sbf_format sbf_format_guava = {"guava", .resembles = resembles, .read = read_guava,
                                            .measure = measure, .write = write_guava};

#else

const struct sbf_bloom sbf_bloom_guava = {.scheme = {.name = "guava"}};
const struct sbf_format sbf_format_guava = {.name = "guava"};

#endif

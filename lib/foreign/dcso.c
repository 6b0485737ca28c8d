/* DCSO's bloom: FNV-1, and a multiplicative sequence from that. Its file is six little-endian words
 * (the version, the capacity, the rate, the hashes, the bits and the count), the bits, and any
 * data. */
#include "base/reproducible.h"
#include "chain/scheme/textbook.h"
#include "foreign/foreign.h"

#ifdef SBF_INTEROP

#include <inttypes.h>
#include <math.h>

enum {
    HEADER = 48,
    FILE_VERSION = 1
};

/* The remainder by the greatest prime below 2^64, which a word passes at most once. */
SBF_INLINE uint64_t modulo_prime(uint64_t word)
{
    const uint64_t prime = UINT64_C(18446744073709551557);
    return word < prime ? word : word - prime;
}

static scalebloom_digest fnv1(const void *key, size_t size, uint64_t seed)
{
    (void)seed;
    uint64_t state = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < size; i++)
        state = (state * UINT64_C(0x100000001b3)) ^ ((const unsigned char *)key)[i];
    return (scalebloom_digest){modulo_prime(state), 0};
}

static const struct sbf_builtin_hash hash = {"fnv1-64", 64, fnv1, SIZE_MAX, 0};

struct cursor {
    uint64_t state;
};

SBF_INLINE struct cursor cursor_start(scalebloom_digest digest, uint64_t bits)
{
    (void)bits;
    return (struct cursor){digest.low};
}

SBF_INLINE uint64_t cursor_next(struct cursor *cursor, uint64_t bits)
{
    cursor->state = modulo_prime(cursor->state * UINT64_C(18446744073709550147));
    return cursor->state % bits;
}

#include "chain/scheme/scatter.h"

static struct sbf_shape shape(double keys, double target)
{
    double bits = fmax(1, floor(sbf_textbook_bits(keys, log(target))));
    return (struct sbf_shape){bits, ceil(SBF_LN2 * bits / keys)};
}

const struct sbf_bloom sbf_bloom_dcso = {
    .scheme = {SCALEBLOOM_SCHEME_DCSO, "dcso", &sbf_kind_chain, &hash, SCALEBLOOM_FORMAT_DCSO,
               .version = 3},
    .max_bits = SBF_MAX_STAGE,
    .max_stored_bits = SBF_MAX_STAGE,
    .correlation = 0.01,
    .has_weak_sizes = true,
    .has_attachments = true,
    .shape = shape,
    .probes = scattering_probes,
    SBF_TEXTBOOK_SCHEME,
};

static bool recognises(const struct sbf_source *source)
{
    return source->head_size == SBF_HEAD_SIZE && le64toh(sbf_word_at(source->head)) == FILE_VERSION;
}

/* DCSO itself looks only at the version's low byte, which is too little to know its files by. */
static bool resembles(const struct sbf_source *source)
{
    return source->head[0] == FILE_VERSION && (!source->sized || source->size > HEADER);
}

static int read_dcso(scalebloom **out, struct sbf_source *source, const struct sbf_options *options,
                     scalebloom_error *error)
{
    unsigned char bytes[HEADER];
    int status = sbf_source_read(source, bytes, HEADER, error);
    if (status)
        return status;
    const unsigned char *at = bytes + sizeof(uint64_t);
    struct sbf_foreign_header header = {&sbf_bloom_dcso, .word_size = 8};
    header.capacity = sbf_take(&at, 8);
    header.epsilon = sbf_take_double(&at);
    header.hashes = sbf_take(&at, 8);
    header.bits = sbf_take(&at, 8);
    header.count = sbf_take(&at, 8);
    if (header.capacity - 1 >= SBF_MAX_STAGE || signbit(header.epsilon) || !(header.epsilon < 1))
        return SBF_FAIL_CORRUPT(error, "it was made for %" PRIu64 " keys at a rate of %g",
                                header.capacity, header.epsilon);
    return sbf_foreign_read(out, &header, source, options, error);
}

static int measure(const scalebloom *filter, uint64_t *size, scalebloom_error *error)
{
    return sbf_foreign_measure(filter, &sbf_bloom_dcso, HEADER, 8, size, error);
}

static int write_dcso(const scalebloom *filter, struct sbf_sink *sink, scalebloom_error *error)
{
    (void)error;
    const struct sbf_stage *stage = sbf_stages_of(filter).at;
    unsigned char header[HEADER], *at = header;
    sbf_put(&at, 8, FILE_VERSION);
    sbf_put(&at, 8, sbf_stage_keys(stage));
    sbf_put_double(&at, stage->target);
    sbf_put(&at, 8, stage->hashes);
    sbf_put(&at, 8, stage->bits);
    sbf_put(&at, 8, stage->count);
    sbf_sink_put(sink, header, HEADER);
    sbf_sink_put(sink, stage->data, (size_t)sbf_round_up(sbf_stage_used_bytes(stage), 8));
    sbf_sink_put(sink, sbf_attachment_of(filter)->bytes, sbf_attachment_of(filter)->size);
    return 0;
}

const struct sbf_format sbf_format_dcso = {
    "dcso", recognises, resembles, .read = read_dcso, .measure = measure, .write = write_dcso};

#else

const struct sbf_bloom sbf_bloom_dcso = {.scheme = {.name = "dcso"}};
const struct sbf_format sbf_format_dcso = {.name = "dcso"};

#endif

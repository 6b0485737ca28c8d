/* Parquet's split-block filter: XXH64 picks a block of eight 32-bit words, and one bit in each. In
 * a file its bits follow a header in Thrift's compact protocol. */
#include "base/cpu.h"
#include "base/reproducible.h"
#include "chain/scheme/blocked.h"
#include "foreign/foreign.h"

#ifdef SBF_INTEROP

#include <math.h>

enum {
    WORDS = 8,
    WORD_BITS = 32,
    BLOCK = 32,
    AHEAD = 64
};

typedef uint32_t block __attribute__((vector_size(BLOCK)));

SBF_INLINE unsigned char *block_of(const struct sbf_stage *stage, scalebloom_digest digest)
{
    return stage->data + ((digest.low >> 32) * (stage->bits / 8 / BLOCK) >> 32) * BLOCK;
}

SBF_INLINE void prefetch_key(const struct sbf_stage *stage, scalebloom_digest digest)
{
    __builtin_prefetch(block_of(stage, digest));
}

/* Tells whether the key's bits were all set, and with `setting` sets them. The compiler makes
 * vector instructions of it for the CPU that its caller is compiled for. */
SBF_INLINE bool visit(const struct sbf_stage *stage, scalebloom_digest digest, bool setting,
                      bool shared)
{
    const block salts = {0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d,
                         0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31};
    /* Words are little-endian, which on another CPU moves each bit to the opposite byte. */
    const uint32_t order = htole32(1) == 1 ? 0 : 24;
    block mask = (block){1, 1, 1, 1, 1, 1, 1, 1} << ((salts * (uint32_t)digest.low >> 27) ^ order),
          words;
    unsigned char *bytes = block_of(stage, digest);
    _Atomic uint32_t *shared_words = (void *)bytes;
    for (int i = 0; shared && i < WORDS; i++) {
        words[i] = atomic_load_explicit(&shared_words[i], memory_order_relaxed);
        if (setting)
            atomic_store_explicit(&shared_words[i], words[i] | mask[i], memory_order_relaxed);
    }
    if (!shared)
        memcpy(&words, bytes, BLOCK);
    block lacking = mask & ~words;
    words |= mask;
    if (!shared && setting)
        memcpy(bytes, &words, BLOCK);
    uint64_t __attribute__((vector_size(16))) halves[2];
    memcpy(halves, &lacking, BLOCK);
    halves[0] |= halves[1];
    return !(halves[0][0] | halves[0][1]);
}

SBF_INLINE size_t visit_all(const struct sbf_stage *of, struct sbf_pending keys, bool *absent,
                            bool setting, bool shared)
{
    /* A copy, which the compiler knows that no store can change. */
    const struct sbf_stage stage = {.data = of->data, .bits = of->bits};
    size_t count = 0;
    for (size_t i = 0; i < AHEAD && i < keys.count; i++)
        prefetch_key(&stage, keys.digests[keys.indexes[i]]);
    for (size_t i = 0; i < keys.count; i++) {
        if (i + AHEAD < keys.count)
            prefetch_key(&stage, keys.digests[keys.indexes[i + AHEAD]]);
        size_t index = keys.indexes[i];
        count += absent[index] = !visit(&stage, keys.digests[index], setting, shared);
    }
    return count;
}

/* What probes_body.h asks for, of a scheme whose filters have one stage. */
#define stage_holds(stage, digest, shared) visit(stage, digest, false, shared)
#define stages_hold(stages, digest, shared) visit((stages).at, digest, false, shared)
#define set_key(stage, digest, shared) visit(stage, digest, true, shared)
#define set_unless_held(stages, open, digest) (!visit(open, digest, true, false))
#define insert(stage, keys, absent, shared) visit_all(stage, keys, absent, true, shared)
#define sift(stages, keys, absent, expect_hits, shared) \
    ((void)(expect_hits), visit_all((stages).at, keys, absent, false, shared), (keys))

#define PROBE_KERNEL SCALEBLOOM_KERNEL_PORTABLE
#define PROBE_TARGET
#include "chain/probes_body.h"

#ifdef SBF_CPU_X86
#undef PROBE
#undef PROBE_KERNEL
#undef PROBE_TARGET
#define PROBE(name) avx2_##name
#define PROBE_KERNEL SCALEBLOOM_KERNEL_AVX2
#define PROBE_TARGET SBF_CPU_TARGET("avx2")
#include "chain/probes_body.h"
#endif

/* Elsewhere the portable ones are vectors already. */
static const struct sbf_probe_sets *probes_for(uint32_t kernel)
{
    return kernel == SCALEBLOOM_KERNEL_AVX2 || kernel == SCALEBLOOM_KERNEL_AVX512 ? &PROBE(probes)
                                                                                  : &probes;
}

/* The fewest blocks that keep the rate, with the margins of the blocked scheme: for keys that test
 * present and go uncounted, and for the scatter of a small filter. */
static struct sbf_shape shape(double keys, double target)
{
    double blocks = 1;
    while (blocks < 0x1p62 &&
           sbf_blocked_line_rate(keys * (1 + target / 2) / (blocks + 0.5 - sqrt(blocks + 0.25)),
                                 WORD_BITS) > target)
        blocks *= 2;
    return (struct sbf_shape){blocks * 8 * BLOCK, WORDS};
}

static double rate(const struct sbf_stage *stage, struct sbf_census census)
{
    return census.passing_masks / sbf_power(WORD_BITS, WORDS) / ((double)stage->bits / (8 * BLOCK));
}

static double expected_rate(const struct sbf_stage *stage)
{
    return sbf_blocked_line_rate((double)stage->count / ((double)stage->bits / (8 * BLOCK)),
                                 WORD_BITS);
}

const struct sbf_bloom sbf_bloom_parquet = {
    .scheme = {SCALEBLOOM_SCHEME_PARQUET, "parquet", &sbf_kind_chain, &sbf_hash_xxh64,
               SCALEBLOOM_FORMAT_PARQUET, .version = 3},
    /* Arrow refuses a larger one, and parquet-java ignores it. */
    .max_bits = UINT64_C(8) * (128 << 20),
    .max_stored_bits = UINT64_C(8) * INT32_MAX,
    .bits_multiple = 8 * BLOCK,
    .hashes_multiple = WORDS,
    .max_hashes = WORDS,
    .has_half_lines = true,
    .doubles = true,
    .shape = shape,
    .rate = rate,
    .expected_rate = expected_rate,
    .probes = probes_for,
};

/* The header is the size, as twice its value in groups of seven bits, and then three unions, each
 * of which has only a first case so far. */
enum {
    SIZE_FIELD = 0x15,
    FIRST_CASE = 0x1c,
    MAX_SIZE_BYTES = 5,
    UNION_BYTES = 4
};

static const unsigned char choices[] = {FIRST_CASE, FIRST_CASE, 0, 0, FIRST_CASE, FIRST_CASE, 0, 0,
                                        FIRST_CASE, FIRST_CASE, 0, 0, 0};

static size_t size_bytes_in(const unsigned char *head)
{
    size_t count = 1;
    while (count < MAX_SIZE_BYTES && head[count] & 0x80)
        count++;
    return count;
}

static bool recognises(const struct sbf_source *source)
{
    const unsigned char *after = source->head + 1 + size_bytes_in(source->head);
    return source->head_size == SBF_HEAD_SIZE && source->head[0] == SIZE_FIELD &&
           after[0] == FIRST_CASE && (after[1] & 0x0f) == (FIRST_CASE & 0x0f);
}

static int read_parquet(scalebloom **out, struct sbf_source *source,
                        const struct sbf_options *options, scalebloom_error *error)
{
    static const char *const unions[] = {"an algorithm other than split blocks",
                                         "a hash other than XXH64", "compressed bits",
                                         "a field that is unknown"};
    unsigned char bytes[1 + MAX_SIZE_BYTES + sizeof choices];
    size_t size_bytes = size_bytes_in(source->head);
    int status = sbf_source_read(source, bytes, 1 + size_bytes + sizeof choices, error);
    if (status)
        return status;
    for (size_t i = 0; i < sizeof choices; i++)
        if (bytes[1 + size_bytes + i] != choices[i])
            return SBF_FAIL(error, SCALEBLOOM_ENOTSUP, "a Parquet filter with %s is not supported",
                            unions[i / UNION_BYTES]);
    uint64_t doubled = 0;
    for (size_t i = size_bytes; i; i--)
        doubled = doubled << 7 | (bytes[i] & 0x7f);
    if (doubled % 2 || !bytes[size_bytes] || bytes[size_bytes] & 0x80)
        return SBF_FAIL_CORRUPT(error, "its size is not a positive number");
    struct sbf_foreign_header header = {&sbf_bloom_parquet, doubled * 4, WORDS, .word_size = 1};
    return sbf_foreign_read(out, &header, source, options, error);
}

static size_t make_header(unsigned char header[1 + MAX_SIZE_BYTES + sizeof choices], uint64_t bits)
{
    size_t size = 0;
    header[size++] = SIZE_FIELD;
    for (uint64_t left = bits / 4; left; left >>= 7)
        header[size++] = (unsigned char)((left & 0x7f) | (left >> 7 ? 0x80 : 0));
    memcpy(header + size, choices, sizeof choices);
    return size + sizeof choices;
}

static int measure(const scalebloom *filter, uint64_t *size, scalebloom_error *error)
{
    unsigned char header[1 + MAX_SIZE_BYTES + sizeof choices];
    int status = sbf_foreign_measure(filter, &sbf_bloom_parquet, 0, 1, size, error);
    if (!status)
        *size += make_header(header, sbf_stages_of(filter).at->bits);
    return status;
}

static int write_parquet(const scalebloom *filter, struct sbf_sink *sink, scalebloom_error *error)
{
    (void)error;
    const struct sbf_stage *stage = sbf_stages_of(filter).at;
    unsigned char header[1 + MAX_SIZE_BYTES + sizeof choices];
    sbf_sink_put(sink, header, make_header(header, stage->bits));
    sbf_sink_put(sink, stage->data, sbf_stage_used_bytes(stage));
    return 0;
}

const struct sbf_format sbf_format_parquet = {"parquet", recognises, .read = read_parquet,
                                              .measure = measure, .write = write_parquet};

#else

const struct sbf_bloom sbf_bloom_parquet = {.scheme = {.name = "parquet"}};
const struct sbf_format sbf_format_parquet = {.name = "parquet"};

#endif

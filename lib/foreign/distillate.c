/* The distillate library: MurmurHash3_x86_128 with 32-bit double hashing, and its frame of
 * version 5. What it refuses, this refuses, in its order. */
#include "base/error.h"
#include "base/fields.h"
#include "chain/plan.h"
#include "chain/scheme/textbook.h"
#include "foreign/foreign.h"

#include <inttypes.h>

#define MAGIC "DSTL"

static bool recognises(const struct sbf_source *source)
{
    return sbf_source_starts_with(source, MAGIC);
}

#ifdef SBF_INTEROP
#include <math.h>
#include <murmurhash.h>
#include <zlib.h>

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

enum {
    FRAME_VERSION = 5,
    TYPE_FIXED = 1,
    TYPE_GROWING = 6,
    FRAME_HEADER = 16,
    FRAME_CRC = 4,
    FIXED_HEADER = 16,
    GROWING_HEADER = 40,
    ROW = 16,
};

struct body {
    const unsigned char *at;
    size_t size;
    const struct sbf_options *options;
    scalebloom_error *error;
};

/* A growing filter's arrays are padded to eight bytes. */
static size_t padded_size(const struct sbf_stage *stage)
{
    return (size_t)sbf_round_up(sbf_stage_used_bytes(stage), 8);
}

static int fail_size(const struct body *body, uint64_t needed)
{
    return SBF_FAIL(body->error, SCALEBLOOM_ETRUNCATED,
                    "truncated or too long: its body has %zu bytes and describes %" PRIu64,
                    body->size, needed);
}

static int fail_filler(const struct body *body)
{
    return SBF_FAIL_CORRUPT(body->error, "a filler byte is not zero");
}

static int check_stage(const struct body *body, const struct sbf_stage *stage)
{
    const struct sbf_bloom *bloom = &sbf_bloom_distillate;
    int status = sbf_plan_check_shape(bloom, stage->bits, bloom->max_stored_bits, stage->hashes,
                                      body->error);
    if (!status && (stage->capacity == 0 || stage->count > stage->capacity))
        return SBF_FAIL_CORRUPT(body->error, "a stage has count %" PRIu64 " and capacity %" PRIu64,
                                stage->count, stage->capacity);
    return sbf_blame_file(status, body->error);
}

static int new_chain(scalebloom **out, const struct sbf_stored *stored, const struct body *body)
{
    int status = sbf_blame_file(sbf_plan_check_growth(&stored->settings, body->error), body->error);
    if (!status)
        status = sbf_stored_new_filter(out, stored, body->options, body->error);
    return status ? status : sbf_chain_start(*out, body->error);
}

static int append_stage(scalebloom *filter, struct sbf_stage stage, const unsigned char *bits,
                        scalebloom_error *error)
{
    int status = sbf_chain_append(filter, (struct sbf_stages){&stage, 1}, NULL, error);
    struct sbf_stages stages = sbf_stages_of(filter);
    if (!status)
        memcpy(stages.at[stages.count - 1].data, bits, sbf_stage_used_bytes(&stage));
    return status;
}

static int read_fixed(scalebloom **out, const struct body *body)
{
    if (body->size < FIXED_HEADER)
        return fail_size(body, FIXED_HEADER);
    const unsigned char *at = body->at;
    struct sbf_stored stored = {.settings = {.scheme = &sbf_bloom_distillate.scheme, .shards = 1}};
    uint64_t bits = sbf_take(&at, 4);
    uint32_t hashes = (uint32_t)sbf_take(&at, 2);
    stored.seed = sbf_take(&at, 4);
    stored.settings.n = sbf_take(&at, 4);
    struct sbf_stage stage = sbf_plan_shaped_stage(bits, hashes, stored.settings.n);
    if (sbf_take(&at, 2))
        return fail_filler(body);
    if (body->size != FIXED_HEADER + sbf_stage_used_bytes(&stage))
        return fail_size(body, FIXED_HEADER + sbf_stage_used_bytes(&stage));
    int status = check_stage(body, &stage);
    if (!status)
        status = new_chain(out, &stored, body);
    if (!status)
        status = append_stage(*out, stage, at, body->error);
    if (!status)
        sbf_stages_of(*out).at->count = sbf_textbook_count(sbf_stages_of(*out).at);
    return status;
}

static int parse_row(const struct body *body, size_t index, struct sbf_stage *stage)
{
    const unsigned char *at = body->at + GROWING_HEADER + index * ROW;
    uint64_t bits = sbf_take(&at, 4);
    uint32_t hashes = (uint32_t)sbf_take(&at, 2);
    uint64_t filler = sbf_take(&at, 2);
    *stage = sbf_plan_shaped_stage(bits, hashes, sbf_take(&at, 4));
    stage->count = sbf_take(&at, 4);
    return filler ? fail_filler(body) : check_stage(body, stage);
}

static int check_rows(const struct body *body, uint64_t count)
{
    if (count == 0)
        return SBF_FAIL_CORRUPT(body->error, "it has 0 stages");
    uint64_t needed = GROWING_HEADER + count * ROW;
    if (body->size < needed)
        return fail_size(body, needed);
    for (size_t i = 0; i < count; i++) {
        struct sbf_stage stage;
        int status = parse_row(body, i, &stage);
        if (status)
            return status;
        needed += padded_size(&stage);
    }
    return body->size == needed ? 0 : fail_size(body, needed);
}

/* The file keeps no targets, so each stage gets the one that it would have opened with. */
static int read_stages(scalebloom *filter, const struct body *body, size_t count)
{
    const unsigned char *array = body->at + GROWING_HEADER + count * ROW;
    int status = sbf_chain_check_room(filter, count, 0, body->error);
    for (size_t i = 0; !status && i < count; i++) {
        struct sbf_stage stage;
        status = parse_row(body, i, &stage);
        if (!sbf_all_zero(array + sbf_stage_used_bytes(&stage), array + padded_size(&stage)))
            return fail_filler(body);
        stage.target = sbf_budget_next_target(&filter->settings, sbf_chain_of(filter)->budget);
        sbf_budget_spend(&filter->settings, &sbf_chain_of(filter)->budget, stage.target);
        if (!status)
            status = append_stage(filter, stage, array, body->error);
        array += padded_size(&stage);
    }
    if (!status)
        sbf_chain_reopen(filter);
    return status;
}

static int read_growing(scalebloom **out, const struct body *body)
{
    if (body->size < GROWING_HEADER)
        return fail_size(body, GROWING_HEADER);
    const unsigned char *at = body->at;
    struct sbf_stored stored = {
        .settings = {.scheme = &sbf_bloom_distillate.scheme, .shards = 1, .growing = true}};
    stored.settings.n = sbf_take(&at, 4);
    stored.seed = sbf_take(&at, 4);
    stored.settings.epsilon = sbf_take_double(&at);
    stored.settings.growth = sbf_take_double(&at);
    stored.settings.tightening = sbf_take_double(&at);
    uint64_t count = sbf_take(&at, 4);
    int status = sbf_take(&at, 4) ? fail_filler(body) : check_rows(body, count);
    if (!status)
        status = sbf_blame_file(sbf_check_fraction("epsilon", stored.settings.epsilon, body->error),
                                body->error);
    if (!status)
        status = new_chain(out, &stored, body);
    return status ? status : read_stages(*out, body, (size_t)count);
}

static int parse_frame(scalebloom **out, const unsigned char *header, const struct body *body)
{
    const unsigned char *crc = body->at + body->size;
    if (crc32_z(crc32_z(0, header, FRAME_HEADER), body->at, body->size) !=
        sbf_take(&crc, FRAME_CRC))
        return SBF_FAIL(body->error, SCALEBLOOM_ECHECKSUM, "damaged: its CRC is wrong");
    unsigned type = header[5], hash_id = header[6] & 0x0f;
    if (header[6] != hash_id || header[7] || !sbf_all_zero(header + 12, header + FRAME_HEADER))
        return SBF_FAIL(body->error, SCALEBLOOM_EVERSION,
                        "too new: it sets bits that DSTL version 5 reserves");
    if (type != TYPE_FIXED && type != TYPE_GROWING)
        return SBF_FAIL(body->error, SCALEBLOOM_EFORMAT, "DSTL type %u is not a Bloom filter",
                        type);
    if (hash_id)
        return SBF_FAIL(body->error, SCALEBLOOM_EVERSION,
                        "too new: DSTL hash variant %u is unknown", hash_id);
    return type == TYPE_FIXED ? read_fixed(out, body) : read_growing(out, body);
}

static int read_dstl(scalebloom **out, struct sbf_source *source, const struct sbf_options *options,
                     scalebloom_error *error)
{
    unsigned char header[FRAME_HEADER];
    int status = sbf_source_read(source, header, sizeof header, error);
    if (status)
        return status;
    if (header[4] != FRAME_VERSION)
        return SBF_FAIL(error, SCALEBLOOM_EVERSION,
                        "too %s: it is DSTL version %u, and only %d is read",
                        header[4] > FRAME_VERSION ? "new" : "old", header[4], FRAME_VERSION);
    const unsigned char *at = header + 8;
    uint64_t size = sbf_take(&at, 4);
    status = sbf_source_expect(source, FRAME_HEADER + size + FRAME_CRC, error);
    if (!status)
        status = sbf_options_check_bytes(&options->handle, size, error);
    if (status)
        return status;

    struct sbf_block block = {.allocator = &options->handle.allocator, .total = size + FRAME_CRC};
    status = sbf_source_fill(source, &block, block.total, error);
    if (!status)
        status = parse_frame(out, header, &(struct body){block.data, (size_t)size, options, error});
    sbf_block_release(&block);
    return status;
}

static uint64_t body_size(const scalebloom *filter)
{
    struct sbf_stages stages = sbf_stages_of(filter);
    if (!filter->settings.growing)
        return FIXED_HEADER + sbf_stage_used_bytes(stages.at);
    uint64_t size = GROWING_HEADER;
    for (size_t i = 0; i < stages.count; i++)
        size += ROW + padded_size(&stages.at[i]);
    return size;
}

/* Why distillate could not go on using the filter, or NULL if it could. */
static const char *obstacle(const scalebloom *filter)
{
    const struct sbf_settings *settings = &filter->settings;
    if (settings->growing && settings->shards != 1)
        return "it has no shards";
    if (settings->growing && settings->epsilon >= 1)
        return "its epsilon must be below 1";
    if (settings->growing && sbf_chain_schedule(filter) != sbf_bloom_distillate.schedule)
        return "it would grow past the rate from stages that a union has rearranged";
    struct sbf_stages stages = sbf_stages_of(filter);
    bool fits = settings->n <= UINT32_MAX && body_size(filter) <= UINT32_MAX;
    for (size_t i = 0; i < stages.count; i++)
        fits &= sbf_stage_keys(&stages.at[i]) <= UINT32_MAX;
    return fits ? NULL : "its sizes have 32 bits";
}

static int measure(const scalebloom *filter, uint64_t *size, scalebloom_error *error)
{
    int status = sbf_foreign_check_scheme(filter, &sbf_bloom_distillate, error);
    if (status)
        return status;
    const char *reason = obstacle(filter);
    if (reason)
        return SBF_FAIL(error, SCALEBLOOM_EMISMATCH, "distillate could not use this filter: %s",
                        reason);
    *size = FRAME_HEADER + body_size(filter) + FRAME_CRC;
    return 0;
}

struct frame {
    struct sbf_sink *sink;
    uLong crc;
};

static void put(struct frame *frame, const unsigned char *from, const unsigned char *end)
{
    frame->crc = crc32_z(frame->crc, from, (size_t)(end - from));
    sbf_sink_put(frame->sink, from, (size_t)(end - from));
}

static void put_fixed(struct frame *frame, const scalebloom *filter)
{
    const struct sbf_stage *stage = sbf_stages_of(filter).at;
    unsigned char fields[FIXED_HEADER], *at = fields;
    sbf_put(&at, 4, stage->bits);
    sbf_put(&at, 2, stage->hashes);
    sbf_put(&at, 4, filter->hash.seed);
    sbf_put(&at, 4, sbf_stage_keys(stage));
    sbf_put(&at, 2, 0);
    put(frame, fields, at);
    put(frame, stage->data, stage->data + sbf_stage_used_bytes(stage));
}

static void put_growing(struct frame *frame, const scalebloom *filter)
{
    struct sbf_stages stages = sbf_stages_of(filter);
    unsigned char fields[GROWING_HEADER], *at = fields;
    sbf_put(&at, 4, filter->settings.n);
    sbf_put(&at, 4, filter->hash.seed);
    sbf_put_double(&at, filter->settings.epsilon);
    sbf_put_double(&at, filter->settings.growth);
    sbf_put_double(&at, filter->settings.tightening);
    sbf_put(&at, 4, stages.count);
    sbf_put(&at, 4, 0);
    put(frame, fields, at);
    for (size_t i = 0; i < stages.count; i++) {
        const struct sbf_stage *stage = &stages.at[i];
        at = fields;
        sbf_put(&at, 4, stage->bits);
        sbf_put(&at, 2, stage->hashes);
        sbf_put(&at, 2, 0);
        sbf_put(&at, 4, stage->capacity);
        /* A union may have counted past the capacity, which distillate refuses. */
        sbf_put(&at, 4, stage->count < stage->capacity ? stage->count : stage->capacity);
        put(frame, fields, at);
    }
    for (size_t i = 0; i < stages.count; i++)
        put(frame, stages.at[i].data, stages.at[i].data + padded_size(&stages.at[i]));
}

static int write_dstl(const scalebloom *filter, struct sbf_sink *sink, scalebloom_error *error)
{
    (void)error;
    bool growing = filter->settings.growing;
    struct frame frame = {sink, 0};
    unsigned char fields[FRAME_HEADER] = MAGIC, *at = fields + strlen(MAGIC);
    sbf_put(&at, 1, FRAME_VERSION);
    sbf_put(&at, 1, growing ? TYPE_GROWING : TYPE_FIXED);
    sbf_put(&at, 2, 0);
    sbf_put(&at, 4, body_size(filter));
    put(&frame, fields, fields + sizeof fields);
    (growing ? put_growing : put_fixed)(&frame, filter);
    at = fields;
    sbf_put(&at, FRAME_CRC, frame.crc);
    sbf_sink_put(sink, fields, FRAME_CRC);
    return 0;
}
const struct sbf_format sbf_format_dstl = {"dstl", recognises, .read = read_dstl,
                                           .measure = measure, .write = write_dstl};

#else

const struct sbf_bloom sbf_bloom_distillate = {.scheme = {.name = "distillate"}};
const struct sbf_format sbf_format_dstl = {.name = "dstl", .recognises = recognises};

#endif

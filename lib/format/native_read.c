#include "base/error.h"
#include "base/fields.h"
#include "chain/chain.h"
#include "format/native.h"

#include <inttypes.h>
#include <math.h>

struct reader {
    struct sbf_source *source;
    const struct sbf_options *options;
    scalebloom_error *error;
    bool view;
    bool verify; /* the bits; the rest is always verified */

    struct sbf_stored stored;
    struct sbf_budget budget;
    size_t stage_count, name_length;
    char hash_name[SCALEBLOOM_MAX_HASH_NAME + 1];
    unsigned char *buffer; /* the directory, and then the trailer, which is no longer */
    size_t directory_size;
    uint64_t sum, bits_sum;
    scalebloom *filter;
};

static bool sum_matches(struct reader *reader, const unsigned char *section, size_t size)
{
    const unsigned char *at = section + size - SBF_NATIVE_CHECKSUM;
    reader->sum = sbf_native_sum(section, size - SBF_NATIVE_CHECKSUM, reader->sum);
    return reader->sum == sbf_take(&at, 8);
}

static int fail_damaged(const struct reader *reader, const char *part)
{
    return SBF_FAIL(reader->error, SCALEBLOOM_ECHECKSUM, "damaged: the checksum of its %s is wrong",
                    part);
}

static int read_section(struct reader *reader, size_t size, const char *name)
{
    int status = sbf_source_read(reader->source, reader->buffer, size, reader->error);
    return status || sum_matches(reader, reader->buffer, size) ? status
                                                               : fail_damaged(reader, name);
}

static int fail_reserved(const struct reader *reader)
{
    return SBF_FAIL(reader->error, SCALEBLOOM_EVERSION,
                    "too new: it sets bits that release " PACKAGE_VERSION " reserves");
}

static int parse_header(struct reader *reader, const unsigned char *at, const unsigned char *end)
{
    struct sbf_settings *settings = &reader->stored.settings;
    uint32_t scheme = (uint32_t)sbf_take(&at, 4);
    uint64_t flags = sbf_take(&at, 4);
    reader->stored.growing = flags & SBF_NATIVE_GROWING;
    reader->stage_count = (size_t)sbf_take(&at, 4);
    settings->n = sbf_take(&at, 8);
    reader->stored.seed = sbf_take(&at, 8);
    settings->epsilon = sbf_take_double(&at);
    const unsigned char *growing_only = at;
    settings->growth = sbf_take_double(&at);
    settings->tightening = sbf_take_double(&at);
    reader->budget.left = sbf_take_double(&at);
    reader->budget.next = sbf_take_double(&at);
    bool looks_fixed = sbf_all_zero(growing_only, at) && reader->stage_count == 1;
    settings->shards = (uint32_t)sbf_take(&at, 4);
    reader->stored.hash_bits = (uint32_t)sbf_take(&at, 2);
    reader->name_length = (size_t)sbf_take(&at, 2);

    if (flags & ~(uint64_t)SBF_NATIVE_GROWING || !sbf_all_zero(at, end))
        return fail_reserved(reader);
    if (!scalebloom_scheme_name((int)scheme))
        return SBF_FAIL(reader->error, SCALEBLOOM_EVERSION,
                        "too new: scheme %" PRIu32 " is unknown to release " PACKAGE_VERSION,
                        scheme);
    if (reader->stage_count == 0 || reader->stage_count > SCALEBLOOM_MAX_STAGES)
        return SBF_FAIL_CORRUPT(reader->error, "it has %zu stages; a filter has 1 to %d",
                                reader->stage_count, SCALEBLOOM_MAX_STAGES);
    if (reader->name_length > SCALEBLOOM_MAX_HASH_NAME)
        return SBF_FAIL_CORRUPT(reader->error, "the hash's name has %zu bytes",
                                reader->name_length);
    if (!reader->stored.growing && !looks_fixed)
        return SBF_FAIL_CORRUPT(reader->error, "it is fixed, but has a growing filter's settings");
    return sbf_scheme_find(&settings->scheme, scheme, reader->error);
}

static int read_header(struct reader *reader)
{
    unsigned char header[SBF_NATIVE_HEADER];
    int status = sbf_source_read(reader->source, header, sizeof header, reader->error);
    if (status)
        return status;
    const unsigned char *at = header + strlen(SBF_NATIVE_MAGIC);
    uint64_t version = sbf_take(&at, 4);
    bool intact = sum_matches(reader, header, sizeof header);
    if (version != SBF_NATIVE_VERSION)
        return SBF_FAIL(reader->error, SCALEBLOOM_EVERSION,
                        "too new%s: it is format version %" PRIu64 ", and release " PACKAGE_VERSION
                        " reads %d",
                        intact ? "" : " or damaged", version, SBF_NATIVE_VERSION);
    if (!intact)
        return fail_damaged(reader, "header");
    return parse_header(reader, at, header + sizeof header - SBF_NATIVE_CHECKSUM);
}

static const unsigned char *record_at(const struct reader *reader, size_t index)
{
    return reader->buffer + sbf_round_up(reader->name_length, 8) + index * SBF_NATIVE_RECORD;
}

static struct sbf_stage stage_at(const struct reader *reader, size_t index)
{
    const unsigned char *at = record_at(reader, index);
    struct sbf_stage stage = {0};
    stage.bits = sbf_take(&at, 8);
    stage.size = sbf_stage_size(stage.bits);
    stage.hashes = (uint32_t)sbf_take(&at, 4);
    stage.shards = (uint32_t)sbf_take(&at, 4);
    stage.capacity = sbf_take(&at, 8);
    stage.target = sbf_take_double(&at);
    return stage;
}

static int make_filter(struct reader *reader)
{
    struct sbf_stored *stored = &reader->stored;
    if (!sbf_all_zero(reader->buffer + reader->name_length, record_at(reader, 0)) ||
        !sbf_all_zero(record_at(reader, reader->stage_count),
                      reader->buffer + reader->directory_size - SBF_NATIVE_CHECKSUM))
        return fail_reserved(reader);
    memcpy(reader->hash_name, reader->buffer, reader->name_length);
    int status = sbf_hash_check_name(reader->hash_name, reader->name_length, reader->error);
    if (status)
        return sbf_format_blame_file(status, reader->error);
    if (strcmp(reader->hash_name, sbf_hash_of_scheme(stored->settings.scheme)->name) != 0 ||
        stored->hash_bits != SBF_DIGEST_BITS)
        stored->hash_name = reader->hash_name;
    status = sbf_format_new_filter(&reader->filter, stored, reader->options, reader->error);
    if (status)
        return status;
    reader->filter->budget = reader->budget;
    if (reader->view)
        sbf_filter_make_view(reader->filter);
    return 0;
}

static int check_stage(const struct reader *reader, const struct sbf_stage *stage)
{
    const struct sbf_scheme *scheme = reader->stored.settings.scheme;
    int status = sbf_plan_check_shape(scheme, stage->bits, scheme->max_stored_bits, stage->hashes,
                                      reader->error);
    if (status)
        return sbf_format_blame_file(status, reader->error);
    if (stage->capacity == 0 || stage->shards == 0 ||
        stage->capacity > SBF_MAX_STAGE / stage->shards)
        return SBF_FAIL_CORRUPT(reader->error,
                                "a stage has capacity %" PRIu64 " and shards %" PRIu32,
                                stage->capacity, stage->shards);
    if (signbit(stage->target) || !(stage->target < 1))
        return SBF_FAIL_CORRUPT(reader->error, "a stage's target is %g", stage->target);
    return 0;
}

/* All of it before any memory is taken for bits. */
static int check_directory(const struct reader *reader)
{
    uint64_t bytes = 0;
    double spent = reader->budget.left;
    for (size_t i = 0; i < reader->stage_count; i++) {
        struct sbf_stage stage = stage_at(reader, i);
        int status = check_stage(reader, &stage);
        if (status)
            return status;
        bytes += stage.size;
        spent += stage.target;
    }
    const double rounding = 1 + 1e-9;
    if (signbit(reader->budget.left) || !(spent <= reader->stored.settings.epsilon * rounding))
        return SBF_FAIL_CORRUPT(reader->error,
                                "its targets and the %g that is left do not fit in epsilon %g",
                                reader->budget.left, reader->stored.settings.epsilon);
    if (reader->stored.growing && !(reader->budget.next >= 1 && isfinite(reader->budget.next)))
        return SBF_FAIL_CORRUPT(reader->error, "the next capacity is %g", reader->budget.next);
    int status = sbf_source_expect(reader->source,
                                   reader->source->offset + bytes +
                                       sbf_native_trailer_size(reader->stage_count),
                                   reader->error);
    return status ? status
                  : sbf_chain_check_room(reader->filter, reader->stage_count, bytes, reader->error);
}

static int read_stage(struct reader *reader, struct sbf_stage stage)
{
    struct sbf_block block = {.allocator = &reader->options->handle.allocator, .total = stage.size};
    int status = 0;
    /* The cast is safe because every call that writes refuses a view. */
    if (reader->view)
        stage.data = (unsigned char *)sbf_source_borrow(reader->source, (size_t)stage.size);
    for (uint64_t at = 0; reader->verify && !status && at < stage.size; at += SBF_NATIVE_CHUNK) {
        size_t size = sbf_at_most(stage.size - at, SBF_NATIVE_CHUNK);
        if (!reader->view) {
            status = sbf_source_fill(reader->source, &block, at + size, reader->error);
            stage.data = block.data;
        }
        if (!status)
            reader->bits_sum = sbf_native_sum(stage.data + at, size, reader->bits_sum);
    }
    if (!status)
        status = sbf_chain_adopt(reader->filter, &stage, reader->error);
    if (status)
        sbf_block_release(&block);
    return status;
}

static int read_trailer(struct reader *reader)
{
    int status = read_section(reader, sbf_native_trailer_size(reader->stage_count), "counts");
    if (status)
        return status;
    struct sbf_stages stages = sbf_stages_of(reader->filter);
    const unsigned char *at = reader->buffer;
    for (size_t i = 0; i < stages.count; i++)
        stages.at[i].count = sbf_take(&at, 8);
    if (reader->verify && sbf_take(&at, 8) != reader->bits_sum)
        return fail_damaged(reader, "bits");
    for (size_t i = 0; i < stages.count; i++)
        if (!sbf_all_zero(stages.at[i].data + sbf_stage_used_bytes(&stages.at[i]),
                          stages.at[i].data + stages.at[i].size))
            return SBF_FAIL_CORRUPT(reader->error, "the padding of stage %zu is not zero", i);
    return 0;
}

static int read_body(struct reader *reader)
{
    int status = read_section(reader, reader->directory_size, "directory");
    if (!status)
        status = make_filter(reader);
    if (!status)
        status = check_directory(reader);
    reader->bits_sum = reader->sum;
    for (size_t i = 0; !status && i < reader->stage_count; i++)
        status = read_stage(reader, stage_at(reader, i));
    return status ? status : read_trailer(reader);
}

static int read_or_view(scalebloom **out, struct sbf_source *source,
                        const struct sbf_options *options, bool view, scalebloom_error *error)
{
    struct reader reader = {.source = source, .options = options, .error = error, .view = view};
    reader.verify = !view || !(options->handle.flags & SCALEBLOOM_NO_VERIFY);
    int status = read_header(&reader);
    if (status)
        return status;
    reader.directory_size = sbf_native_directory_size(reader.name_length, reader.stage_count);
    void *buffer = NULL;
    status = sbf_allocate(&options->handle.allocator, reader.directory_size, false, &buffer, error);
    reader.buffer = buffer;
    if (!status)
        status = read_body(&reader);
    sbf_release(&options->handle.allocator, buffer, reader.directory_size);
    *out = reader.filter;
    return status;
}

int sbf_native_view(scalebloom **out, struct sbf_source *source, const struct sbf_options *options,
                    scalebloom_error *error)
{
    return read_or_view(out, source, options, true, error);
}

static int read_native(scalebloom **out, struct sbf_source *source,
                       const struct sbf_options *options, scalebloom_error *error)
{
    return read_or_view(out, source, options, false, error);
}

static bool recognises(const struct sbf_source *source)
{
    return sbf_source_starts_with(source, SBF_NATIVE_MAGIC);
}

const struct sbf_format sbf_format_native = {
    .name = "native",
    .recognises = recognises,
    .read = read_native,
    .measure = sbf_native_measure,
    .write = sbf_native_write,
    .writes_live = true,
};

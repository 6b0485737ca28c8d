#include "base/error.h"
#include "chain/native.h"
#include "chain/plan.h"

#include <inttypes.h>
#include <math.h>

struct directory {
    size_t stage_count;
    struct sbf_budget budget;
    uint64_t attachment_size;
    unsigned char *bytes; /* later the trailer, which is never longer */
    size_t size;
    const unsigned char *rows;
};

static int parse_header(struct sbf_reader *reader, struct directory *directory)
{
    struct sbf_settings *settings = &reader->stored.settings;
    const unsigned char *at = reader->header + SBF_HEADER_OWN_COUNT;
    directory->stage_count = (size_t)sbf_take(&at, 4);
    at = reader->header + SBF_HEADER_OWN_FIELDS;
    if (sbf_bloom_of(settings->scheme)->has_attachments) {
        directory->attachment_size = le64toh(sbf_word_at(at));
        memset(reader->header + SBF_HEADER_OWN_FIELDS, 0, sizeof(uint64_t));
    }
    bool looks_fixed = sbf_all_zero(at, at + SBF_HEADER_OWN_SIZE) && directory->stage_count == 1;
    settings->growth = sbf_take_double(&at);
    settings->tightening = sbf_take_double(&at);
    directory->budget.left = sbf_take_double(&at);
    directory->budget.next = sbf_take_double(&at);
    if (directory->stage_count == 0 || directory->stage_count > SCALEBLOOM_MAX_STAGES)
        return SBF_FAIL_CORRUPT(reader->error, "it has %zu stages; a filter has 1 to %d",
                                directory->stage_count, SCALEBLOOM_MAX_STAGES);
    if (!settings->growing && !looks_fixed)
        return SBF_FAIL_CORRUPT(reader->error, "it is fixed, but has a growing filter's settings");
    return sbf_blame_file(sbf_plan_check_growth(settings, reader->error), reader->error);
}

static struct sbf_stage stage_at(const struct directory *directory, size_t index)
{
    const unsigned char *at = directory->rows + index * SBF_STAGE_ROW;
    struct sbf_stage stage = {0};
    stage.bits = sbf_take(&at, 8);
    stage.size = sbf_stage_size(stage.bits);
    stage.hashes = (uint32_t)sbf_take(&at, 4);
    stage.shards = (uint32_t)sbf_take(&at, 4);
    stage.capacity = sbf_take(&at, 8);
    stage.target = sbf_take_double(&at);
    return stage;
}

static int check_stage(const struct sbf_reader *reader, const struct sbf_stage *stage)
{
    const struct sbf_bloom *bloom = sbf_bloom_of(reader->stored.settings.scheme);
    int status = sbf_plan_check_shape(bloom, stage->bits, bloom->max_stored_bits, stage->hashes,
                                      reader->error);
    if (status)
        return sbf_blame_file(status, reader->error);
    if (stage->capacity == 0 || stage->shards == 0 ||
        stage->capacity > SBF_MAX_STAGE / stage->shards)
        return SBF_FAIL_CORRUPT(reader->error,
                                "a stage has capacity %" PRIu64 " and shards %" PRIu32,
                                stage->capacity, stage->shards);
    if (signbit(stage->target) || !(stage->target < 1))
        return SBF_FAIL_CORRUPT(reader->error, "a stage's target is %g", stage->target);
    return 0;
}

/* All of it is checked before any memory is taken for bits. */
static int check_directory(const struct sbf_reader *reader, const struct directory *directory)
{
    const struct sbf_settings *settings = &reader->stored.settings;
    struct sbf_budget budget = directory->budget;
    uint64_t bytes = 0;
    double spent = budget.left;
    for (size_t i = 0; i < directory->stage_count; i++) {
        struct sbf_stage stage = stage_at(directory, i);
        int status = check_stage(reader, &stage);
        if (status)
            return status;
        bytes += stage.size;
        spent += stage.target;
    }
    const double rounding = 1 + 1e-9;
    if (signbit(budget.left) || !(spent <= settings->epsilon * rounding))
        return SBF_FAIL_CORRUPT(reader->error,
                                "its targets and the %g that is left do not fit in epsilon %g",
                                budget.left, settings->epsilon);
    if (settings->growing && !(budget.next >= 1 && isfinite(budget.next)))
        return SBF_FAIL_CORRUPT(reader->error, "the next capacity is %g", budget.next);
    int status = sbf_source_need(reader->source, bytes + sbf_trailer_size(directory->stage_count),
                                 reader->error);
    return status ? status
                  : sbf_chain_check_room(reader->filter, directory->stage_count,
                                         reader->borrow ? 0 : bytes, reader->error);
}

static int read_directory(struct sbf_reader *reader, struct directory *directory)
{
    const unsigned char *bytes = directory->bytes;
    directory->rows = bytes + sbf_round_up(reader->name_length, 8);
    int status = sbf_read_section(reader, directory->bytes, directory->size, "directory");
    if (status)
        return status;
    if (!sbf_all_zero(bytes + reader->name_length, directory->rows) ||
        !sbf_all_zero(directory->rows + directory->stage_count * SBF_STAGE_ROW,
                      bytes + directory->size - SBF_CHECKSUM))
        return sbf_fail_reserved(reader);
    status = sbf_reader_new_filter(reader, bytes);
    if (!status)
        status = sbf_chain_start(reader->filter, reader->error);
    if (status)
        return status;
    sbf_chain_of(reader->filter)->budget = directory->budget;
    return check_directory(reader, directory);
}

static int read_trailer(struct sbf_reader *reader, unsigned char *buffer, uint64_t bits_sum)
{
    struct sbf_stages stages = sbf_stages_of(reader->filter);
    int status = sbf_read_section(reader, buffer, sbf_trailer_size(stages.count), "counts");
    if (status)
        return status;
    const unsigned char *at = buffer;
    for (size_t i = 0; i < stages.count; i++)
        stages.at[i].count = sbf_take(&at, 8);
    if (reader->verify && sbf_take(&at, SBF_CHECKSUM) != bits_sum)
        return sbf_fail_damaged(reader, "bits");
    for (size_t i = 0; i < stages.count; i++)
        if (!sbf_all_zero(stages.at[i].data + sbf_stage_used_bytes(&stages.at[i]),
                          stages.at[i].data + stages.at[i].size))
            return SBF_FAIL_CORRUPT(reader->error, "the padding of stage %zu is not zero", i);
    sbf_chain_reopen(reader->filter);
    /* The format has no field for this, but only a union leaves a first stage with another target.
     */
    const struct sbf_settings *settings = &reader->filter->settings;
    reader->filter->was_united =
        stages.at->target != sbf_budget_next_target(settings, sbf_budget_start(settings));
    return 0;
}

/* One that is cut short leaves no trailer to be read. */
static int read_attachment(struct sbf_reader *reader, uint64_t size, uint64_t *sum)
{
    const struct sbf_buffer *attachment = sbf_attachment_of(reader->filter);
    int status = sbf_chain_attach(reader->filter, reader->source, size, reader->error);
    for (size_t at = 0; !status && at < attachment->size; at += SBF_CHUNK)
        *sum = sbf_checksum(attachment->bytes + at, sbf_at_most(attachment->size - at, SBF_CHUNK),
                            *sum);
    return status;
}

static int read_body(struct sbf_reader *reader, struct directory *directory)
{
    int status = read_directory(reader, directory);
    uint64_t bits_sum = reader->sum;
    for (size_t i = 0; !status && i < directory->stage_count; i++) {
        struct sbf_stage stage = stage_at(directory, i);
        status = sbf_read_bits(reader, stage.size, &stage.data, &bits_sum);
        if (!status)
            status = sbf_chain_adopt(reader->filter, &stage, reader->error);
    }
    if (!status)
        status = read_attachment(reader, directory->attachment_size, &bits_sum);
    return status ? status : read_trailer(reader, directory->bytes, bits_sum);
}

int sbf_chain_read(struct sbf_reader *reader)
{
    const scalebloom_allocator *allocator = &reader->options->handle.allocator;
    struct directory directory = {0};
    int status = parse_header(reader, &directory);
    if (status)
        return status;
    directory.size = sbf_directory_size(reader->name_length, directory.stage_count);
    void *buffer = NULL;
    status = sbf_allocate(allocator, directory.size, false, &buffer, reader->error);
    directory.bytes = buffer;
    if (!status)
        status = read_body(reader, &directory);
    sbf_release(allocator, buffer, directory.size);
    return status;
}

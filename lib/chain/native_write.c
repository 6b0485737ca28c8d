#include "chain/native.h"

_Static_assert(SBF_CHUNK >=
                   SCALEBLOOM_MAX_STAGES * SBF_STAGE_ROW + SCALEBLOOM_MAX_HASH_NAME + 2 * SBF_LINE,
               "a buffer for one chunk holds any directory");

uint64_t sbf_chain_native_size(const scalebloom *filter)
{
    struct sbf_stages stages = sbf_stages_of(filter);
    uint64_t size = SBF_HEADER + sbf_directory_size(strlen(filter->hash.name), stages.count) +
                    sbf_trailer_size(stages.count);
    size += sbf_attachment_of(filter)->size;
    for (size_t i = 0; i < stages.count; i++)
        size += stages.at[i].size;
    return size;
}

static void put_header(struct sbf_writer *writer, size_t stage_count, struct sbf_budget budget)
{
    unsigned char *at = writer->header + SBF_HEADER_OWN_COUNT;
    sbf_put(&at, 4, stage_count);
    at = writer->header + SBF_HEADER_OWN_FIELDS;
    sbf_put_double(&at, writer->filter->settings.growth);
    sbf_put_double(&at, writer->filter->settings.tightening);
    sbf_put_double(&at, budget.left);
    sbf_put_double(&at, budget.next);
    at = writer->header + SBF_HEADER_OWN_FIELDS;
    if (sbf_attachment_of(writer->filter)->size)
        sbf_put(&at, 8, sbf_attachment_of(writer->filter)->size);
    sbf_write_section(writer, writer->header, SBF_HEADER);
}

static void put_directory(struct sbf_writer *writer, struct sbf_stages stages,
                          unsigned char *buffer, size_t size)
{
    size_t name_length = strlen(writer->filter->hash.name);
    memset(buffer, 0, size);
    memcpy(buffer, writer->filter->hash.name, name_length);
    unsigned char *at = buffer + sbf_round_up(name_length, 8);
    for (const struct sbf_stage *stage = stages.at; stage < stages.at + stages.count; stage++) {
        sbf_put(&at, 8, stage->bits);
        sbf_put(&at, 4, stage->hashes);
        sbf_put(&at, 4, stage->shards);
        sbf_put(&at, 8, stage->capacity);
        sbf_put_double(&at, stage->target);
    }
    sbf_write_section(writer, buffer, size);
}

/* Beside adds each chunk is copied first, so that the bytes that are summed are those sent. */
static uint64_t put_bits(struct sbf_writer *writer, const struct sbf_stage *stage,
                         unsigned char *buffer, uint64_t sum)
{
    struct sbf_lock *lock = writer->filter->lock;
    for (size_t at = 0; at < stage->size && !writer->sink->failure; at += SBF_CHUNK) {
        size_t size = sbf_at_most(stage->size - at, SBF_CHUNK);
        sbf_lock_shared(lock);
        const unsigned char *chunk =
            lock ? memcpy(buffer, stage->data + at, size) : stage->data + at;
        sbf_unlock_shared(lock);
        sum = sbf_write_bits(writer, chunk, size, sum);
    }
    return sum;
}

static void put_trailer(struct sbf_writer *writer, size_t stage_count, unsigned char *buffer,
                        uint64_t bits_sum)
{
    unsigned char *at = buffer;
    sbf_lock_shared(writer->filter->lock);
    for (size_t i = 0; i < stage_count; i++)
        sbf_put(&at, 8, sbf_stages_of(writer->filter).at[i].count);
    sbf_unlock_shared(writer->filter->lock);
    sbf_put(&at, SBF_CHECKSUM, bits_sum);
    sbf_write_section(writer, buffer, sbf_trailer_size(stage_count));
}

int sbf_chain_write(struct sbf_writer *writer, scalebloom_error *error)
{
    const scalebloom *filter = writer->filter;
    /* Stages that open after this moment hold only later keys, and are left out. */
    sbf_lock_shared(filter->lock);
    struct sbf_stages stages = sbf_stages_of(filter);
    struct sbf_budget budget = sbf_chain_of(filter)->budget;
    sbf_unlock_shared(filter->lock);

    size_t directory_size = sbf_directory_size(strlen(filter->hash.name), stages.count);
    size_t buffer_size = filter->lock ? SBF_CHUNK : directory_size;
    void *buffer = NULL;
    int status = sbf_allocate(&filter->options.allocator, buffer_size, false, &buffer, error);
    if (status)
        return status;
    put_header(writer, stages.count, budget);
    put_directory(writer, stages, buffer, directory_size);
    uint64_t bits_sum = writer->sum;
    for (size_t i = 0; i < stages.count; i++)
        bits_sum = put_bits(writer, &stages.at[i], buffer, bits_sum);
    const struct sbf_buffer *attachment = sbf_attachment_of(filter);
    bits_sum = sbf_write_bits(writer, attachment->bytes, attachment->size, bits_sum);
    put_trailer(writer, stages.count, buffer, bits_sum);
    sbf_release(&filter->options.allocator, buffer, buffer_size);
    return 0;
}

#include "base/fields.h"
#include "core/lock.h"
#include "format/native.h"

_Static_assert(SBF_NATIVE_CHUNK >= SCALEBLOOM_MAX_STAGES * SBF_NATIVE_RECORD +
                                       SCALEBLOOM_MAX_HASH_NAME + 2 * SBF_LINE,
               "a buffer for one chunk holds any directory");

struct writer {
    const scalebloom *filter;
    struct sbf_sink *sink;
    /* The filter as it was when the save began. Later stages hold only later keys. */
    struct sbf_stages stages;
    struct sbf_budget budget;
    unsigned char *buffer;
    uint64_t sum; /* the last section's */
};

int sbf_native_measure(const scalebloom *filter, uint64_t *size, scalebloom_error *error)
{
    (void)error;
    struct sbf_stages stages = sbf_stages_of(filter);
    *size = SBF_NATIVE_HEADER + sbf_native_directory_size(strlen(filter->hash.name), stages.count) +
            sbf_native_trailer_size(stages.count);
    for (size_t i = 0; i < stages.count; i++)
        *size += stages.at[i].size;
    return 0;
}

/* Ends a section with its checksum, and sends it. */
static void put_section(struct writer *writer, unsigned char *section, size_t size)
{
    unsigned char *at = section + size - SBF_NATIVE_CHECKSUM;
    writer->sum = sbf_native_sum(section, size - SBF_NATIVE_CHECKSUM, writer->sum);
    sbf_put(&at, 8, writer->sum);
    sbf_sink_put(writer->sink, section, size);
}

static void put_header(struct writer *writer)
{
    const struct sbf_settings *settings = &writer->filter->settings;
    const struct sbf_hash *hash = &writer->filter->hash;
    unsigned char header[SBF_NATIVE_HEADER] = SBF_NATIVE_MAGIC;
    unsigned char *at = header + strlen(SBF_NATIVE_MAGIC);
    sbf_put(&at, 4, SBF_NATIVE_VERSION);
    sbf_put(&at, 4, settings->scheme->id);
    sbf_put(&at, 4, sbf_grows(settings) ? SBF_NATIVE_GROWING : 0);
    sbf_put(&at, 4, writer->stages.count);
    sbf_put(&at, 8, settings->n);
    sbf_put(&at, 8, hash->seed);
    sbf_put_double(&at, settings->epsilon);
    sbf_put_double(&at, settings->growth);
    sbf_put_double(&at, settings->tightening);
    sbf_put_double(&at, writer->budget.left);
    sbf_put_double(&at, writer->budget.next);
    sbf_put(&at, 4, settings->shards);
    sbf_put(&at, 2, hash->bits);
    sbf_put(&at, 2, strlen(hash->name));
    put_section(writer, header, sizeof header);
}

static void put_directory(struct writer *writer, size_t size)
{
    size_t name_length = strlen(writer->filter->hash.name);
    memset(writer->buffer, 0, size);
    memcpy(writer->buffer, writer->filter->hash.name, name_length);
    unsigned char *at = writer->buffer + sbf_round_up(name_length, 8);
    for (size_t i = 0; i < writer->stages.count; i++) {
        const struct sbf_stage *stage = &writer->stages.at[i];
        sbf_put(&at, 8, stage->bits);
        sbf_put(&at, 4, stage->hashes);
        sbf_put(&at, 4, stage->shards);
        sbf_put(&at, 8, stage->capacity);
        sbf_put_double(&at, stage->target);
    }
    put_section(writer, writer->buffer, size);
}

static uint64_t put_bits(const struct writer *writer, const struct sbf_stage *stage, uint64_t sum)
{
    for (size_t at = 0; at < stage->size && !writer->sink->failure; at += SBF_NATIVE_CHUNK) {
        size_t size = sbf_at_most(stage->size - at, SBF_NATIVE_CHUNK);
        const unsigned char *chunk = stage->data + at;
        /* The bytes that are summed must be the bytes that are sent. */
        if (writer->filter->lock) {
            sbf_lock(writer->filter);
            chunk = memcpy(writer->buffer, chunk, size);
            sbf_unlock(writer->filter);
        }
        sum = sbf_native_sum(chunk, size, sum);
        sbf_sink_put(writer->sink, chunk, size);
    }
    return sum;
}

static void put_trailer(struct writer *writer, uint64_t bits_sum)
{
    unsigned char *at = writer->buffer;
    sbf_lock(writer->filter);
    for (size_t i = 0; i < writer->stages.count; i++)
        sbf_put(&at, 8, sbf_stages_of(writer->filter).at[i].count);
    sbf_unlock(writer->filter);
    sbf_put(&at, 8, bits_sum);
    put_section(writer, writer->buffer, sbf_native_trailer_size(writer->stages.count));
}

int sbf_native_write(const scalebloom *filter, struct sbf_sink *sink, scalebloom_error *error)
{
    sbf_lock(filter);
    struct writer writer = {filter, sink, sbf_stages_of(filter), filter->budget, NULL, 0};
    sbf_unlock(filter);
    size_t directory_size =
        sbf_native_directory_size(strlen(filter->hash.name), writer.stages.count);
    size_t buffer_size = filter->lock ? SBF_NATIVE_CHUNK : directory_size;
    void *buffer = NULL;
    int status = sbf_allocate(&filter->options.allocator, buffer_size, false, &buffer, error);
    if (status)
        return status;
    writer.buffer = buffer;
    put_header(&writer);
    put_directory(&writer, directory_size);
    uint64_t bits_sum = writer.sum;
    for (size_t i = 0; i < writer.stages.count; i++)
        bits_sum = put_bits(&writer, &writer.stages.at[i], bits_sum);
    put_trailer(&writer, bits_sum);
    sbf_release(&filter->options.allocator, buffer, buffer_size);
    return 0;
}

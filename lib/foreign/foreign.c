#include "foreign/foreign.h"

#include "base/reproducible.h"
#include "chain/plan.h"
#include "chain/scheme/textbook.h"

#include <math.h>

static void swap_words(unsigned char *to, const unsigned char *from, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = __builtin_bswap64(sbf_word_at(from + at));
        memcpy(to + at, &word, sizeof word);
    }
}

static int read_stage(scalebloom *filter, const struct sbf_foreign_header *header,
                      struct sbf_source *source, struct sbf_stage stage, scalebloom_error *error)
{
    size_t stored = (size_t)sbf_round_up(sbf_stage_used_bytes(&stage), header->word_size);
    struct sbf_block block = {.allocator = &filter->options.allocator, .total = stored};
    int status = sbf_chain_start(filter, error);
    if (!status)
        status = sbf_chain_check_room(filter, 1, stage.size, error);
    if (!status)
        status = sbf_source_fill(source, &block, stored, error);
    if (!status && !sbf_all_zero(block.data + sbf_stage_used_bytes(&stage), block.data + stored))
        status = SBF_FAIL_CORRUPT(error, "it has bits set past its last");
    if (status) {
        sbf_block_release(&block);
        return status;
    }
    /* Blocks are whole lines, so the padding is there to be cleared. */
    stage.data = block.data;
    memset(stage.data + stored, 0, (size_t)stage.size - stored);
    if (header->is_big_endian)
        swap_words(stage.data, stage.data, stored);
    stage.count = header->capacity ? header->count : sbf_textbook_count(&stage);
    return sbf_chain_adopt(filter, &stage, error);
}

int sbf_foreign_read(scalebloom **out, const struct sbf_foreign_header *header,
                     struct sbf_source *source, const struct sbf_options *options,
                     scalebloom_error *error)
{
    const struct sbf_bloom *bloom = header->bloom;
    uint32_t hashes = (uint32_t)sbf_at_most(header->hashes, UINT32_MAX);
    int status = sbf_plan_check_shape(bloom, header->bits, bloom->max_stored_bits, hashes, error);
    if (status)
        return sbf_blame_file(status, error);
    struct sbf_stage stage = sbf_plan_shaped_stage(
        header->bits, hashes,
        header->capacity ? header->capacity : sbf_textbook_capacity(header->bits, hashes));
    stage.target = header->epsilon;
    struct sbf_stored stored = {.settings = {.scheme = &bloom->scheme,
                                             .n = stage.capacity,
                                             .epsilon = header->epsilon,
                                             .shards = 1},
                                .seed = header->seed};
    uint64_t size = sbf_round_up((header->bits + 7) / 8, header->word_size);
    status = bloom->has_attachments ? sbf_source_need(source, size, error)
                                    : sbf_source_expect(source, source->offset + size, error);
    if (!status && size > PTRDIFF_MAX)
        status = SBF_FAIL(error, SCALEBLOOM_ENOMEM, "its bits do not fit in this system's memory");
    if (!status)
        status = sbf_stored_new_filter(out, &stored, options, error);
    if (!status)
        status = read_stage(*out, header, source, stage, error);
    return status || !bloom->has_attachments ? status
                                             : sbf_chain_attach(*out, source, UINT64_MAX, error);
}

int sbf_foreign_check_scheme(const scalebloom *filter, const struct sbf_bloom *bloom,
                             scalebloom_error *error)
{
    if (filter->settings.scheme->format == bloom->scheme.format)
        return 0;
    return SBF_FAIL(error, SCALEBLOOM_EMISMATCH,
                    "this format holds only the %s scheme, and the filter's is %s",
                    bloom->scheme.name, filter->settings.scheme->name);
}

int sbf_foreign_measure(const scalebloom *filter, const struct sbf_bloom *bloom, size_t header_size,
                        uint32_t word_size, uint64_t *size, scalebloom_error *error)
{
    int status = sbf_foreign_check_scheme(filter, bloom, error);
    if (!status)
        *size = header_size +
                sbf_round_up(sbf_stage_used_bytes(sbf_stages_of(filter).at), word_size) +
                sbf_attachment_of(filter)->size;
    return status;
}

void sbf_foreign_put_longs(const scalebloom *filter, struct sbf_sink *sink)
{
    const struct sbf_stage *stage = sbf_stages_of(filter).at;
    unsigned char piece[16 << 10];
    for (size_t at = 0, size = sbf_stage_used_bytes(stage); at < size; at += sizeof piece) {
        swap_words(piece, stage->data + at, sbf_at_most(size - at, sizeof piece));
        sbf_sink_put(sink, piece, sbf_at_most(size - at, sizeof piece));
    }
}

struct sbf_shape sbf_java_shape(double keys, double target)
{
    double bits = floor(sbf_textbook_bits(keys, log(target)));
    return (struct sbf_shape){64 * fmax(1, ceil(bits / 64)), fmax(1, round(bits / keys * SBF_LN2))};
}

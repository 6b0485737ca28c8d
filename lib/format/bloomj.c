/* bloom.j's file: its bits and hashes as big-endian 32-bit numbers, then the array. */
#include "base/error.h"
#include "chain/chain.h"
#include "chain/plan.h"
#include "chain/scheme/textbook.h"
#include "format/format.h"

#include <endian.h>
#include <inttypes.h>

#ifdef SBF_INTEROP
enum {
    HEADER = 8,
    MAX_HASHES = 255
};

static int read_stage(scalebloom *filter, struct sbf_source *source, struct sbf_stage stage,
                      scalebloom_error *error)
{
    size_t used = sbf_stage_used_bytes(&stage);
    struct sbf_block block = {.allocator = &filter->options.allocator, .total = used};
    int status = sbf_chain_start(filter, error);
    if (!status)
        status = sbf_chain_check_room(filter, 1, stage.size, error);
    if (!status)
        status = sbf_source_fill(source, &block, used, error);
    if (status) {
        sbf_block_release(&block);
        return status;
    }
    /* Blocks are whole lines, so the padding is there to be cleared. */
    stage.data = block.data;
    memset(stage.data + used, 0, (size_t)stage.size - used);
    stage.count = sbf_textbook_count(&stage);
    return sbf_chain_adopt(filter, &stage, error);
}

static int read_bloomj(scalebloom **out, struct sbf_source *source,
                       const struct sbf_options *options, scalebloom_error *error)
{
    const struct sbf_bloom *bloom = &sbf_bloom_bloomj;
    uint32_t header[2];
    int status = sbf_source_read(source, header, HEADER, error);
    if (status)
        return status;
    uint32_t bits = be32toh(header[0]), hashes = be32toh(header[1]);
    status = sbf_plan_check_shape(bloom, bits, bloom->max_stored_bits, hashes, error);
    if (status)
        return sbf_blame_file(status, error);
    struct sbf_stage stage =
        sbf_plan_shaped_stage(bits, hashes, sbf_textbook_capacity(bits, hashes));
    struct sbf_stored stored = {
        .settings = {.scheme = &bloom->scheme, .n = stage.capacity, .shards = 1}};
    status = sbf_source_expect(source, HEADER + sbf_stage_used_bytes(&stage), error);
    if (!status)
        status = sbf_stored_new_filter(out, &stored, options, error);
    return status ? status : read_stage(*out, source, stage, error);
}

static int measure(const scalebloom *filter, uint64_t *size, scalebloom_error *error)
{
    const struct sbf_stage *stage = sbf_stages_of(filter).at;
    int status = sbf_format_need_scheme(filter, &sbf_bloom_bloomj.scheme, error);
    if (status)
        return status;
    if (stage->hashes > MAX_HASHES)
        return SBF_FAIL(error, SCALEBLOOM_EMISMATCH,
                        "bloom.j could not use this filter: it has %" PRIu32
                        " hashes, and bloom.j takes %d",
                        stage->hashes, MAX_HASHES);
    *size = HEADER + sbf_stage_used_bytes(stage);
    return 0;
}

static int write_bloomj(const scalebloom *filter, struct sbf_sink *sink, scalebloom_error *error)
{
    (void)error;
    const struct sbf_stage *stage = sbf_stages_of(filter).at;
    const uint32_t header[] = {htobe32((uint32_t)stage->bits), htobe32(stage->hashes)};
    sbf_sink_put(sink, header, HEADER);
    sbf_sink_put(sink, stage->data, sbf_stage_used_bytes(stage));
    return 0;
}
#endif

const struct sbf_format sbf_format_bloomj = {
    .name = "bloomj",
#ifdef SBF_INTEROP
    .read = read_bloomj,
    .measure = measure,
    .write = write_bloomj,
#endif
};

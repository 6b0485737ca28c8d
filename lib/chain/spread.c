/* A key's block in a Parquet filter is a fraction of the way through it. So in a filter that is r
 * times as large, the key lies in one of the r blocks that take its block's place. */
#include "chain/combine.h"

enum {
    BLOCK = SBF_LINE / 2
};

int sbf_chain_spread(scalebloom **out, const scalebloom *filter, const scalebloom *other,
                     const struct sbf_handle_options *options, scalebloom_error *error)
{
    *out = NULL;
    if (!sbf_bloom_of(filter->settings.scheme)->doubles)
        return 0;
    const struct sbf_stage *small = sbf_stages_of(filter).at, *large = sbf_stages_of(other).at;
    uint64_t ratio = large->bits / small->bits;
    if (ratio < 2 || large->bits % small->bits || ratio & (ratio - 1))
        return 0;
    struct sbf_stage model = {.size = large->size,
                              .bits = large->bits,
                              .hashes = large->hashes,
                              .shards = large->shards,
                              .capacity = large->capacity,
                              .target = large->target};
    scalebloom *result = NULL;
    int status = sbf_filter_new(
        &result, &(struct sbf_recipe){filter->settings, filter->hash, *options}, error);
    if (!status)
        status = sbf_chain_start(result, error);
    if (!status)
        status = sbf_chain_append(result, (struct sbf_stages){&model, 1}, NULL, error);
    if (!status) {
        struct sbf_stage *stage = sbf_stages_of(result).at;
        result->was_united = filter->was_united;
        sbf_lock_shared(filter->lock);
        for (size_t block = 0; block < sbf_stage_used_bytes(stage) / BLOCK; block++)
            memcpy(stage->data + block * BLOCK, small->data + block / ratio * BLOCK, BLOCK);
        /* Its bits are as full as that many keys would leave them. */
        stage->count = small->count < SBF_MAX_STAGE / ratio ? small->count * ratio : SBF_MAX_STAGE;
        sbf_unlock_shared(filter->lock);
    }
    return sbf_filter_finish(out, result, status);
}

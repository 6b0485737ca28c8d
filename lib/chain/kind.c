/* The chain as a kind of filter: making one from a request, and its table of operations. */
#include "base/error.h"
#include "chain/combine.h"
#include "chain/measure.h"
#include "chain/native.h"
#include "chain/plan.h"
#include "chain/run.h"
#include "chain/scheme/textbook.h"

#include <inttypes.h>

static const double default_growth = 2;
static const double default_tightening = 0.85;

static int settle_shape(struct sbf_settings *settings, const struct sbf_request *request,
                        scalebloom_error *error)
{
    const struct sbf_bloom *bloom = sbf_bloom_of(settings->scheme);
    int status =
        sbf_plan_check_shape(bloom, request->bits, bloom->max_bits, request->hashes, error);
    if (status)
        return status;
    if (bloom->doubles && request->bits & (request->bits - 1))
        return SBF_FAIL(error, SCALEBLOOM_EINVAL,
                        "bits is %" PRIu64 "; the %s scheme takes a power of two", request->bits,
                        bloom->scheme.name);
    if (settings->shards != 1)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL,
                        "shards is %" PRIu32 ", but a filter of a given shape is not sized for any",
                        settings->shards);
    settings->n = sbf_textbook_capacity(request->bits, request->hashes);
    return 0;
}

static int settle(struct sbf_settings *settings, const struct sbf_request *request,
                  scalebloom_error *error)
{
    const scalebloom_options *given = request->given;
    if (settings->window || settings->flags)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL,
                        "Bloom bits cannot be unset, so the %s scheme has no %s; use the table",
                        settings->scheme->name,
                        settings->flags & SCALEBLOOM_REMOVABLE ? "removing" : "window");
    if (request->form != SBF_GROWING)
        return request->form == SBF_SHAPED ? settle_shape(settings, request, error) : 0;
    settings->growth = given->growth != 0 ? given->growth : default_growth;
    settings->tightening = given->tightening != 0 ? given->tightening : default_tightening;
    int status = sbf_plan_check_growth(settings, error);
    if (!status)
        settings->epsilon =
            sbf_whole_epsilon(settings->epsilon, settings->tightening, given->flags);
    return status;
}

static int create(scalebloom *filter, const struct sbf_request *request, scalebloom_error *error)
{
    int status = sbf_chain_start(filter, error);
    if (status || request->form != SBF_SHAPED)
        return status ? status : sbf_chain_grow(filter, error);
    struct sbf_stage stage =
        sbf_plan_shaped_stage(request->bits, request->hashes, filter->settings.n);
    return sbf_chain_append(filter, (struct sbf_stages){&stage, 1}, NULL, error);
}

static int estimate_bytes(const struct sbf_recipe *recipe, uint64_t keys, uint64_t *bytes,
                          scalebloom_error *error)
{
    const struct sbf_settings *settings = &recipe->settings;
    const struct sbf_schedule *schedule =
        settings->growing ? sbf_bloom_of(settings->scheme)->schedule : &sbf_own_schedule;
    struct sbf_budget budget = sbf_budget_start(settings);
    uint64_t capacity = 0, data = 0;
    size_t count = 0;
    do {
        struct sbf_stage stage;
        int status =
            sbf_plan_stage(&stage, settings, &recipe->hash, schedule, budget, count++, error);
        if (status)
            return status;
        sbf_budget_spend(settings, &budget, stage.target);
        capacity += stage.capacity;
        data += stage.size;
    } while (capacity < keys);
    *bytes = sbf_filter_handle_bytes(&sbf_kind_chain, &recipe->hash) + sbf_chain_list_bytes(count) +
             data;
    return 0;
}

static int check_growth(const scalebloom *filter, scalebloom_error *error)
{
    struct sbf_stage stage;
    sbf_lock_shared(filter->lock);
    int status = filter->settings.growing ? sbf_chain_plan(filter, &stage, error) : 0;
    sbf_unlock_shared(filter->lock);
    return status;
}

/* A journal is replayed without SCALEBLOOM_NO_OVERFILL, and has lifted a fixed filter's limit. */
static int mend(scalebloom *filter, scalebloom_error *error)
{
    (void)error;
    sbf_chain_of(filter)->fixed_limit = 0;
    return 0;
}

static size_t stage_count(const scalebloom *filter)
{
    return sbf_stages_of(filter).count;
}

static bool same_contents(const scalebloom *a, const scalebloom *b)
{
    sbf_lock_pair(a->lock, b->lock);
    struct sbf_budget budget = sbf_chain_of(a)->budget, other = sbf_chain_of(b)->budget;
    struct sbf_stages ours = sbf_stages_of(a), theirs = sbf_stages_of(b);
    bool same =
        budget.left == other.left && budget.next == other.next && ours.count == theirs.count;
    const struct sbf_buffer *data = sbf_attachment_of(a), *others = sbf_attachment_of(b);
    same &= data->size == others->size &&
            (!data->size || !memcmp(data->bytes, others->bytes, data->size));
    for (size_t i = 0; same && i < ours.count; i++)
        same = sbf_stage_alike(&ours.at[i], &theirs.at[i]) &&
               ours.at[i].count == theirs.at[i].count &&
               memcmp(ours.at[i].data, theirs.at[i].data, (size_t)ours.at[i].size) == 0;
    sbf_unlock_pair(a->lock, b->lock);
    return same;
}

const struct sbf_kind sbf_kind_chain = {
    .name = "chain",
    .advice = "use a table",
    .size = sizeof(struct sbf_chain),
    .settle = settle,
    .estimate_bytes = estimate_bytes,
    .create = create,
    .copy = sbf_chain_copy,
    .merge = sbf_chain_merge,
    .overlay = sbf_chain_overlay,
    .clear = sbf_chain_clear,
    .take = sbf_chain_take,
    .release = sbf_chain_release,
    .add_run = sbf_chain_add_run,
    .has_run = sbf_chain_has_run,
    .rate = sbf_chain_rate,
    .describe_stage = sbf_chain_describe_stage,
    .stage_count = stage_count,
    .totals = sbf_chain_totals,
    .expected_rate = sbf_chain_expected_rate,
    .check_growth = check_growth,
    .room = sbf_chain_room,
    .mend = mend,
    .same_contents = same_contents,
    .union_rate = sbf_chain_union_rate,
    .unite = sbf_chain_unite,
    .intersect = sbf_chain_intersect,
    .native_size = sbf_chain_native_size,
    .write = sbf_chain_write,
    .read = sbf_chain_read,
};

/* The sealed filter as a kind: its figures, and its table of operations. */
#include "base/error.h"
#include "base/reproducible.h"
#include "entries/combine.h"
#include "sealed/native.h"
#include "sealed/seal.h"

#include <math.h>

static size_t body_size(const scalebloom *filter)
{
    return (size_t)sbf_sealed_layout_of(&sbf_sealed_of(filter)->shape).size;
}

static int settle(struct sbf_settings *settings, const struct sbf_request *request,
                  scalebloom_error *error)
{
    (void)request;
    settings->growing = false;
    return settings->window || settings->flags
               ? SBF_FAIL(error, SCALEBLOOM_EINVAL, "a sealed filter neither removes nor forgets")
               : 0;
}

static int estimate_bytes(const struct sbf_recipe *recipe, uint64_t keys, uint64_t *bytes,
                          scalebloom_error *error)
{
    const double bits_over_the_least = 2.55, paddings = 256;
    double bits = bits_over_the_least - sbf_log(recipe->settings.epsilon) / SBF_LN2;
    if (keys >> SBF_MAX_SEALED_HOME_BITS || bits > SBF_MAX_CODE_BITS)
        return SBF_FAIL(error, SCALEBLOOM_ELIMIT,
                        "a sealed filter takes up to 2^%d keys, at a rate from 1e-16 up",
                        SBF_MAX_SEALED_HOME_BITS);
    *bytes = sbf_filter_handle_bytes(sbf_scheme_sealed.kind, &recipe->hash) +
             (uint64_t)((double)keys * bits / 8 + paddings);
    return 0;
}

static int copy(scalebloom *filter, const scalebloom *from, scalebloom_error *error)
{
    const struct sbf_sealed *model = sbf_sealed_of(from);
    size_t size = body_size(from);
    unsigned char *body = NULL;
    int status = sbf_sealed_check_room(filter, size, error);
    if (!status)
        status = sbf_duplicate(&filter->options.allocator, model->body, size, size, &body, error);
    if (!status)
        sbf_sealed_adopt(sbf_sealed_of(filter), model->shape, body, size);
    sbf_sealed_of(filter)->keys = model->keys;
    sbf_sealed_of(filter)->covered = model->covered;
    return status;
}

static void release(scalebloom *filter)
{
    struct sbf_sealed *sealed = sbf_sealed_of(filter);
    if (sealed->capacity)
        sbf_release(&filter->options.allocator, sealed->body, sealed->capacity);
}

static size_t has_run(const scalebloom *filter, struct sbf_run *run, bool *found, bool expect_hits)
{
    (void)expect_hits;
    const struct sbf_sealed *sealed = sbf_sealed_of(filter);
    return sealed->has_digests(sealed, run->digests, sbf_run_hash(run, SBF_RUN), found);
}

static struct sbf_totals totals(const scalebloom *filter)
{
    const struct sbf_sealed *sealed = sbf_sealed_of(filter);
    return (struct sbf_totals){
        .count = sealed->keys,
        .capacity = sealed->keys ? sealed->keys : 1,
        .bits = (uint64_t)8 * body_size(filter),
        .bytes = sbf_filter_handle_bytes(sbf_kind_of(filter), &filter->hash) +
                 sbf_round_up(sealed->capacity, SBF_LINE),
        .fill = sealed->shape.entries > 0,
        .target = filter->settings.epsilon,
    };
}

static double rate(const scalebloom *filter)
{
    return fmin(sbf_sealed_measure(filter), 1);
}

static double expected_rate(const scalebloom *filter)
{
    return fmin(sbf_sealed_of(filter)->covered, 1);
}

static struct sbf_summary summarise(const scalebloom *filter)
{
    const struct sbf_sealed *sealed = sbf_sealed_of(filter);
    return (struct sbf_summary){.entries = sealed->shape.entries,
                                .keys = (int64_t)sealed->keys,
                                .longest = sealed->shape.home_bits + sealed->shape.code_bits + 1,
                                .covered = sealed->covered,
                                .allowance = filter->settings.epsilon,
                                .clock = sbf_clock_unset()};
}

static bool same_contents(const scalebloom *a, const scalebloom *b)
{
    const struct sbf_sealed *ours = sbf_sealed_of(a), *theirs = sbf_sealed_of(b);
    const struct sbf_sealed_shape *x = &ours->shape, *y = &theirs->shape;
    return x->home_bits == y->home_bits && x->code_bits == y->code_bits &&
           x->long_segments == y->long_segments && x->has_marks == y->has_marks &&
           x->entries == y->entries && x->long_entries == y->long_entries &&
           ours->keys == theirs->keys && memcmp(ours->body, theirs->body, body_size(a)) == 0;
}

static double spent(const scalebloom *filter)
{
    return sbf_sealed_of(filter)->covered;
}

/* There can be four homes for each entry, which may have to be cut to the longest code. */
static double least_left(const scalebloom *filter, const struct sbf_summary *plan)
{
    (void)filter;
    return plan->longest > SBF_MAX_CODE_BITS ? sbf_share_of(SBF_MAX_CODE_BITS - 1) : 0;
}

static const struct sbf_entry_calls entry_calls = {summarise,        spent, sbf_sealed_read_range,
                                                   sbf_sealed_build, NULL,  least_left};

static const struct sbf_kind kind = {
    .name = "sealed",
    .advice = "fill a table and seal it, or unite a sealed filter with one of the new keys",
    .size = sizeof(struct sbf_sealed),
    .settle = settle,
    .estimate_bytes = estimate_bytes,
    .copy = copy,
    .release = release,
    .has_run = has_run,
    .totals = totals,
    .rate = rate,
    .expected_rate = expected_rate,
    .native_size = sbf_sealed_native_size,
    .write = sbf_sealed_write,
    .read = sbf_sealed_read,
    .same_contents = same_contents,
    .union_rate = sbf_entries_union_rate,
    .unite = sbf_entries_unite,
    .intersect = sbf_entries_intersect,
    .entries = &entry_calls,
};

const struct sbf_scheme sbf_scheme_sealed = {SCALEBLOOM_SCHEME_SEALED, "sealed", &kind,
                                             &sbf_hash_xxh3, .version = 3};

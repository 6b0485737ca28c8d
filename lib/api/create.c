/* The calls that make, copy, clear and free filters, and tell what one would cost. */
#include "base/error.h"
#include "chain/chain.h"
#include "chain/scheme/textbook.h"
#include "core/lock.h"
#include "core/settings.h"
#include "format/dispatch.h"

#include <inttypes.h>

static const double default_growth = 2;
static const double default_tightening = 0.85;

struct recipe {
    struct sbf_options options;
    struct sbf_settings settings;
    struct sbf_hash hash;
};

/* All but n, epsilon and what makes a filter grow. */
static int begin_recipe(struct recipe *recipe, const scalebloom_options *theirs,
                        uint32_t default_scheme, scalebloom_error *error)
{
    int status = sbf_options_read(&recipe->options, theirs, error);
    if (status)
        return status;
    const scalebloom_options *given = &recipe->options.given;
    recipe->settings = (struct sbf_settings){.shards = given->shards ? given->shards : 1};
    status = sbf_scheme_find(&recipe->settings.scheme,
                             given->scheme ? given->scheme : default_scheme, error);
    if (status)
        return status;
    return sbf_hash_init(&recipe->hash, recipe->settings.scheme, &recipe->options.hasher,
                         given->seed, error);
}

static int make_recipe(struct recipe *recipe, uint64_t n, double epsilon, bool growing,
                       const scalebloom_options *theirs, scalebloom_error *error)
{
    int status = sbf_check_fraction("epsilon", epsilon, error);
    if (!status)
        status = begin_recipe(recipe, theirs, SCALEBLOOM_SCHEME_BLOCKED, error);
    if (status)
        return status;
    const scalebloom_options *given = &recipe->options.given;
    struct sbf_settings *settings = &recipe->settings;
    settings->n = n;
    settings->epsilon = epsilon;
    if (growing) {
        settings->growth = given->growth != 0 ? given->growth : default_growth;
        settings->tightening = given->tightening != 0 ? given->tightening : default_tightening;
    }
    status = sbf_settings_check(settings, growing, error);
    if (!status && (given->flags & SCALEBLOOM_FIRST_STAGE_RATE))
        settings->epsilon = epsilon / (1 - settings->tightening);
    return status;
}

static int create(scalebloom **out, uint64_t n, double epsilon, bool growing,
                  const scalebloom_options *options, scalebloom_error *error)
{
    if (!out)
        return SBF_FAIL_NULL(error, "out");
    scalebloom *filter = NULL;
    struct recipe recipe;
    int status = make_recipe(&recipe, n, epsilon, growing, options, error);
    if (!status)
        status =
            sbf_filter_new(&filter, &recipe.settings, &recipe.hash, &recipe.options.handle, error);
    if (!status)
        status = sbf_chain_grow(filter, error);
    return sbf_filter_finish(out, filter, status);
}

int scalebloom_create(scalebloom **out, uint64_t n, double epsilon,
                      const scalebloom_options *options, scalebloom_error *error)
{
    return create(out, n, epsilon, true, options, error);
}

int scalebloom_create_fixed(scalebloom **out, uint64_t n, double epsilon,
                            const scalebloom_options *options, scalebloom_error *error)
{
    return create(out, n, epsilon, false, options, error);
}

int scalebloom_create_sized(scalebloom **out, uint64_t bits, uint32_t hashes,
                            const scalebloom_options *options, scalebloom_error *error)
{
    if (!out)
        return SBF_FAIL_NULL(error, "out");
    *out = NULL;
    struct recipe recipe;
    struct sbf_settings *settings = &recipe.settings;
    int status = begin_recipe(&recipe, options, SCALEBLOOM_SCHEME_CLASSIC, error);
    if (!status)
        status =
            sbf_plan_check_shape(settings->scheme, bits, settings->scheme->max_bits, hashes, error);
    if (status)
        return status;
    if (settings->shards != 1)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL,
                        "shards is %" PRIu32 ", but a filter of a given shape is not sized for any",
                        settings->shards);

    settings->n = sbf_textbook_capacity(bits, hashes);
    struct sbf_stage stage = sbf_plan_shaped_stage(bits, hashes, settings->n);
    scalebloom *filter = NULL;
    status = sbf_filter_new(&filter, settings, &recipe.hash, &recipe.options.handle, error);
    if (!status)
        status = sbf_chain_append(filter, (struct sbf_stages){&stage, 1}, NULL, error);
    return sbf_filter_finish(out, filter, status);
}

int scalebloom_create_from(scalebloom **out, const scalebloom_key *keys, size_t count,
                           double epsilon, const scalebloom_options *options,
                           scalebloom_error *error)
{
    int status = create(out, count ? count : 1, epsilon, true, options, error);
    if (status)
        return status;
    /* The first stage holds them all, so only an invalid key can fail. */
    size_t done = 0;
    status = scalebloom_add_many(*out, keys, count, NULL, &done);
    if (status)
        sbf_error_set(error, status, "key %zu is NULL or too long for the hash", done);
    return sbf_filter_finish(out, *out, status);
}

int scalebloom_copy(scalebloom **out, const scalebloom *filter, scalebloom_error *error)
{
    if (!out)
        return SBF_FAIL_NULL(error, "out");
    *out = NULL;
    if (!filter)
        return SBF_FAIL_NULL(error, "the filter");
    int status = sbf_format_verify(filter, error);
    if (status)
        return status;
    sbf_lock(filter);
    status = sbf_chain_copy(out, filter, error);
    sbf_unlock(filter);
    return status;
}

int scalebloom_clear(scalebloom *filter)
{
    int status = sbf_filter_check_writable(filter, NULL);
    if (!status)
        sbf_chain_clear(filter);
    return status;
}

void scalebloom_free(scalebloom *filter)
{
    sbf_filter_free(filter);
}

int scalebloom_estimate_bytes(uint64_t *bytes, uint64_t keys, uint64_t n, double epsilon,
                              const scalebloom_options *options, scalebloom_error *error)
{
    if (!bytes)
        return SBF_FAIL_NULL(error, "bytes");
    struct recipe recipe;
    int status = make_recipe(&recipe, n, epsilon, true, options, error);
    if (status)
        return status;
    const struct sbf_settings *settings = &recipe.settings;
    struct sbf_budget budget = sbf_budget_start(settings);
    uint64_t capacity = 0, data = 0;
    size_t count = 0;
    do {
        struct sbf_stage stage;
        status = sbf_plan_stage(&stage, settings, &recipe.hash, budget, count++,
                                settings->scheme->schedule != NULL, error);
        if (status)
            return status;
        sbf_budget_spend(settings, &budget, stage.target);
        capacity += stage.capacity;
        data += stage.size;
    } while (capacity < keys);
    *bytes = data + sbf_filter_overhead(&recipe.hash, recipe.options.handle.flags, count);
    return 0;
}

/* Random sequences of add, union, merge, copy and clear, against exact sets. */
#include "support.h"

enum {
    FILTERS = 4,
    UNIVERSE = 4000,
    STEPS = 120,
    SEEDS = 60
};

struct model {
    scalebloom *filter;
    bool holds[UNIVERSE];
};

static struct model models[FILTERS];
static struct ledger ledger;

static void check_model(const struct model *model)
{
    size_t lost = 0;
    for (uint64_t key = 0; key < UNIVERSE; key++)
        lost += model->holds[key] && !has_number(model->filter, key);
    ck_assert_uint_eq(lost, 0);
    /* The allowance is for this sum's own rounding. */
    if (info_of(model->filter).growing)
        ck_assert_double_le(sum_of_targets(model->filter),
                            scalebloom_epsilon(model->filter) * (1 + 1e-14));
}

static int add_keys(struct model *model, uint64_t *random, scalebloom *before)
{
    uint64_t first = next_random(random) % UNIVERSE;
    uint64_t end = first + next_random(random) % 400;
    for (uint64_t key = first; key < end && key < UNIVERSE; key++) {
        int status = add_number(model->filter, key);
        if (status < 0)
            return status;
        model->holds[key] = true;
        ledger_fail_in(&ledger, 0);
        add_number(before, key);
        ledger_fail_in(&ledger, next_random(random) % 4 == 0);
    }
    return 0;
}

static int unite(struct model *into, const struct model *from, uint64_t *random)
{
    double sum = scalebloom_epsilon(into->filter) + scalebloom_epsilon(from->filter);
    const double limits[] = {0, 0, sum, scalebloom_union_rate(into->filter, from->filter), 1e-7};
    size_t choice = next_random(random) % LENGTH(limits);
    scalebloom *result = NULL;
    int status =
        next_random(random) % 2
            ? scalebloom_merge(into->filter, from->filter, limits[choice], &error)
            : scalebloom_union(&result, into->filter, from->filter, limits[choice], &error);
    scalebloom_info info = info_of(into->filter);
    if (choice == 3 || (choice == 2 && info.growing && info.scheme == SCALEBLOOM_SCHEME_BLOCKED))
        ck_assert_int_ne(status, SCALEBLOOM_ERATE);
    if (result) {
        scalebloom_free(into->filter);
        into->filter = result;
    }
    for (size_t key = 0; !status && key < UNIVERSE; key++)
        into->holds[key] |= from->holds[key];
    return status;
}

static int replace_with_copy(struct model *into, const struct model *from)
{
    scalebloom *copy = NULL;
    int status = scalebloom_copy(&copy, from->filter, &error);
    if (!status) {
        scalebloom_free(into->filter);
        memmove(into, from, sizeof *into);
        into->filter = copy;
    }
    return status;
}

/* Returns whether the step failed. */
static bool step(uint64_t *random)
{
    struct model *model = &models[next_random(random) % FILTERS];
    const struct model *other = &models[next_random(random) % FILTERS];
    scalebloom *before = copy_of(model->filter);
    size_t live = ledger.live_bytes;
    uint64_t action = next_random(random) % 10;
    ledger_fail_in(&ledger, next_random(random) % 3 ? 0 : 1 + next_random(random) % 6);
    int status = 0;
    if (action < 4) {
        status = add_keys(model, random, before);
    } else if (action < 8) {
        status = unite(model, other, random);
    } else if (action < 9) {
        status = replace_with_copy(model, other);
    } else {
        assert_ok(scalebloom_clear(model->filter));
        memset(model->holds, 0, sizeof model->holds);
    }
    ledger_fail_in(&ledger, 0);
    if (status) {
        ck_assert_msg(status == SCALEBLOOM_ENOMEM || status == SCALEBLOOM_ERATE, "%d: %s", status,
                      error.message);
        ck_assert(scalebloom_equals(model->filter, before));
        ck_assert(action < 4 || ledger.live_bytes == live);
    }
    scalebloom_free(before);
    check_model(model);
    return status != 0;
}

TEST_LOOP(no_key_is_lost_no_budget_overspent_and_a_failure_changes_nothing, SEEDS)
{
    uint64_t random = (uint64_t)_i;
    scalebloom_options options = {.size = sizeof options,
                                  .allocator = ledger_open(&ledger),
                                  .scheme = (uint32_t)_i % SCHEMES + 1};
    bool is_fixed = _i % 5 == 0 || options.scheme == SCALEBLOOM_SCHEME_BLOOMJ;
    for (size_t i = 0; i < FILTERS; i++) {
        options.shards = is_fixed || next_random(&random) % 2 ? 1 : 3;
        options.tightening = next_random(&random) % 4 ? 0.85 : 0.5;
        uint64_t n = next_random(&random) % 4 ? 30 : 1;
        models[i] = (struct model){
            is_fixed ? fixed(1500, 1e-3, &options) : growing(n, 1e-5, &options), {0}};
    }
    int failures = 0;
    for (int i = 0; i < STEPS; i++)
        failures += step(&random);
    ck_assert(failures > 0 && failures < STEPS * 2 / 3);
    for (size_t i = 0; i < FILTERS; i++)
        scalebloom_free(models[i].filter);
    ck_assert_uint_eq(ledger.live_bytes, 0);
}

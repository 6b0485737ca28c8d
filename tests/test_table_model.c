/* Plain, removable and windowed tables against an exact model, through random adds, removes, jumps
 * of time, unions, intersections, copies and files. It also runs with tiny limits. */
#include "invariants.h"

#include <endian.h>

enum {
    FILTERS = 3,
    UNIVERSE = 12000,
    STEPS = 100,
    SEEDS = 54
};

enum mode {
    PLAIN,
    REMOVABLE,
    WINDOW
};

struct model {
    scalebloom *filter;
    uint64_t now;
    uint32_t adds[UNIVERSE];     /* that have not been taken back */
    uint64_t added_at[UNIVERSE]; /* the last of them */
};

static struct model models[FILTERS];
static enum mode mode;
static uint64_t window, grace, random_state;
static uint64_t keys_gone, found_though_gone;
static double allowed_though_gone;
static size_t most_parts;

static uint64_t below(uint64_t limit)
{
    return next_random(&random_state) % limit;
}

static void check_model(const struct model *model)
{
    static uint64_t keys[UNIVERSE];
    static bool found[UNIVERSE];
    for (uint64_t key = 0; key < UNIVERSE; key++)
        keys[key] = htole64(key);
    scalebloom_has_array(model->filter, keys, sizeof *keys, UNIVERSE, found);
    size_t lost = 0, held = 0, gone = 0;
    for (size_t key = 0; key < UNIVERSE; key++) {
        uint64_t age = window ? model->now - model->added_at[key] : 0;
        if (model->adds[key] && age <= window) {
            lost += !found[key] || (key % 16 == 0 && !has_number(model->filter, key));
            held++;
        } else if (!model->adds[key] || age > window + grace) {
            found_though_gone += found[key];
            gone++;
        }
    }
    keys_gone += gone;
    allowed_though_gone += (double)gone * scalebloom_epsilon(model->filter);
    ck_assert_uint_eq(lost, 0);
    size_t parts = assert_table_sound(model->filter);
    most_parts = parts > most_parts ? parts : most_parts;
    ck_assert_uint_ge(scalebloom_count(model->filter), held * 9 / 10);
    ck_assert_double_le(scalebloom_rate(model->filter),
                        scalebloom_expected_rate(model->filter) * (1 + 1e-6) + 1e-18);
    ck_assert_double_le(scalebloom_expected_rate(model->filter), scalebloom_epsilon(model->filter));
}

static void add_keys(struct model *model)
{
    uint64_t first = below(UNIVERSE),
             count = below(below(3) ? 300 : UNIVERSE - first) % (UNIVERSE - first);
    for (uint64_t times = count < 100 ? 1 + below(7) : 1; times; times--) {
        bool singly = below(2);
        if (!singly)
            add_range(model->filter, first, count);
        for (uint64_t key = first; key < first + count; key++) {
            bool seemed_new = singly && !has_number(model->filter, key);
            if (singly && add_number(model->filter, key) != seemed_new)
                ck_abort_msg("an add and a lookup disagree");
            model->adds[key]++;
            model->added_at[key] = model->now;
        }
    }
}

static void remove_keys(struct model *model)
{
    uint64_t first = below(3) ? below(UNIVERSE) : 0, spared = 2 + below(200);
    for (uint64_t key = first; key < UNIVERSE; key++) {
        for (uint64_t left = key % spared ? below(4) == 0 : UINT32_MAX; model->adds[key] > left;
             model->adds[key]--)
            if (remove_number(model->filter, key) != 1)
                ck_abort_msg("a key that was held could not be removed");
    }
}

static void pass_time(struct model *model)
{
    model->now += below(5) ? below(window / 3 + 2) : below(3 * window + 1);
    assert_ok(scalebloom_set_time(model->filter, model->now));
}

static void combine_models(struct model *into, const struct model *from, bool intersecting)
{
    into->now = from->now > into->now ? from->now : into->now;
    for (size_t key = 0; key < UNIVERSE; key++) {
        bool later =
            from->adds[key] && (!into->adds[key] || from->added_at[key] > into->added_at[key]);
        if (later != intersecting)
            into->added_at[key] = from->added_at[key];
        if (!intersecting)
            into->adds[key] += from->adds[key];
        else if (from->adds[key] < into->adds[key])
            into->adds[key] = from->adds[key];
    }
}

static void combine(struct model *into, const struct model *from, bool intersecting)
{
    scalebloom *result = NULL;
    double limit =
        fmax(scalebloom_union_rate(into->filter, from->filter) * (1 + (double)below(3) / 4),
             scalebloom_epsilon(into->filter));
    if (intersecting)
        assert_ok(scalebloom_intersect(&result, into->filter, from->filter, &error));
    else
        assert_ok(below(2) ? scalebloom_union(&result, into->filter, from->filter, limit, &error)
                           : scalebloom_merge(into->filter, from->filter, limit, &error));
    if (result) {
        scalebloom_free(into->filter);
        into->filter = result;
    }
    combine_models(into, from, intersecting);
}

/* All three, and the first once more, so that some keys are shared. */
static void unite_all(struct model *into)
{
    static struct model all;
    const scalebloom *filters[FILTERS + 1] = {into->filter};
    double limit = scalebloom_epsilon(into->filter);
    all = *into;
    for (size_t i = 0; i < FILTERS; i++) {
        limit += scalebloom_epsilon(filters[i + 1] = models[i].filter);
        combine_models(&all, &models[i], false);
    }
    if (limit > 0.3)
        return;
    assert_ok(scalebloom_union_many(&all.filter, filters, LENGTH(filters), limit, &error));
    scalebloom_free(into->filter);
    *into = all;
}

/* A few keys, which go into a larger table where it lies. */
static void merge_few(struct model *into)
{
    static struct model few;
    few = (struct model){.filter = copy_of(into->filter), .now = into->now};
    assert_ok(scalebloom_clear(few.filter));
    for (uint64_t left = below(30); left; left--) {
        uint64_t key = below(UNIVERSE);
        add_number(few.filter, key);
        few.adds[key]++;
        few.added_at[key] = few.now;
    }
    if (window)
        pass_time(&few);
    combine(into, &few, false);
    scalebloom_free(few.filter);
}

/* The filters go on being united, so all get the new window. */
static void change_window(void)
{
    uint64_t longer_or_shorter = window / 2 + 1 + below(window);
    for (struct model *model = models; model < models + FILTERS; model++) {
        uint64_t now = 100000 + below(1000);
        assert_ok(scalebloom_set_window(model->filter, longer_or_shorter, now, &error));
        for (size_t key = 0; key < UNIVERSE; key++) {
            uint64_t age = model->now - model->added_at[key];
            /* One in its grace may or may not be held, and is given an age that says the same. */
            if (age > window + grace)
                model->adds[key] = 0;
            if (age > window)
                age = longer_or_shorter + 1;
            model->added_at[key] = now - age;
        }
        model->now = now;
    }
    grace += longer_or_shorter + (longer_or_shorter + 7) / 8;
    window = longer_or_shorter;
}

static void replace_with_copy(struct model *into, const struct model *from)
{
    struct bytes bytes = bytes_of(from->filter, 0);
    scalebloom *copy = below(2) ? copy_of(from->filter) : from_bytes(bytes, 0);
    ck_assert(scalebloom_equals(copy, from->filter));
    free(bytes.data);
    scalebloom_free(into->filter);
    memmove(into, from, sizeof *into);
    into->filter = copy;
}

static void step(void)
{
    struct model *model = &models[below(FILTERS)];
    const struct model *other = &models[below(FILTERS)];
    uint64_t action = below(24);
    if (action == 23 && window) {
        change_window();
    } else if (action == 22) {
        unite_all(model);
    } else if (action >= 20) {
        merge_few(model);
    } else if (action < 8 || (action < 15 && mode == PLAIN)) {
        add_keys(model);
    } else if (action < 15) {
        (mode == REMOVABLE ? remove_keys : pass_time)(model);
    } else if (action < 18) {
        combine(model, other, action == 17);
    } else if (action < 19 || below(2)) {
        replace_with_copy(model, other);
    } else {
        assert_ok(scalebloom_clear(model->filter));
        memset(model->adds, 0, sizeof model->adds);
    }
    check_model(model);
}

TEST_LOOP(no_key_is_missing_and_those_that_are_gone_stay_within_epsilon, SEEDS)
{
    const double epsilons[] = {0.3, 0.01, 1e-3, 1e-5, 1e-9, 1e-15};
    const uint64_t windows[] = {1, 60, 1003};
    random_state = (uint64_t)_i;
    mode = (enum mode)(_i % 3);
    window = mode == WINDOW ? windows[_i / 18] : 0;
    grace = (window + 7) / 8;
    for (size_t i = 0; i < FILTERS; i++) {
        models[i] = (struct model){
            .filter = growing(below(2) ? 1 : 300, epsilons[_i / 3 % 6],
                              TABLE(.seed = (uint64_t)_i, .window = window,
                                    .flags = mode == REMOVABLE ? SCALEBLOOM_REMOVABLE : 0))};
        if (window)
            pass_time(&models[i]);
    }
    for (int i = 0; i < STEPS; i++)
        step();
    ck_assert_uint_gt(keys_gone, UNIVERSE);
#ifdef TINY_LIMITS
    ck_assert_uint_ge(most_parts, 4);
#endif
    ck_assert_double_le((double)found_though_gone, allowed_though_gone);
    /* Whatever it has been through, each grows on, and with tiny limits is cut four more times. */
    for (size_t i = 0; i < FILTERS; i++) {
        scalebloom *filter = add_range(models[i].filter, UNIVERSE, 16 * UNIVERSE);
        assert_holds(filter, UNIVERSE, 16 * UNIVERSE);
        assert_table_sound(filter);
        scalebloom_free(filter);
    }
}

/* What small filters cost, and how long the slowest add takes. */
#include "bench.h"

#include <math.h>

enum {
    SMALL = 1000,
    FILTERS = 4000,
    DIGESTS = 500
};

static void measure_making(const struct setup *setup, double figures[MAX_COLUMNS])
{
    double mark = seconds_now();
    for (int i = 0; i < FILTERS; i++)
        setup->contender->destroy(setup, setup->contender->create(setup));
    figures[0] = lap(&mark, FILTERS);
}

static void measure_asking(const struct setup *setup, double figures[MAX_COLUMNS])
{
    static scalebloom *filters[FILTERS];
    struct keys keys = make_keys(0, SMALL, 14, 0);
    for (size_t i = 0; i < FILTERS; i++)
        filters[i] = filled(setup, keys);
    double mark = seconds_now();
    for (uint64_t digest = 0; digest < DIGESTS; digest++)
        for (size_t i = 0; i < FILTERS; i++)
            setup->library->has_digest(filters[i], (scalebloom_digest){digest, 0});
    figures[0] = lap(&mark, FILTERS * DIGESTS);
    for (size_t i = 0; i < FILTERS; i++)
        setup->library->free(filters[i]);
    free_keys(keys);
}

/* Each span is a few adds, so that reading the clock is not most of the work. */
static void measure_pause(const struct setup *setup, double figures[MAX_COLUMNS])
{
    scalebloom *filter = ours_single.create(setup);
    double mark = seconds_now();
    for (uint64_t key = 0; key < setup->count; key++) {
        must(scalebloom_add(filter, &key, sizeof key));
        if (key % 64 == 63)
            figures[0] = fmax(figures[0], lap(&mark, 1e6));
    }
    scalebloom_free(filter);
}

void bench_costs(void)
{
    static struct race race;
    struct setup chain = growing(0, 0.01), table = growing(SCALEBLOOM_SCHEME_TABLE, 0.01);
    enter_both(&race, measure_making, chain, "chain, create and free");
    enter(&race, measure_making, table, "table, create and free");
#ifdef HAVE_BOOST_BLOOM
    struct setup boost = chain;
    boost.contender = &boost_single;
    enter(&race, measure_making, boost, "Boost, create and free");
#endif
    enter_both(&race, measure_asking, chain, "4,000 chains asked by one digest, each");
    enter(&race, measure_asking, table, "4,000 tables asked by one digest, each");
    run_race(&race, 5, "time", "Filters of 1,000 keys, in ns");

    chain.count = table.count = choices.max_keys < 30000000 ? choices.max_keys : 30000000;
    enter(&race, measure_pause, chain, "chain");
    enter(&race, measure_pause, table, "table");
    run_race(&race, 2, "time", "The longest pause on the way to %zu keys, in ms", chain.count);
}

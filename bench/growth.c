/* How each filter's rate and memory go as it grows, for the manual's charts. */
#include "bench.h"

#include <math.h>
#include <stdio.h>

enum {
    KEYS = 10000000,
    PROBES = 1000000,
    POINTS = 240
};

static struct keys present, absent;

static size_t keys_at(int point)
{
    return (size_t)round(100 * pow(KEYS / 100.0, (double)point / POINTS));
}

static void print_growing(const char *name, struct setup setup, bool with_rates)
{
    void *filter = setup.contender->create(&setup);
    size_t added = 0;
    for (int point = 0; point <= POINTS; point++) {
        setup.contender->add(&setup, filter, present.at + added, keys_at(point) - added);
        added = keys_at(point);
        if (with_rates && point % 2 == 0)
            printf("rate\t%s\t%zu\t%g\n", name, added,
                   (double)setup.contender->has(&setup, filter, absent.at, PROBES) / PROBES);
        if (!setup.fixed)
            printf("bits\t%s\t%zu\t%g\n", name, added,
                   setup.contender->bits(&setup, filter) / (double)added);
    }
    setup.contender->destroy(&setup, filter);
}

/* A filter that is told each size anew. */
static void print_told(const char *name, const struct contender *contender)
{
    struct setup setup = growing(0, 0.01);
    setup.fixed = true;
    for (int point = POINTS / 4; point <= POINTS; point += POINTS / 20) {
        setup.n = keys_at(point);
        void *filter = contender->create(&setup);
        printf("bits\t%s\t%zu\t%g\n", name, keys_at(point),
               contender->bits(&setup, filter) / (double)setup.n);
        contender->destroy(&setup, filter);
    }
}

static void print_stages(void)
{
    struct setup setup = growing(0, 0.01);
    scalebloom *filter = filled(&setup, (struct keys){present.at, 100000, NULL});
    scalebloom_stage_info stage = {.size = sizeof stage};
    for (size_t i = 0; scalebloom_get_stage_info(filter, i, &stage) == 0; i++)
        printf("stage\t%.0f\t%.0f\t%.0f\t%g\n", (double)stage.count, (double)stage.capacity,
               (double)stage.bits, stage.target);
    scalebloom_free(filter);
}

void bench_growth(void)
{
    present = make_keys(0, KEYS, 14, 0);
    absent = make_keys(KEYS, PROBES, 14, 0);
    struct setup chain = growing(0, 0.01), fixed = chain;
    fixed.fixed = true;
    print_growing("table", growing(SCALEBLOOM_SCHEME_TABLE, 0.01), true);
    print_growing("chain", chain, true);
    print_growing("fixed for 1,000 keys", fixed, true);
    print_told("fixed", &ours_batch);
#ifdef HAVE_LIBBLOOM
    chain.contender = &libbloom_single;
    print_growing("libbloom chain", chain, false);
    print_told("libbloom fixed", &libbloom_single);
#endif
#ifdef HAVE_BOOST_BLOOM
    print_told("Boost fixed", &boost_bulk);
#endif
    print_stages();
    free_keys(present);
    free_keys(absent);
}

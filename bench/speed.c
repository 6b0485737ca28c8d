/* Nanoseconds a key to add, miss and hit, for every contender on the same keys. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    PROBES = 2000000,
    MILLION = 1000000,
    KEY_LENGTH = 14
};

static struct keys present, absent, sample;

/* With a `variant` the table is sealed at 1%, and the time of that stands for the adds'. */
static void measure(const struct setup *setup, double figures[MAX_COLUMNS])
{
    const struct contender *contender = setup->contender;
    void *filter = NULL;
    /* A small filter is filled again and again, to be timed over as many keys as a large one. */
    size_t fillings = (MILLION + present.count - 1) / present.count;
    for (size_t i = 0; i < fillings; i++) {
        if (filter)
            contender->destroy(setup, filter);
        /* Making a large filter counts, since some contenders touch their memory then and some
         * later. Making a small one is mostly its sizing, which costs.c times apart. */
        double mark = seconds_now();
        filter = contender->create(setup);
        if (fillings > 1)
            mark = seconds_now();
        contender->add(setup, filter, present.at, present.count);
        figures[0] += lap(&mark, (double)(fillings * present.count));
    }
    double mark = seconds_now();
    if (setup->variant) {
        scalebloom *sealed = NULL;
        must(scalebloom_seal(&sealed, filter, 0.01, NULL));
        figures[0] = lap(&mark, (double)present.count);
        scalebloom_free(filter);
        filter = sealed;
        mark = seconds_now();
    }
    size_t false_positives = contender->has(setup, filter, absent.at, PROBES);
    figures[1] = lap(&mark, PROBES);
    size_t found = contender->has(setup, filter, sample.at, PROBES);
    figures[2] = lap(&mark, PROBES);
    if (found != PROBES ||
        (double)false_positives > 2 * (setup->variant ? 0.01 : setup->epsilon) * PROBES + 20) {
        (void)fprintf(stderr, "bench: a filter found %zu keys and %zu others\n", found,
                      false_positives);
        exit(EXIT_FAILURE);
    }
    figures[3] = contender->bits(setup, filter) / (double)present.count;
    contender->destroy(setup, filter);
}

/* A filter that cannot be made here, as on a kernel that the CPU lacks, stays out. */
static void enter_ours(struct race *race, struct setup setup, const char *name)
{
    scalebloom *trial = ours_batch.create(&setup);
    scalebloom_free(trial);
    for (int single = 0; trial && single < 2; single++) {
        setup.contender = single ? &ours_single : &ours_batch;
        (setup.options.scheme > SCALEBLOOM_SCHEME_TABLE || setup.variant || setup.options.flags
             ? enter
             : enter_both)(race, measure, setup, "%s, %s", name, single ? "single" : "batch");
    }
}

static struct setup told_the_size(uint32_t scheme)
{
    struct setup setup = growing(scheme, 0.01);
    setup.n = present.count;
    setup.fixed = true;
    return setup;
}

static void enter_peers(struct race *race)
{
    /* Fixed peers are asked for the rate that our fixed filter measures. */
    struct setup fixed = told_the_size(SCALEBLOOM_SCHEME_BLOCKED);
    scalebloom *ours = filled(&fixed, present);
    fixed.epsilon = scalebloom_rate(ours);
    scalebloom_free(ours);
    (void)race;
#ifdef HAVE_LIBBLOOM
    struct setup chain = growing(0, 0.01);
    chain.contender = fixed.contender = &libbloom_single;
    /* Beyond this it takes minutes a round. */
    if (present.count <= 10 * MILLION)
        enter(race, measure, chain, "libbloom chain, single");
    enter(race, measure, fixed, "libbloom fixed, single");
#endif
#ifdef HAVE_BOOST_BLOOM
    fixed.contender = &boost_bulk;
    enter(race, measure, fixed, "Boost fixed, batch");
    fixed.contender = &boost_single;
    enter(race, measure, fixed, "Boost fixed, single");
#endif
}

/* The other rates, schemes and kernels are run at one size. */
static void enter_variants(struct race *race)
{
    enter_ours(race, growing(SCALEBLOOM_SCHEME_BLOCKED, 1e-9), "chain 1e-9");
    enter_ours(race, growing(SCALEBLOOM_SCHEME_TABLE, 1e-3), "table 1e-3");
    enter_ours(race, growing(SCALEBLOOM_SCHEME_TABLE, 1e-6), "table 1e-6");
    char name[40];
    for (uint32_t scheme = SCALEBLOOM_SCHEME_CLASSIC; scheme <= SCALEBLOOM_SCHEME_DISTILLATE;
         scheme++) {
        (void)snprintf(name, sizeof name, "%s chain 1%%", scalebloom_scheme_name((int)scheme));
        enter_ours(race, growing(scheme, 0.01), name);
        (void)snprintf(name, sizeof name, "%s fixed 1%%", scalebloom_scheme_name((int)scheme));
        enter_ours(race, told_the_size(scheme), name);
    }
    for (uint32_t kernel = SCALEBLOOM_KERNEL_PORTABLE; kernel <= SCALEBLOOM_KERNEL_AVX2; kernel++) {
        for (int table = 0; table < 2; table++) {
            struct setup setup = growing(table ? SCALEBLOOM_SCHEME_TABLE : 0, 0.01);
            setup.options.kernel = kernel;
            (void)snprintf(name, sizeof name, "%s %s 1%%", scalebloom_kernel_name((int)kernel),
                           table ? "table" : "chain");
            enter_ours(race, setup, name);
        }
    }
}

static void run_size(size_t keys)
{
    static struct race race;
    present = make_keys(0, keys, KEY_LENGTH, 0);
    absent = make_keys(keys, PROBES, KEY_LENGTH, 0);
    sample = make_keys(0, PROBES, KEY_LENGTH, keys);
    enter_ours(&race, growing(SCALEBLOOM_SCHEME_BLOCKED, 0.01), "chain 1%");
    enter_ours(&race, growing(SCALEBLOOM_SCHEME_TABLE, 0.01), "table 1%");
    enter_ours(&race, told_the_size(SCALEBLOOM_SCHEME_BLOCKED), "fixed 1%");
    enter_ours(&race, growing(SCALEBLOOM_SCHEME_BLOCKED, 1e-12), "chain 1e-12");
    enter_ours(&race, growing(SCALEBLOOM_SCHEME_TABLE, 1e-12), "table 1e-12");
    struct setup tight = growing(SCALEBLOOM_SCHEME_TABLE, 0.01 / 256), distinct = growing(0, 0.01);
    tight.variant = 1;
    distinct.options.flags = SCALEBLOOM_DISTINCT_KEYS;
    enter_ours(&race, tight, "sealed 1%");
    enter_ours(&race, distinct, "chain of distinct keys 1%");
    for (uint32_t scheme = SCALEBLOOM_SCHEME_PARQUET;
         keys >= MILLION && scheme <= SCALEBLOOM_SCHEME_DCSO; scheme++)
        enter_ours(&race, told_the_size(scheme), scalebloom_scheme_name((int)scheme));
    if (keys == MILLION)
        enter_variants(&race);
    enter_peers(&race);
    run_race(&race,
             keys > 10 * MILLION ? 2
             : keys > MILLION    ? 3
                                 : 5,
             "add\tmiss\thit\tbits a key", "%zu keys, in ns a key", keys);
    free_keys(present);
    free_keys(absent);
    free_keys(sample);
}

void bench_speed(void)
{
    for (size_t keys = 1000; keys <= choices.max_keys; keys *= keys < 100000 ? 100 : 10)
        if (keys >= choices.min_keys)
            run_size(keys);
}

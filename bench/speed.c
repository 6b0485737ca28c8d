/* Nanoseconds a key to add, miss and hit, for every contender on the same keys. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    PROBES = 2000000,
    FIRST_STAGE = 1000,
    SHORT_KEY = 14,
    LONG_KEY = 100,
    MAX_ENTRIES = 24
};
static const double usual_epsilon = 0.01, tight_epsilon = 1e-9;

struct workload {
    struct keys present, absent, sample;
};

struct entry {
    const char *name, *call;
    const struct contender *contender;
    struct setup setup;
    struct timing add, miss, hit;
    double rate, bits;
};

struct field {
    struct entry entries[MAX_ENTRIES];
    size_t count;
};

/* A contender that cannot run here, as a kernel that the CPU lacks, stays out. */
static void enter(struct field *field, const char *name, const char *call,
                  const struct contender *contender, struct setup setup)
{
    void *filter = contender->create(&setup);
    if (!filter)
        return;
    contender->destroy(filter);
    field->entries[field->count++] =
        (struct entry){.name = name, .call = call, .contender = contender, .setup = setup};
}

static void enter_ours(struct field *field, const char *name, struct setup setup)
{
    enter(field, name, "single", &ours_single, setup);
    enter(field, name, "batch", &ours_batch, setup);
}

static void run_once(struct entry *entry, const struct workload *load)
{
    const struct contender *contender = entry->contender;
    void *filter = NULL;
    double adding = 0;
    size_t added = 0;
    /* A small filter is built again and again, to be timed over as many keys as a large one. */
    do {
        if (filter)
            contender->destroy(filter);
        /* Creating counts, since some contenders touch their memory then and some later. */
        double start = seconds_now();
        filter = contender->create(&entry->setup);
        contender->add(filter, load->present.at, load->present.count);
        adding += seconds_now() - start;
        added += load->present.count;
    } while (added < PROBES / 2);

    double start = seconds_now();
    size_t false_positives = contender->has(filter, load->absent.at, PROBES);
    double middle = seconds_now();
    size_t found = contender->has(filter, load->sample.at, PROBES);
    double end = seconds_now();
    if (found != PROBES) {
        (void)fprintf(stderr, "bench: %s lost keys\n", entry->name);
        exit(EXIT_FAILURE);
    }
    note_timing(&entry->add, adding * 1e9 / (double)added);
    note_timing(&entry->miss, (middle - start) * 1e9 / PROBES);
    note_timing(&entry->hit, (end - middle) * 1e9 / PROBES);
    entry->rate = (double)false_positives / PROBES;
    entry->bits = contender->bits(filter) / (double)load->present.count;
    contender->destroy(filter);
}

static void enter_peers(struct field *field, const struct workload *load, struct setup growing,
                        struct setup fixed)
{
    /* Fixed peers are asked for the rate that our fixed filter measures. */
    struct entry ours = {.contender = &ours_batch, .setup = fixed};
    run_once(&ours, load);
    fixed.epsilon = ours.rate;
    (void)field, (void)growing;
#ifdef HAVE_LIBBLOOM
    enter(field, "libbloom chain", "single", &libbloom_single, growing);
    enter(field, "libbloom fixed", "single", &libbloom_single, fixed);
#endif
#ifdef HAVE_BOOST_BLOOM
    enter(field, "Boost fixed", "single", &boost_single, fixed);
    enter(field, "Boost fixed", "batch", &boost_bulk, fixed);
#endif
}

static void run_field(size_t keys, size_t length)
{
    struct workload load = {make_keys(0, keys, length, 0), make_keys(keys, PROBES, length, 0),
                            make_keys(0, PROBES, length, keys)};
    struct setup growing = {.n = FIRST_STAGE, .epsilon = usual_epsilon};
    struct setup fixed = {.n = keys, .epsilon = usual_epsilon, .fixed = true};
    struct field field = {.count = 0};
    for (struct setup setup = growing; scalebloom_kernel_name((int)++setup.kernel);)
        enter_ours(&field, scalebloom_kernel_name((int)setup.kernel), setup);
    enter_ours(&field, "epsilon 1e-9", (struct setup){.n = FIRST_STAGE, .epsilon = tight_epsilon});
    enter_ours(&field, "fixed", fixed);
    enter_peers(&field, &load, growing, fixed);

    /* The contenders take turns, so that a slow spell on the machine falls on them all. */
    int rounds = keys > 10000000 ? 2 : keys > 1000000 ? 5 : 7;
    for (int round = 0; round < rounds; round++)
        for (size_t i = 0; i < field.count; i++)
            run_once(&field.entries[i], &load);
    for (const struct entry *e = field.entries; e < field.entries + field.count; e++)
        printf("speed\t%zu\t%zu\t%s\t%s\t%.1f\t%.1f\t%.1f\t%.1f\t%.1f\t%.1f\t%.3g\t%.1f\n", keys,
               length, e->name, e->call, e->add.best, e->miss.best, e->hit.best, e->add.worst,
               e->miss.worst, e->hit.worst, e->rate, e->bits);
    free_keys(load.present);
    free_keys(load.absent);
    free_keys(load.sample);
}

void bench_speed(size_t min_keys, size_t max_keys)
{
    const struct {
        size_t keys, length;
    } fields[] = {{1000, SHORT_KEY},     {100000, SHORT_KEY},    {1000000, SHORT_KEY},
                  {10000000, SHORT_KEY}, {100000000, SHORT_KEY}, {1000000, LONG_KEY}};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        if (fields[i].keys >= min_keys && fields[i].keys <= max_keys)
            run_field(fields[i].keys, fields[i].length);
}

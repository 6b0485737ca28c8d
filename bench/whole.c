/* The calls that go through a whole filter. */
#include "bench.h"

#include <stdlib.h>

enum {
    KEYS = 4000000,
    SHARDS = 16
};

enum call {
    RATE,
    COPY,
    INTERSECT,
    FROM_BYTES,
    FROM_JSON,
    VIEW,
    CALLS
};

static struct keys keys;

static void measure_call(const struct setup *setup, double figures[MAX_COLUMNS])
{
    const struct library *library = setup->library;
    scalebloom *filter = filled(setup, keys), *result = NULL;
    int format = setup->variant == FROM_JSON ? SCALEBLOOM_FORMAT_JSON : SCALEBLOOM_FORMAT_NATIVE;
    size_t size = 0;
    must(library->to_bytes(filter, format, NULL, 0, &size, NULL));
    void *bytes = must_have(malloc(size));
    must(library->to_bytes(filter, format, bytes, size, &size, NULL));
    double mark = seconds_now();
    if (setup->variant == RATE)
        must(library->rate(filter) <= setup->epsilon * 1.1 ? 0 : SCALEBLOOM_ERATE);
    else if (setup->variant == COPY)
        must(library->copy(&result, filter, NULL));
    else if (setup->variant == INTERSECT)
        must(library->intersect(&result, filter, filter, NULL));
    else if (setup->variant == VIEW)
        must(library->view(&result, bytes, size, NULL, NULL));
    else
        must(library->from_bytes(&result, bytes, size, format, NULL, NULL));
    figures[0] = lap(&mark, ours_batch.bits(setup, filter) / 8);
    library->free(result);
    library->free(filter);
    free(bytes);
}

/* Merges `count` filters, which have `variant` keys each, into the first. */
static void measure_merges(const struct setup *setup, double figures[MAX_COLUMNS])
{
    scalebloom *all = filled(setup, (struct keys){keys.at, setup->variant, NULL});
    for (size_t i = 1; i < setup->count; i++) {
        scalebloom *next =
            filled(setup, (struct keys){keys.at + i * setup->variant, setup->variant, NULL});
        double mark = seconds_now();
        must(setup->library->merge(all, next, setup->options.shards ? 0 : 1, NULL));
        figures[0] += lap(&mark, 1e6);
        setup->library->free(next);
    }
    setup->library->free(all);
}

static void measure_union_many(const struct setup *setup, double figures[MAX_COLUMNS])
{
    scalebloom **filters = must_have(calloc(setup->count, sizeof(scalebloom *))), *all = NULL;
    for (size_t i = 0; i < setup->count; i++)
        filters[i] =
            filled(setup, (struct keys){keys.at + i * setup->variant, setup->variant, NULL});
    double mark = seconds_now();
    must(scalebloom_union_many(&all, (const scalebloom *const *)filters, setup->count, 0, NULL));
    figures[0] = lap(&mark, 1e6);
    scalebloom_free(all);
    for (size_t i = 0; i < setup->count; i++)
        scalebloom_free(filters[i]);
    free(filters);
}

static struct setup merging(uint32_t scheme, size_t filters, size_t keys_each, bool sharded)
{
    struct setup setup = growing(scheme, sharded ? 0.01 : 1e-4);
    setup.count = filters;
    setup.variant = keys_each;
    setup.options.shards = sharded ? (uint32_t)filters : 0;
    return setup;
}

void bench_whole(void)
{
    static struct race race;
    static const char *const calls[CALLS] = {"rate",       "copy",      "intersect",
                                             "from bytes", "from JSON", "view"};
    static const uint32_t schemes[] = {SCALEBLOOM_SCHEME_BLOCKED, SCALEBLOOM_SCHEME_CLASSIC,
                                       SCALEBLOOM_SCHEME_TABLE};
    keys = make_keys(0, KEYS, 14, 0);
    for (size_t i = 0; i < sizeof schemes / sizeof *schemes; i++) {
        for (size_t call = 0; call < (schemes[i] == SCALEBLOOM_SCHEME_CLASSIC ? 1 : CALLS);
             call++) {
            struct setup setup = growing(schemes[i], 0.01);
            bool table = schemes[i] == SCALEBLOOM_SCHEME_TABLE;
            setup.variant = call;
            setup.fixed = !table;
            setup.n = KEYS;
            enter_both(&race, measure_call, setup, "%s, %s",
                       scalebloom_scheme_name((int)schemes[i]), calls[call]);
        }
    }
    run_race(&race, 5, "time", "Whole filters of 4 million keys, in ns a byte of filter");

    enter_both(&race, measure_merges, merging(0, SHARDS, KEYS / SHARDS, true),
               "16 chain shards of 250,000 keys");
    for (size_t filters = 100; filters <= 800; filters *= 8)
        enter_both(&race, measure_merges, merging(0, filters, 3000, false),
                   "%zu chains of 3,000 keys", filters);
    for (size_t each = KEYS / 512; each <= KEYS / 64; each *= 8)
        enter_both(&race, measure_merges, merging(SCALEBLOOM_SCHEME_TABLE, 64, each, true),
                   "64 table shards of %zu keys", each);
    enter_both(&race, measure_merges, merging(SCALEBLOOM_SCHEME_TABLE, 8, KEYS / 64, true),
               "8 table shards of %d keys", KEYS / 64);
    enter(&race, measure_union_many, merging(SCALEBLOOM_SCHEME_TABLE, 64, KEYS / 64, true),
          "64 table shards of %d keys, in one call", KEYS / 64);
    run_race(&race, 2, "time", "Merging filters in a row, in ms");
    free_keys(keys);
}

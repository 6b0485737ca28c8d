/* What a small filter costs, and how long the slowest add takes. */
#include "bench.h"

#include <math.h>

enum {
    SMALL = 1000,
    FILTERS = 2000,
    ROUNDS = 15
};

static void small_filters(void)
{
    const struct setup setup = {.n = SMALL, .epsilon = 0.01};
    struct keys keys = make_keys(0, SMALL, 14, 0);
    struct timing lifetime = {0, 0}, add = {0, 0};
    for (int round = 0; round < ROUNDS; round++) {
        double start = seconds_now();
        for (int i = 0; i < FILTERS; i++)
            ours_single.destroy(ours_single.create(&setup));
        note_timing(&lifetime, (seconds_now() - start) * 1e9 / FILTERS);
        double adding = 0;
        for (int i = 0; i < FILTERS; i++) {
            void *filter = ours_single.create(&setup);
            start = seconds_now();
            ours_single.add(filter, keys.at, SMALL);
            adding += seconds_now() - start;
            ours_single.destroy(filter);
        }
        note_timing(&add, adding * 1e9 / FILTERS / SMALL);
    }
    print_figure("create and free at n 1000", lifetime, "ns");
    print_figure("one add to that filter", add, "ns");

    scalebloom *filter = ours_single.create(&setup);
    scalebloom_info info = {.size = sizeof info};
    must(scalebloom_get_info(filter, &info));
    double overhead = (double)info.bytes - (double)scalebloom_bits(filter) / 8;
    print_figure("its memory beyond its bits", (struct timing){overhead, overhead}, "bytes");
    scalebloom_free(filter);
    free_keys(keys);
}

static void slowest_adds(size_t count)
{
    struct timing any = {0, 0}, opening = {0, 0};
    for (int round = 0; round < 2; round++) {
        scalebloom *filter = ours_single.create(&(struct setup){.n = SMALL, .epsilon = 0.01});
        double slowest = 0, slowest_opening = 0;
        for (uint64_t key = 0; key < count; key++) {
            size_t stages = scalebloom_stages(filter);
            double start = seconds_now();
            must(scalebloom_add(filter, &key, sizeof key));
            double taken = (seconds_now() - start) * 1e6;
            slowest = fmax(slowest, taken);
            if (scalebloom_stages(filter) != stages)
                slowest_opening = fmax(slowest_opening, taken);
        }
        note_timing(&any, slowest);
        note_timing(&opening, slowest_opening);
        scalebloom_free(filter);
    }
    print_figure("slowest add", any, "us");
    print_figure("slowest add that opens a stage", opening, "us");
}

void bench_costs(size_t max_keys)
{
    small_filters();
    slowest_adds(max_keys);
}

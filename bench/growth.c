/* How a filter's rate and stages go as it grows, for the guide's pictures. */
#include "bench.h"

#include <math.h>
#include <stdio.h>

enum {
    KEYS = 10000000,
    PROBES = 2000000,
    POINTS = 120
};

static void print_rates(const char *name, struct setup setup, struct keys present,
                        struct keys absent)
{
    scalebloom *filter = ours_batch.create(&setup);
    size_t added = 0;
    for (int point = 0; point <= POINTS; point++) {
        size_t until = (size_t)round(100 * pow(KEYS / 100.0, (double)point / POINTS));
        ours_batch.add(filter, present.at + added, until - added);
        added = until;
        printf("rate\t%s\t%zu\t%g\n", name, added,
               (double)ours_batch.has(filter, absent.at, PROBES) / PROBES);
    }
    scalebloom_free(filter);
}

static void print_stages(struct keys present)
{
    scalebloom *filter = ours_batch.create(&(struct setup){.n = 1000, .epsilon = 0.01});
    ours_batch.add(filter, present.at, 100000);
    scalebloom_stage_info stage = {.size = sizeof stage};
    for (size_t i = 0; scalebloom_get_stage_info(filter, i, &stage) == 0; i++)
        printf("stage\t%.0f\t%.0f\t%.0f\t%g\n", (double)stage.count, (double)stage.capacity,
               (double)stage.bits, stage.target);
    scalebloom_free(filter);
}

void bench_growth(void)
{
    struct keys present = make_keys(0, KEYS, 14, 0), absent = make_keys(KEYS, PROBES, 14, 0);
    print_rates("growing", (struct setup){.n = 1000, .epsilon = 0.01}, present, absent);
    print_rates("fixed", (struct setup){.n = 1000, .epsilon = 0.01, .fixed = true}, present,
                absent);
    print_stages(present);
    free_keys(present);
    free_keys(absent);
}

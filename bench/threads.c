/* What SCALEBLOOM_CONCURRENT costs one thread, and what a second thread gains. */
#include "bench.h"

#include <pthread.h>
#include <stdio.h>

enum {
    KEYS = 10000000,
    ROUNDS = 7
};

struct share {
    const struct contender *contender;
    void *filter;
    const scalebloom_key *keys;
    size_t count;
    bool adding;
};

static void *work(void *argument)
{
    const struct share *share = argument;
    if (share->adding)
        share->contender->add(share->filter, share->keys, share->count);
    else
        share->contender->has(share->filter, share->keys, share->count);
    return NULL;
}

static double nanoseconds_a_key(struct share all, size_t threads)
{
    pthread_t helper;
    struct share first = all, second = all;
    first.count /= threads;
    second.keys += first.count;
    second.count -= first.count;
    double start = seconds_now();
    must(threads > 1 && pthread_create(&helper, NULL, work, &second) ? SCALEBLOOM_ENOMEM : 0);
    work(&first);
    if (threads > 1)
        pthread_join(helper, NULL);
    return (seconds_now() - start) * 1e9 / (double)all.count;
}

void bench_threads(void)
{
    struct {
        const char *name;
        uint32_t flags;
        size_t threads;
        struct timing timings[2][2];
    } cases[] = {{.name = "no flag", .threads = 1},
                 {.name = "one thread", .flags = SCALEBLOOM_CONCURRENT, .threads = 1},
                 {.name = "two threads", .flags = SCALEBLOOM_CONCURRENT, .threads = 2}};
    struct keys present = make_keys(0, KEYS, 14, 0), absent = make_keys(KEYS, KEYS, 14, 0);
    for (int turn = 0; turn < ROUNDS * 6; turn++) {
        int i = turn % 3, batched = turn / 3 % 2;
        const struct contender *ours = batched ? &ours_batch : &ours_single;
        void *filter =
            ours->create(&(struct setup){.n = 1000, .epsilon = 0.01, .flags = cases[i].flags});
        note_timing(&cases[i].timings[batched][0],
                    nanoseconds_a_key((struct share){ours, filter, present.at, KEYS, true},
                                      cases[i].threads));
        note_timing(&cases[i].timings[batched][1],
                    nanoseconds_a_key((struct share){ours, filter, absent.at, KEYS, false},
                                      cases[i].threads));
        ours->destroy(filter);
    }
    for (int row = 0; row < 12; row++) {
        int i = row % 3, looking = row / 3 % 2, batched = row / 6;
        char name[64];
        (void)snprintf(name, sizeof name, "%s %s, %s", batched ? "batch" : "single",
                       looking ? "miss" : "add", cases[i].name);
        print_figure(name, cases[i].timings[batched][looking], "ns");
    }
    free_keys(present);
    free_keys(absent);
}

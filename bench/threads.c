/* What SCALEBLOOM_CONCURRENT costs one thread, and what a second thread gains. */
#include "bench.h"

#include <pthread.h>

enum {
    KEYS = 10000000
};

static struct keys present, absent;

struct share {
    const struct setup *setup;
    void *filter;
    const scalebloom_key *keys;
    size_t count;
    bool adding;
};

static void *work(void *argument)
{
    const struct share *share = argument;
    const struct contender *contender = share->setup->contender;
    if (share->adding)
        contender->add(share->setup, share->filter, share->keys, share->count);
    else
        contender->has(share->setup, share->filter, share->keys, share->count);
    return NULL;
}

static double nanoseconds_a_key(struct share all)
{
    size_t threads = all.setup->count;
    pthread_t helper;
    struct share first = all, second = all;
    first.count /= threads;
    second.keys += first.count;
    second.count -= first.count;
    double mark = seconds_now();
    must(threads > 1 && pthread_create(&helper, NULL, work, &second) ? SCALEBLOOM_ENOMEM : 0);
    work(&first);
    if (threads > 1)
        pthread_join(helper, NULL);
    return lap(&mark, (double)all.count);
}

/* `count` is the number of threads. */
static void measure(const struct setup *setup, double figures[MAX_COLUMNS])
{
    void *filter = setup->contender->create(setup);
    figures[0] = nanoseconds_a_key((struct share){setup, filter, present.at, KEYS, true});
    figures[1] = nanoseconds_a_key((struct share){setup, filter, absent.at, absent.count, false});
    setup->contender->destroy(setup, filter);
}

void bench_threads(void)
{
    static struct race race;
    static const char *const threads[] = {"no flag", "one thread", "two threads"};
    present = make_keys(0, KEYS, 14, 0);
    absent = make_keys(KEYS, KEYS / 4, 14, 0);
    for (size_t row = 0; row < 12; row++) {
        bool table = row >= 6, single = row / 3 % 2;
        struct setup setup = growing(table ? SCALEBLOOM_SCHEME_TABLE : 0, 0.01);
        setup.contender = single ? &ours_single : &ours_batch;
        setup.options.flags = row % 3 ? SCALEBLOOM_CONCURRENT : 0;
        setup.count = row % 3 == 2 ? 2 : 1;
        (table ? enter : enter_both)(&race, measure, setup, "%s, %s, %s", table ? "table" : "chain",
                                     single ? "single" : "batch", threads[row % 3]);
    }
    run_race(&race, 3, "add\tmiss", "Threads at 10 million keys, in ns a key");
    free_keys(present);
    free_keys(absent);
}

/* Windows and removal, beside a plain table that holds as many keys. */
#include "bench.h"

enum {
    PROBES = 2000000,
    BATCH = 4000,
    /* Windows' worth of keys. All but the last two only bring the table to its steady size. */
    WINDOWS = 4
};

static struct keys stream, absent, sample;
static size_t held;

static void look_up(const struct setup *setup, scalebloom *filter, double figures[MAX_COLUMNS])
{
    double mark = seconds_now();
    setup->contender->has(setup, filter, absent.at, PROBES);
    figures[1] = lap(&mark, PROBES);
    must(setup->contender->has(setup, filter, sample.at, PROBES) == PROBES ? 0
                                                                           : SCALEBLOOM_EMISMATCH);
    figures[2] = lap(&mark, PROBES);
}

static void measure_window(const struct setup *setup, double figures[MAX_COLUMNS])
{
    scalebloom *filter = setup->contender->create(setup);
    double mark = 0;
    for (size_t at = 0; at < stream.count; at += BATCH) {
        if (at == (WINDOWS - 2) * held)
            mark = seconds_now();
        must(scalebloom_set_time(filter, at));
        setup->contender->add(setup, filter, stream.at + at, BATCH);
    }
    figures[0] = lap(&mark, 2 * (double)held);
    look_up(setup, filter, figures);
    scalebloom_free(filter);
}

static void measure_table(const struct setup *setup, double figures[MAX_COLUMNS])
{
    const scalebloom_key *keys = stream.at + stream.count - held;
    double mark = seconds_now();
    scalebloom *filter = setup->contender->create(setup);
    setup->contender->add(setup, filter, keys, held);
    figures[0] = lap(&mark, (double)held);
    look_up(setup, filter, figures);
    if (setup->options.flags & SCALEBLOOM_REMOVABLE) {
        bool removed[BATCH];
        mark = seconds_now();
        for (size_t at = 0; setup->contender == &ours_batch && at < held; at += BATCH)
            must(scalebloom_remove_many(filter, keys + at, BATCH, removed, NULL));
        for (size_t at = 0; setup->contender == &ours_single && at < held; at++)
            must(scalebloom_remove(filter, keys[at].data, keys[at].size));
        figures[3] = lap(&mark, (double)held);
    }
    scalebloom_free(filter);
}

void bench_forgetting(void)
{
    static struct race race;
    for (held = 1000000; held <= 10000000 && held <= choices.max_keys; held *= 10) {
        stream = make_keys(0, WINDOWS * held, 14, 0);
        absent = make_keys(stream.count, PROBES, 14, 0);
        sample = make_keys(stream.count - held, PROBES, 14, held);
        for (int single = 0; single < 2; single++) {
            const char *call = single ? "single" : "batch";
            struct setup plain = growing(SCALEBLOOM_SCHEME_TABLE, 0.01);
            plain.contender = single ? &ours_single : &ours_batch;
            struct setup removable = plain, window = plain;
            removable.options.flags = SCALEBLOOM_REMOVABLE;
            window.options.window = held;
            enter(&race, measure_table, plain, "plain, %s", call);
            enter(&race, measure_table, removable, "removable, %s", call);
            enter(&race, measure_window, window, "window, %s", call);
        }
        run_race(&race, 3, "add\tmiss\thit\tremove", "Tables that hold %zu keys, in ns a key",
                 held);
        free_keys(stream);
        free_keys(absent);
        free_keys(sample);
    }
}

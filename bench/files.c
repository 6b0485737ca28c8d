/* Saving, loading, mapping and syncing, beside a plain write and read of as many bytes. */
#include "bench.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    /* A fixed filter for this many keys takes 400 MB. */
    KEYS = 316000000,
    MAPS = 200,
    SYNCS = 41,
    SYNCED_KEYS = 1000,
    KEYS_A_SYNC = 100000,
    HUGE_PAGE = 2 << 20
};
static const char filter_path[] = "bench.sbf", plain_path[] = "bench.bytes";

static size_t file_size;

static void must_succeed(bool succeeded)
{
    must(succeeded ? 0 : SCALEBLOOM_EIO);
}

/* Into huge pages, as the filter is, since small ones would flatter the comparison. */
static void *fresh_memory(void)
{
    size_t rounded = (file_size / HUGE_PAGE + 1) * HUGE_PAGE;
    void *bytes = must_have(aligned_alloc(HUGE_PAGE, rounded));
    madvise(bytes, rounded, MADV_HUGEPAGE);
    return bytes;
}

static void measure_plain(const struct setup *setup, double figures[MAX_COLUMNS])
{
    (void)setup;
    double mark = seconds_now();
    void *bytes = fresh_memory();
    int file = open(filter_path, O_RDONLY);
    must_succeed(read(file, bytes, file_size) == (ssize_t)file_size && close(file) == 0);
    figures[0] = lap(&mark, 1e6);
    file = open(plain_path, O_WRONLY | O_CREAT | O_EXCL, 0666);
    must_succeed(write(file, bytes, file_size) == (ssize_t)file_size && fsync(file) == 0 &&
                 close(file) == 0);
    figures[1] = lap(&mark, 1e6);
    free(bytes);
    unlink(plain_path);
}

static void measure_filter(const struct setup *setup, double figures[MAX_COLUMNS])
{
    const struct library *library = setup->library;
    scalebloom *filter = NULL;
    double mark = seconds_now();
    must(library->load(&filter, filter_path, 0, NULL, NULL));
    figures[0] = lap(&mark, 1e6);
    must(library->save(filter, plain_path, 0, NULL));
    figures[1] = lap(&mark, 1e6);
    library->free(filter);
    unlink(plain_path);

    const scalebloom_options options = {.size = sizeof options, .flags = SCALEBLOOM_NO_VERIFY};
    mark = seconds_now();
    for (int i = 0; i < MAPS; i++) {
        must(library->map(&filter, filter_path, &options, NULL));
        library->free(filter);
    }
    figures[2] = lap(&mark, 1e6 * MAPS);
}

static void write_large_filter(void)
{
    scalebloom *filter = NULL;
    must(scalebloom_create_fixed(&filter, KEYS, 0.01, NULL, NULL));
    for (uint64_t key = 0; key < KEYS / 50; key++)
        must(scalebloom_add(filter, &key, sizeof key));
    must(scalebloom_to_bytes(filter, 0, NULL, 0, &file_size, NULL));
    must(scalebloom_save(filter, filter_path, 0, NULL));
    scalebloom_free(filter);
}

/* The median of many, since a disk's times have a long tail. */
static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure_sync(const struct setup *setup, double figures[MAX_COLUMNS])
{
    static uint64_t next_key = KEYS, keys[SYNCED_KEYS];
    static const scalebloom_digest same_size[SYNCED_KEYS];
    scalebloom *filter = (scalebloom *)setup->data;
    int file = open(plain_path, O_WRONLY | O_CREAT | O_APPEND, 0666);
    double times[SYNCS];
    for (size_t i = 0; i < SYNCS; i++) {
        for (size_t j = 0; j < SYNCED_KEYS; j++)
            keys[j] = next_key++;
        must(filter ? scalebloom_add_array(filter, keys, sizeof *keys, SYNCED_KEYS, NULL, NULL)
                    : 0);
        double mark = seconds_now();
        if (filter)
            must(scalebloom_sync(filter, NULL));
        else
            must_succeed(write(file, same_size, sizeof same_size) > 0 && fsync(file) == 0);
        times[i] = lap(&mark, 1e6);
    }
    qsort(times, SYNCS, sizeof *times, by_value);
    figures[0] = times[SYNCS / 2];
    must_succeed(close(file) == 0 && unlink(plain_path) == 0);
}

/* `variant` says whether the filter is opened on a file. The syncs are not timed. */
static void measure_adds(const struct setup *setup, double figures[MAX_COLUMNS])
{
    const struct keys *keys = setup->data;
    scalebloom_options options = {.size = sizeof options, .scheme = setup->options.scheme};
    scalebloom *filter = NULL;
    must(setup->variant
             ? scalebloom_open(&filter, plain_path, setup->n, setup->epsilon, &options, NULL)
             : scalebloom_create(&filter, setup->n, setup->epsilon, &options, NULL));
    for (size_t at = 0; at < keys->count; at += KEYS_A_SYNC) {
        double mark = seconds_now();
        ours_batch.add(setup, filter, keys->at + at, KEYS_A_SYNC);
        figures[0] += lap(&mark, (double)keys->count);
        must(setup->variant ? scalebloom_sync(filter, NULL) : 0);
    }
    scalebloom_free(filter);
    unlink(plain_path);
}

static void race_syncs(struct race *race)
{
    scalebloom *opened = NULL;
    must(scalebloom_open(&opened, filter_path, 0, 0, NULL, NULL));
    enter(race, measure_sync, (struct setup){0}, "an append and fsync of as many bytes");
    enter(race, measure_sync, (struct setup){.data = opened}, "a sync");
    run_race(race, 5, "time", "%d new keys to that file, in ms", SYNCED_KEYS);
    scalebloom_free(opened);

    struct keys keys = make_keys(0, 40 * KEYS_A_SYNC, 14, 0);
    for (size_t row = 0; row < 4; row++) {
        struct setup setup = growing(row / 2 ? SCALEBLOOM_SCHEME_TABLE : 0, 0.01);
        setup.data = &keys;
        setup.variant = row % 2;
        enter(race, measure_adds, setup, "%s, %s", row / 2 ? "table" : "chain",
              row % 2 ? "opened" : "in memory");
    }
    run_race(race, 3, "add", "%zu keys in batches, with a sync every %d, in ns a key", keys.count,
             KEYS_A_SYNC);
    free_keys(keys);
}

void bench_files(void)
{
    static struct race race;
    write_large_filter();
    enter(&race, measure_plain, (struct setup){0}, "plain bytes");
    enter_both(&race, measure_filter, (struct setup){0}, "a filter");
    run_race(&race, 4, "read\twrite and sync\tmap unverified", "A file of %zu MB, in ms",
             file_size / 1000000);
    race_syncs(&race);
    unlink(filter_path);
}

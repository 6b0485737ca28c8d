/* Saving, loading and mapping, beside a plain write and read of as many bytes. */
#include "bench.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    /* A fixed filter for this many keys takes 400 MB. */
    KEYS = 316000000,
    MAPS = 200,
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

void bench_files(void)
{
    static struct race race;
    write_large_filter();
    enter(&race, measure_plain, (struct setup){0}, "plain bytes");
    enter_both(&race, measure_filter, (struct setup){0}, "a filter");
    run_race(&race, 4, "read\twrite and sync\tmap unverified", "A file of %zu MB, in ms",
             file_size / 1000000);
    unlink(filter_path);
}

/* Saving, loading and mapping, beside a plain write and read of as many bytes. */
#include "bench.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    ROUNDS = 5,
    MAPS = 200,
    HUGE_PAGE = 2 << 20
};
static const char filter_path[] = "bench.sbf", plain_path[] = "bench.bytes";

static void must_succeed(bool succeeded)
{
    must(succeeded ? 0 : SCALEBLOOM_EIO);
}

static void write_plainly(const void *bytes, size_t size)
{
    int file = open(plain_path, O_WRONLY | O_CREAT | O_EXCL, 0666);
    must_succeed(write(file, bytes, size) == (ssize_t)size && fsync(file) == 0 && close(file) == 0);
}

/* Into huge pages, as the filter is, since small ones would flatter the comparison. */
static void *read_plainly(size_t size)
{
    size_t rounded = (size / HUGE_PAGE + 1) * HUGE_PAGE;
    void *bytes = must_have(aligned_alloc(HUGE_PAGE, rounded));
#ifdef MADV_HUGEPAGE
    madvise(bytes, rounded, MADV_HUGEPAGE);
#endif
    int file = open(plain_path, O_RDONLY);
    must_succeed(read(file, bytes, size) == (ssize_t)size && close(file) == 0);
    return bytes;
}

static void time_mapping(const char *name)
{
    scalebloom_options options = SCALEBLOOM_OPTIONS_INIT;
    options.flags = SCALEBLOOM_NO_VERIFY;
    struct timing timing = {0, 0};
    for (int round = 0; round < ROUNDS; round++) {
        double start = seconds_now();
        for (int i = 0; i < MAPS; i++) {
            scalebloom *filter = NULL;
            must(scalebloom_map(&filter, filter_path, &options, NULL));
            scalebloom_free(filter);
        }
        note_timing(&timing, (seconds_now() - start) * 1e6 / MAPS);
    }
    print_figure(name, timing, "us");
}

/* Gives the milliseconds since `*mark`, and moves the mark. */
static double lap(double *mark)
{
    double start = *mark;
    *mark = seconds_now();
    return (*mark - start) * 1e3;
}

static scalebloom *touched_filter(uint64_t bits)
{
    scalebloom_options options = SCALEBLOOM_OPTIONS_INIT;
    options.scheme = SCALEBLOOM_SCHEME_BLOCKED;
    scalebloom *filter = NULL;
    must(scalebloom_create_sized(&filter, bits, 8, &options, NULL));
    for (uint64_t key = 0; key < bits / 512; key++)
        must(scalebloom_add(filter, &key, sizeof key));
    return filter;
}

void bench_files(void)
{
    scalebloom *filter = touched_filter(UINT64_C(5) << 30);
    size_t size = 0;
    must(scalebloom_to_bytes(filter, 0, NULL, 0, &size, NULL));
    void *bytes = must_have(malloc(size));
    must(scalebloom_to_bytes(filter, 0, bytes, size, &size, NULL));
    struct timing save = {0, 0}, load = {0, 0}, plain_write = {0, 0}, plain_read = {0, 0};
    for (int round = 0; round < ROUNDS; round++) {
        scalebloom *loaded = NULL;
        unlink(filter_path);
        unlink(plain_path);
        double mark = seconds_now();
        write_plainly(bytes, size);
        note_timing(&plain_write, lap(&mark));
        must(scalebloom_save(filter, filter_path, 0, NULL));
        note_timing(&save, lap(&mark));
        void *copy = read_plainly(size);
        note_timing(&plain_read, lap(&mark));
        free(copy);
        lap(&mark);
        must(scalebloom_load(&loaded, filter_path, 0, NULL, NULL));
        note_timing(&load, lap(&mark));
        scalebloom_free(loaded);
    }
    print_figure("plain write and sync, 640 MiB", plain_write, "ms");
    print_figure("save, 640 MiB", save, "ms");
    print_figure("plain read, 640 MiB", plain_read, "ms");
    print_figure("load, 640 MiB", load, "ms");
    time_mapping("map unverified, 640 MiB");
    scalebloom_free(filter);
    free(bytes);

    filter = touched_filter(UINT64_C(8) << 20);
    must(scalebloom_save(filter, filter_path, 0, NULL));
    time_mapping("map unverified, 1 MiB");
    scalebloom_free(filter);
    unlink(filter_path);
    unlink(plain_path);
}

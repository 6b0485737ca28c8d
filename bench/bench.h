/* What the benchmarks share. Each prints tab-separated rows, which report.py turns into tables. */
#ifndef BENCH_H
#define BENCH_H

#include <scalebloom.h>

#ifdef __cplusplus
extern "C" {
#endif

struct keys {
    scalebloom_key *at;
    size_t count;
    char *text;
};

/* Keys `first` to `first + count - 1`, or with `among` set, a random draw from that many. */
struct keys make_keys(uint64_t first, size_t count, size_t length, size_t among);
void free_keys(struct keys keys);

double seconds_now(void);

/* Ends the program if `status` is an error, or `pointer` is NULL. */
void must(int status);
void *must_have(void *pointer);

/* The lowest and the highest of several timings. */
struct timing {
    double best, worst;
};
void note_timing(struct timing *timing, double value);

/* Prints "figure NAME BEST WORST UNIT". */
void print_figure(const char *name, struct timing timing, const char *unit);

struct setup {
    uint64_t n; /* the first stage's capacity, or a fixed filter's */
    double epsilon;
    bool fixed;
    uint32_t kernel, flags;
};

/* A filter under test. Each call covers many keys, so the loop over them is the contender's. */
struct contender {
    void *(*create)(const struct setup *setup);
    void (*add)(void *filter, const scalebloom_key *keys, size_t count);
    size_t (*has)(void *filter, const scalebloom_key *keys, size_t count);
    double (*bits)(void *filter);
    void (*destroy)(void *filter);
};

extern const struct contender ours_single, ours_batch, libbloom_single, boost_single, boost_bulk;

void bench_speed(size_t min_keys, size_t max_keys);
void bench_growth(void);
void bench_threads(void);
void bench_costs(size_t max_keys);
void bench_files(void);

#ifdef __cplusplus
}
#endif

#endif

/* What the benchmarks share. Each prints tab-separated rows, which report.py turns into tables. */
#ifndef BENCH_H
#define BENCH_H

#include <scalebloom.h>

#ifdef __cplusplus
extern "C" {
#endif

/* helpers.c */

struct keys {
    scalebloom_key *at;
    size_t count;
    char *text;
};

/* Keys `first` to `first + count - 1`, or with `among` set, a random draw from that many. */
struct keys make_keys(uint64_t first, size_t count, size_t length, size_t among);
void free_keys(struct keys keys);

double seconds_now(void);

/* Gives the nanoseconds since `*mark` for each of `count` things, and moves the mark. */
double lap(double *mark, double count);

/* End the program if `status` is an error, or `pointer` is NULL. */
void must(int status);
void *must_have(void *pointer);

/* library.c: the calls that an earlier release has too, so that it can be raced against this one.
 */

/* clang-format off */
#define EACH_CALL(X) \
    X(create) X(create_fixed) X(free) X(add) X(has) X(add_many) X(has_many) X(add_array) \
    X(has_array) X(add_digest) X(has_digest) X(get_info) X(rate) X(copy) X(merge) X(to_bytes) \
    X(from_bytes) X(view) X(save) X(load) X(map) X(intersect)
/* clang-format on */

struct library {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member */
#define MEMBER(name) __typeof__(scalebloom_##name) *name;
    EACH_CALL(MEMBER)
#undef MEMBER
};

extern const struct library this_release;
struct library load_library(const char *path);

/* race.c */

enum {
    MAX_COLUMNS = 4,
    MAX_ENTRIES = 96
};

struct contender;

/* What one entry is to do. Each benchmark uses the fields that it needs. */
struct setup {
    const struct library *library;
    const struct contender *contender;
    uint64_t n; /* that a growing filter starts with, or that a fixed one is told */
    double epsilon;
    bool fixed;
    scalebloom_options options;
    size_t count, variant;
    const void *data;
};

/* Puts a figure in each of the race's columns. Lower is better. */
typedef void measure_fn(const struct setup *setup, double figures[MAX_COLUMNS]);

struct entry {
    char name[80];
    measure_fn *measure;
    struct setup setup;
    double best[MAX_COLUMNS], second_best[MAX_COLUMNS];
};

struct race {
    struct entry entries[MAX_ENTRIES];
    size_t count;
};

/* What the command line asked for. */
extern struct choices {
    const struct library *baseline; /* NULL for none */
    const char *pattern;            /* that an entry's name must match, or NULL */
    size_t min_keys, max_keys;
} choices;

/* The second also enters the baseline, under the same name. */
void enter(struct race *race, measure_fn *measure, struct setup setup, const char *name, ...)
    __attribute__((format(printf, 4, 5)));
void enter_both(struct race *race, measure_fn *measure, struct setup setup, const char *name, ...)
    __attribute__((format(printf, 4, 5)));

/* Runs the entries and prints their rows. `columns` has their headings, with tabs between. */
void run_race(struct race *race, int rounds, const char *columns, const char *title, ...)
    __attribute__((format(printf, 4, 5)));

/* A filter under test. Each call covers many keys, so the loop over them is the contender's. */
struct contender {
    void *(*create)(const struct setup *setup);
    void (*add)(const struct setup *setup, void *filter, const scalebloom_key *keys, size_t count);
    size_t (*has)(const struct setup *setup, void *filter, const scalebloom_key *keys,
                  size_t count);
    double (*bits)(const struct setup *setup, void *filter);
    void (*destroy)(const struct setup *setup, void *filter);
};

extern const struct contender ours_single, ours_batch, libbloom_single, boost_single, boost_bulk;

/* A growing filter of ours that starts with room for 1,000 keys, and is called in batches. */
struct setup growing(uint32_t scheme, double epsilon);

/* A filter of that setup that has been given the keys. */
scalebloom *filled(const struct setup *setup, struct keys keys);

void bench_speed(void);
void bench_growth(void);
void bench_keys(void);
void bench_threads(void);
void bench_forgetting(void);
void bench_whole(void);
void bench_costs(void);
void bench_files(void);
void bench_turns(void);

#ifdef __cplusplus
}
#endif

#endif

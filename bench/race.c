/* Timing on a noisy machine. Noise only ever adds time, so a figure is an entry's best round. More
 * are run until a second has come close to it. */
#include "bench.h"

#include <math.h>
#include <regex.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct choices choices;

static const double close_enough = 1.1;

static bool is_chosen(const char *name)
{
    regex_t pattern;
    must(regcomp(&pattern, choices.pattern ? choices.pattern : ".", REG_EXTENDED)
             ? SCALEBLOOM_EINVAL
             : 0);
    bool chosen = regexec(&pattern, name, 0, NULL, 0) == 0;
    regfree(&pattern);
    return chosen;
}

static void add_entry(struct race *race, measure_fn *measure, struct setup setup, bool both,
                      const char *name, va_list arguments)
{
    struct entry entry = {.measure = measure, .setup = setup};
    (void)vsnprintf(entry.name, sizeof entry.name, name, arguments);
    for (size_t i = 0; i < MAX_COLUMNS; i++)
        entry.best[i] = entry.second_best[i] = INFINITY;
    if (!is_chosen(entry.name))
        return;
    must(race->count + 2 <= MAX_ENTRIES ? 0 : SCALEBLOOM_ELIMIT);
    entry.setup.library = &this_release;
    race->entries[race->count++] = entry;
    entry.setup.library = choices.baseline;
    if (both && choices.baseline)
        race->entries[race->count++] = entry;
}

void enter(struct race *race, measure_fn *measure, struct setup setup, const char *name, ...)
{
    va_list arguments;
    va_start(arguments, name);
    add_entry(race, measure, setup, false, name, arguments);
    va_end(arguments);
}

void enter_both(struct race *race, measure_fn *measure, struct setup setup, const char *name, ...)
{
    va_list arguments;
    va_start(arguments, name);
    add_entry(race, measure, setup, true, name, arguments);
    va_end(arguments);
}

static void run_entry(struct entry *entry)
{
    double figures[MAX_COLUMNS] = {0};
    entry->measure(&entry->setup, figures);
    for (size_t i = 0; i < MAX_COLUMNS; i++) {
        entry->second_best[i] = fmin(entry->second_best[i], fmax(entry->best[i], figures[i]));
        entry->best[i] = fmin(entry->best[i], figures[i]);
    }
}

static bool is_steady(const struct entry *entry, size_t column)
{
    return entry->second_best[column] <= entry->best[column] * close_enough;
}

static bool needs_more(const struct entry *entry)
{
    bool steady = true;
    for (size_t i = 0; i < MAX_COLUMNS; i++)
        steady &= is_steady(entry, i);
    return !steady;
}

/* In a new random order each round, since strict turns let each entry inherit the same caches and
 * the same free memory from the one before it. */
static void run_round(struct race *race, bool everyone, unsigned short random[3])
{
    size_t order[MAX_ENTRIES] = {0};
    for (size_t i = 0; i < race->count; i++) {
        size_t place = (size_t)(erand48(random) * (double)(i + 1));
        order[i] = order[place];
        order[place] = i;
    }
    for (size_t i = 0; i < race->count; i++)
        if (everyone || needs_more(&race->entries[order[i]]))
            run_entry(&race->entries[order[i]]);
}

void run_race(struct race *race, int rounds, const char *columns, const char *title, ...)
{
    enum {
        EXTRA_ROUNDS = 8
    };
    unsigned short random[3] = {(unsigned short)fmod(seconds_now() * 1e6, 65536), 2, 3};
    for (int round = 0; round < rounds + EXTRA_ROUNDS; round++)
        run_round(race, round < rounds, random);

    va_list arguments;
    va_start(arguments, title);
    printf("race\t");
    vprintf(title, arguments);
    va_end(arguments);
    printf("\t%s\n", columns);
    for (const struct entry *entry = race->entries; entry < race->entries + race->count; entry++) {
        printf("%s\t%s", entry->setup.library == &this_release ? "row" : "baseline", entry->name);
        for (size_t i = 0; i < MAX_COLUMNS; i++)
            printf("\t%.4g", entry->best[i]);
        printf("\n");
    }
    race->count = 0;
}

/* Transactions of one key, beside a sole writer's add and sync and SQLite's insert. */
#include "bench.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TURNS = 4000
};

static const char path[] = "bench-turns.sbf";
static uint64_t next_key = UINT64_C(1) << 40;

static void take_turns(scalebloom *filter, uint64_t first, size_t count, bool is_sole)
{
    for (uint64_t key = first; key < first + count; key++) {
        must(is_sole ? 0 : scalebloom_begin(filter, NULL));
        must(scalebloom_add(filter, &key, sizeof key));
        must((is_sole ? scalebloom_sync : scalebloom_commit)(filter, NULL));
    }
}

/* `count` is the number of processes, or 0 for a sole writer. */
static void measure_turns(const struct setup *setup, double figures[MAX_COLUMNS])
{
    scalebloom *filter = (scalebloom *)setup->data;
    size_t each = TURNS / (setup->count ? setup->count : 1);
    must((setup->count ? scalebloom_refresh : scalebloom_begin)(filter, NULL));
    double mark = seconds_now();
    for (size_t i = 1; i < setup->count; i++)
        if (fork() == 0) {
            take_turns(filter, next_key + i * each, each, false);
            _exit(0);
        }
    take_turns(filter, next_key, each, !setup->count);
    for (int status = 0; wait(&status) > 0;)
        must(-!!status);
    figures[0] = lap(&mark, 1e3 * TURNS);
    next_key += TURNS;
    must(scalebloom_rollback(filter, NULL));
}

static void measure_sqlite(const struct setup *setup, double figures[MAX_COLUMNS])
{
    int (*open_database)(const char *, void **) = NULL, (*close_database)(void *) = NULL;
    int (*execute)(void *, const char *, void *, void *, char **) = NULL;
    void *library = (void *)setup->data, *database = NULL;
    *(void **)&open_database = must_have(dlsym(library, "sqlite3_open"));
    *(void **)&execute = must_have(dlsym(library, "sqlite3_exec"));
    *(void **)&close_database = must_have(dlsym(library, "sqlite3_close"));
    must(-open_database("bench-turns.db", &database));
    must(-execute(database,
                  "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; "
                  "CREATE TABLE seen(key PRIMARY KEY) WITHOUT ROWID",
                  NULL, NULL, NULL));
    double mark = seconds_now();
    for (int i = 0; i < TURNS; i++)
        must(-execute(database, "INSERT INTO seen VALUES(random())", NULL, NULL, NULL));
    figures[0] = lap(&mark, 1e3 * TURNS);
    must(-close_database(database));
    unlink("bench-turns.db");
}

void bench_turns(void)
{
    static struct race race;
    void *sqlite = dlopen("libsqlite3.so.0", RTLD_NOW);
    for (size_t keys = choices.min_keys > 1000000 ? choices.min_keys : 1000000;
         keys <= choices.max_keys; keys *= 100) {
        scalebloom_options options = {.size = sizeof options, .scheme = SCALEBLOOM_SCHEME_TABLE};
        scalebloom *filter = NULL;
        must(scalebloom_open(&filter, path, keys, 1e-6, &options, NULL));
        for (uint64_t key = 0; key < keys; key++)
            must(scalebloom_add(filter, &key, sizeof key));
        must(scalebloom_commit(filter, NULL));
        enter(&race, measure_turns, (struct setup){.data = filter}, "a sole writer");
        enter(&race, measure_turns, (struct setup){.data = filter, .count = 1}, "one process");
        enter(&race, measure_turns, (struct setup){.data = filter, .count = 4}, "four processes");
        if (sqlite)
            enter(&race, measure_sqlite, (struct setup){.data = sqlite}, "SQLite, from empty");
        run_race(&race, 5, "time", "One key made durable, in a table of %zu, in µs", keys);
        scalebloom_free(filter);
        unlink(path);
    }
}

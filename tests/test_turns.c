/* Eight processes share a file in transactions, against an exact model in memory that they share.
 * They roll back and are killed at random. One opens the file for each turn, as 1.2 does, and
 * through the library that $OLD_LIBRARY names if that is set. */
#include "files.h"

#include <dlfcn.h>
#include <endian.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WORKERS = 8,
    KEYS = 2500,
    TURNS = 1200,
    MAX_TURNS = 100000,
    WINDOW = 400
};

static const scalebloom_options kinds[] = {
    {.size = sizeof *kinds},
    {.size = sizeof *kinds, .scheme = SCALEBLOOM_SCHEME_TABLE},
    {.size = sizeof *kinds, .flags = SCALEBLOOM_REMOVABLE},
    {.size = sizeof *kinds, .window = WINDOW},
};

/* For each key its count, or in a window the time of its last add. */
struct model {
    uint32_t now, keys[KEYS];
};

enum fate {
    UNKNOWN,
    KEPT,
    DROPPED
};

/* A turn changes a copy of the model, and adds a key of its own, by which the next turn tells
 * whether it was committed. `state` is the doubtful turn, times two, plus the valid model. */
static struct {
    struct model models[2];
    _Atomic uint32_t state, turns, turns_of[WORKERS];
    _Atomic unsigned char told[MAX_TURNS], found[MAX_TURNS];
    char failure[300];
} * shared;

#define EACH_CALL(X) X(open) X(add) X(has) X(remove) X(set_time) X(sync) X(free)
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member */
#define MEMBER(name) __typeof__(scalebloom_##name) *name;
#define OURS(name) scalebloom_##name,
#define THEIRS(name) *(void **)&calls.name = dlsym(library, "scalebloom_" #name);
static struct {
    EACH_CALL(MEMBER)
} calls = {EACH_CALL(OURS)};

/* A kill does not need the disk, and real syncs would leave time for few turns. */
int fsync(int descriptor) /* NOLINT(readability-inconsistent-declaration-parameter-name) */
{
    return descriptor < 0 ? -1 : 0;
}

static void expect(bool holds, const char *what)
{
    if (!holds) {
        (void)snprintf(shared->failure, sizeof shared->failure, "%s: %s", what, error.message);
        _exit(1);
    }
}

#define KEY(number) &(uint64_t){htole64(number)}, sizeof(uint64_t)

static struct model *settle_last_turn(const scalebloom *filter)
{
    uint32_t doubtful = shared->state / 2, valid = shared->state % 2;
    bool is_kept = doubtful && calls.has(filter, KEY(KEYS + doubtful));
    shared->found[doubtful] = is_kept ? KEPT : DROPPED;
    shared->state = valid ^ is_kept;
    return &shared->models[valid ^ is_kept];
}

static void check_answer(const struct model *model, uint32_t key, bool is_held, uint64_t window)
{
    uint32_t value = model->keys[key], age = window ? model->now - value : 0;
    expect(is_held || !value || age > window, "a committed key is lost, or is new twice");
    expect(!is_held || (value && age <= window + window / 8), "a key is kept that should not be");
}

static void change(scalebloom *filter, const scalebloom_options *kind, struct model *model,
                   uint64_t *random)
{
    if (kind->window) {
        model->now += (uint32_t)(next_random(random) % 4) + !model->now;
        expect(calls.set_time(filter, model->now) == 0, "set_time");
    }
    for (uint64_t left = next_random(random) % 24; left > 0; left--) {
        uint32_t key = (uint32_t)(next_random(random) % KEYS);
        if (kind->flags && model->keys[key] && next_random(random) % 3) {
            check_answer(model, key, calls.remove(filter, KEY(key)) == 1, 0);
            model->keys[key]--;
            continue;
        }
        int is_new = calls.add(filter, KEY(key));
        expect(is_new >= 0, "add");
        check_answer(model, key, !is_new, kind->window);
        model->keys[key] = kind->window ? model->now : model->keys[key] + 1;
    }
}

/* Returns the turn's number. */
static uint32_t use_turn(scalebloom *filter, const scalebloom_options *kind, uint64_t *random)
{
    const struct model *valid = settle_last_turn(filter);
    struct model *next = &shared->models[valid == shared->models];
    *next = *valid;
    change(filter, kind, next, random);
    uint32_t turn = ++shared->turns;
    expect(turn < MAX_TURNS && calls.add(filter, KEY(KEYS + turn)) == 1, "a turn's own key");
    shared->state += 2 * turn;
    return turn;
}

static void work(int worker, scalebloom *filter, const scalebloom_options *kind, uint64_t random)
{
    void *library = !worker && getenv("OLD_LIBRARY") ? dlopen(getenv("OLD_LIBRARY"), RTLD_NOW) : 0;
    expect(library || worker || !getenv("OLD_LIBRARY"), "the old library does not load");
    if (library) {
        EACH_CALL(THEIRS)
    }
    for (bool opens = worker % 2 == 0;; opens = !worker) {
        expect((opens ? calls.open(&filter, "f", 0, 0, NULL, &error)
                      : scalebloom_begin(filter, &error)) == 0,
               "begin");
        uint32_t turn = use_turn(filter, kind, &random);
        bool keeps = next_random(&random) % 5;
        expect((!worker ? keeps && calls.sync(filter, &error)
                : keeps ? scalebloom_commit(filter, &error)
                        : scalebloom_rollback(filter, &error)) == 0,
               "the end of a turn");
        shared->told[turn] = keeps ? KEPT : DROPPED;
        shared->turns_of[worker]++;
        if (!worker)
            calls.free(filter);
        else if (next_random(&random) % 2)
            expect(scalebloom_refresh(filter, &error) == 0, "refresh");
    }
}

static pid_t start(int worker, scalebloom *filter, const scalebloom_options *kind, uint64_t seed)
{
    pid_t child = fork();
    if (child == 0)
        work(worker, filter, kind, seed);
    return child;
}

static void stop(pid_t child)
{
    int status = 0;
    ck_assert(kill(child, SIGKILL) == 0 && waitpid(child, &status, 0) == child);
    ck_assert_msg(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL, "%s", shared->failure);
}

static uint32_t fewest_turns(void)
{
    uint32_t fewest = UINT32_MAX;
    for (int i = 0; i < WORKERS; i++)
        fewest = shared->turns_of[i] < fewest ? shared->turns_of[i] : fewest;
    return fewest;
}

TEST_LOOP(processes_that_roll_back_and_are_killed_agree_with_an_exact_model, LENGTH(kinds))
{
    enter_scratch();
    const scalebloom_options *kind = &kinds[_i];
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    scalebloom *filter = NULL;
    assert_ok(scalebloom_open(&filter, "f", 20, 1e-12, kind, &error));
    assert_ok(scalebloom_commit(filter, &error));
    uint64_t random = (uint64_t)_i;
    pid_t children[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        children[i] = start(i, filter, kind, next_random(&random));
    /* A worker that starved would keep this going until MAX_TURNS. */
    while (shared->turns < TURNS || fewest_turns() < 20) {
        for (uint32_t until = shared->turns + 10; shared->turns < until && !*shared->failure;)
            usleep(100);
        int victim = (int)(next_random(&random) % WORKERS);
        stop(children[victim]);
        ck_assert_str_eq(shared->failure, "");
        if (next_random(&random) % 8 == 0)
            unlink(".f.scalebloom-lock");
        if (next_random(&random) % 2)
            assert_ok(scalebloom_refresh(filter, &error));
        children[victim] = start(victim, filter, kind, next_random(&random));
    }
    for (int i = 0; i < WORKERS; i++)
        stop(children[i]);
    assert_ok(scalebloom_begin(filter, &error));
    const struct model *model = settle_last_turn(filter);
    for (uint32_t key = 0; key < KEYS; key++)
        check_answer(model, key, has_number(filter, key), kind->window);
    for (uint32_t turn = 1; turn <= shared->turns; turn++) {
        ck_assert(!shared->told[turn] || shared->told[turn] == shared->found[turn]);
        ck_assert(kind->window || has_number(filter, KEYS + turn) == (shared->found[turn] == KEPT));
    }
    scalebloom *copy = loaded("f", 0);
    ck_assert(scalebloom_equals(filter, copy));
    free_all(filter, copy);
}

/* The shared library as a plugin. This program is not linked to it. */
#define _GNU_SOURCE
#include "support.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>

enum {
    ROUNDS = 1000,
    THREADS = 2,
    KEYS = 200
};

static void *library;
static scalebloom *filter;
static pthread_barrier_t turn;
static atomic_long bytes_lent, added;

static void (*symbol(const char *name))(void)
{
    void *address = dlvsym(library, name, "SCALEBLOOM_1.0");
    void (*function)(void) = NULL;
    if (!address)
        ck_abort_msg("%s is missing", name);
    memcpy(&function, &address, sizeof function);
    return function;
}
#define CALL(name) ((__typeof__(name) *)symbol(#name))

static void *lend(void *context, size_t size, size_t alignment)
{
    (void)context;
    bytes_lent += (long)size;
    return aligned_alloc(alignment, size);
}

static void take_back(void *context, void *block, size_t size)
{
    (void)context;
    bytes_lent -= (long)size;
    free(block);
}

/* The threads outlive every unloading, which would show any destructor left on them. */
static void *use_in_each_round(void *unused)
{
    for (int round = 0; round < ROUNDS; round++) {
        pthread_barrier_wait(&turn);
        __typeof__(scalebloom_add) *add = CALL(scalebloom_add);
        for (int key = 0; key < KEYS; key++)
            added += add(filter, &key, sizeof key);
        pthread_barrier_wait(&turn);
    }
    return unused;
}

static bool is_mapped(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[PATH_MAX + 100];
    bool found = false;
    while (fgets(line, sizeof line, maps))
        found |= strstr(line, "/libscalebloom.so") != NULL;
    ck_assert_int_eq(fclose(maps), 0);
    return found;
}

TEST(a_thousand_loadings_leak_nothing_and_leave_the_library_unmapped)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/.libs/libscalebloom.so.1", getenv("BUILD_DIR"));
    const scalebloom_allocator allocator = {
        .size = sizeof allocator, .allocate = lend, .release = take_back};
    pthread_t threads[THREADS];
    ck_assert_int_eq(pthread_barrier_init(&turn, NULL, THREADS + 1), 0);
    for (int i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, use_in_each_round, NULL), 0);

    for (int round = 0; round < ROUNDS; round++) {
        library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        ck_assert_msg(library && is_mapped(), "%s", dlerror());
        /* The default allocator's rounds are for LeakSanitizer to judge. */
        assert_ok(CALL(scalebloom_create)(
            &filter, 16, 1e-12,
            OPTIONS(.allocator = round % 2 ? &allocator : NULL, .flags = SCALEBLOOM_CONCURRENT),
            &error));
        pthread_barrier_wait(&turn);
        pthread_barrier_wait(&turn);
        CALL(scalebloom_free)(filter);
        ck_assert(dlclose(library) == 0 && !is_mapped() && bytes_lent == 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    ck_assert_int_eq(added, (long)ROUNDS * KEYS);
}

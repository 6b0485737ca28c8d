/* One filter shared by threads. It also runs with tiny limits, and in CI under ThreadSanitizer. */
#include "invariants.h"

#include <endian.h>
#include <pthread.h>
#include <stdatomic.h>

enum {
    THREADS = 4,
    KEYS = 10000,
    BATCH = 250
};

static struct {
    scalebloom *filter;
    pthread_barrier_t start;
    atomic_int times_new[KEYS];
    atomic_uint_fast64_t returned; /* the adds of all keys below this have returned */
    atomic_int faults;
} race;

/* Odd threads add in batches, even ones singly. */
static void *add_all(void *index)
{
    bool batched = *(int *)index % 2;
    pthread_barrier_wait(&race.start);
    for (uint64_t first = 0; first < KEYS; first += BATCH) {
        uint64_t keys[BATCH];
        bool is_new[BATCH];
        for (size_t i = 0; i < BATCH; i++)
            keys[i] = htole64(first + i);
        if (batched)
            race.faults += scalebloom_add_array(race.filter, keys, 8, BATCH, is_new, NULL) != 0;
        for (size_t i = 0; i < BATCH; i++) {
            int status = batched ? is_new[i] : add_number(race.filter, first + i);
            race.faults += status < 0 || !has_number(race.filter, first + i);
            race.times_new[first + i] += status;
        }
        if (*(int *)index == 0)
            race.returned = first + BATCH;
    }
    return NULL;
}

/* Runs the adders, with `beside` called again and again on the keys that are known to be in. */
static void run_race(scalebloom *filter, void (*beside)(uint64_t returned))
{
    memset(&race, 0, sizeof race);
    race.filter = filter;
    pthread_t threads[THREADS];
    int indexes[THREADS];
    ck_assert_int_eq(pthread_barrier_init(&race.start, NULL, THREADS + 1), 0);
    for (int i = 0; i < THREADS; i++) {
        indexes[i] = i;
        ck_assert_int_eq(pthread_create(&threads[i], NULL, add_all, &indexes[i]), 0);
    }
    pthread_barrier_wait(&race.start);
    for (uint64_t returned = 0; returned < KEYS;)
        beside(returned = race.returned);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&race.start);
    ck_assert_int_eq(race.faults, 0);
    assert_holds(filter, 0, KEYS);
}

static void look_up(uint64_t returned)
{
    assert_holds(race.filter, 0, returned);
}

static const struct {
    uint32_t scheme, kernel;
    bool fixed;
} kinds[] = {
    {SCALEBLOOM_SCHEME_BLOCKED, SCALEBLOOM_KERNEL_AUTO, false},
    {SCALEBLOOM_SCHEME_BLOCKED, SCALEBLOOM_KERNEL_PORTABLE, false},
    {SCALEBLOOM_SCHEME_BLOCKED, SCALEBLOOM_KERNEL_PORTABLE, true},
    {SCALEBLOOM_SCHEME_CLASSIC, SCALEBLOOM_KERNEL_AUTO, false},
    {SCALEBLOOM_SCHEME_TABLE, SCALEBLOOM_KERNEL_AUTO, false},
};

static scalebloom *concurrent(bool is_table)
{
    return growing(
        16, 1e-12,
        OPTIONS(.scheme = is_table ? SCALEBLOOM_SCHEME_TABLE : 0, .flags = SCALEBLOOM_CONCURRENT));
}

/* The rate is too low for a false positive, so each key must be new exactly once. */
TEST_LOOP(racing_adds_lose_no_key_and_none_is_new_twice, 5 * LENGTH(kinds))
{
    const scalebloom_options *options =
        OPTIONS(.scheme = kinds[_i / 5].scheme, .kernel = kinds[_i / 5].kernel,
                .seed = (uint64_t)_i, .flags = SCALEBLOOM_CONCURRENT);
    scalebloom *filter =
        kinds[_i / 5].fixed ? fixed(KEYS, 1e-12, options) : growing(16, 1e-12, options);
    run_race(filter, look_up);
    int wrong = 0;
    for (size_t key = 0; key < KEYS; key++)
        wrong += race.times_new[key] != 1;
    ck_assert_int_eq(wrong, 0);
    ck_assert_uint_eq(scalebloom_count(filter), KEYS);
    ck_assert_double_le(scalebloom_rate(filter), 1e-11);
    scalebloom_free(filter);
}

static void call_the_shared_calls(uint64_t returned)
{
    const scalebloom *filter = race.filter;
    ck_assert_uint_ge(scalebloom_count(filter), returned);
    ck_assert_double_le(scalebloom_rate(filter) + scalebloom_expected_rate(filter), 2e-12);
    uint64_t bits = stage_of(filter, 0).bits;
    ck_assert_uint_gt(info_of(filter).bytes, bits / 8);
    assert_ok(scalebloom_check_growth(filter, &error));
    scalebloom *copy = copy_of(filter);
    assert_holds(copy, 0, returned);
    ck_assert_uint_ge(scalebloom_count(filter), scalebloom_count(copy));
    /* The copy may differ even with no key added since, because a thread that waits grows a part
     * early. So equality is asserted after the race, and here only its opposite. */
    ck_assert(!scalebloom_equals(add_range(copy, ABSENT, 1), filter));
    assert_ok(scalebloom_merge(copy, filter, 0, &error));
    scalebloom_free(copy);
}

TEST_LOOP(every_shared_call_is_safe_beside_adds, 2)
{
    scalebloom *filter = concurrent(_i);
    run_race(filter, call_the_shared_calls);
    scalebloom *copy = copy_of(filter);
    ck_assert(scalebloom_equals(copy, filter));
    free_all(filter, copy);
}

static int race_format;

static void save_and_load(uint64_t returned)
{
    scalebloom *filter = NULL;
    assert_ok(scalebloom_save(race.filter, "f", race_format, &error));
    assert_ok(scalebloom_load(&filter, "f", race_format, NULL, &error));
    assert_holds(filter, 0, returned);
    /* The counts cover the bits. */
    ck_assert_uint_ge(scalebloom_count(filter), hits_in_range(filter, 0, KEYS));
    scalebloom_free(filter);
}

TEST_LOOP(a_save_beside_adds_loads_and_holds_every_key_whose_add_had_returned,
          4 * (FORMATS == 1 ? 1 : 2))
{
    enter_scratch();
    race_format = _i / 4 + 1;
    scalebloom *filter = concurrent(_i % 2);
    run_race(filter, save_and_load);
    scalebloom_free(filter);
}

/* Other keys come and go, so that the table shrinks as well as grows. */
static void add_and_remove_others(uint64_t returned)
{
    add_range(race.filter, ABSENT, 30000);
    for (uint64_t key = ABSENT; key < ABSENT + 30000; key++)
        race.faults += remove_number(race.filter, key) != 1;
    assert_holds(race.filter, 0, returned);
}

TEST(removes_are_safe_beside_adds_and_lookups)
{
    scalebloom *filter =
        growing(16, 1e-12, OPTIONS(.flags = SCALEBLOOM_CONCURRENT | SCALEBLOOM_REMOVABLE));
    run_race(filter, add_and_remove_others);
    ck_assert_uint_eq(scalebloom_count(filter), THREADS * KEYS);
    scalebloom_free(filter);
}

/* The keys from before the race expire during it, and its own do not. */
static void let_time_pass(uint64_t returned)
{
    assert_ok(scalebloom_set_time(race.filter, KEYS + returned / 2));
    assert_holds(race.filter, 0, returned);
}

TEST(set_time_is_safe_beside_adds_and_lookups)
{
    scalebloom *filter =
        growing(16, 1e-12, OPTIONS(.flags = SCALEBLOOM_CONCURRENT, .window = KEYS));
    assert_ok(scalebloom_set_time(add_range(filter, ABSENT, 50000), 0));
    assert_ok(scalebloom_set_time(filter, KEYS));
    run_race(filter, let_time_pass);
    ck_assert_uint_eq(hits_in_range(filter, ABSENT, 50000), 0);
    scalebloom_free(filter);
}

static void sync_and_load(uint64_t returned)
{
    assert_ok(scalebloom_sync(race.filter, &error));
    scalebloom *filter = loaded("f", 0);
    assert_holds(filter, 0, returned);
    scalebloom_free(filter);
}

/* Every add counts in the removable table, so a change that was synced twice would show. */
TEST_LOOP(a_sync_beside_adds_holds_every_key_whose_add_had_returned, 6)
{
    enter_scratch();
    const scalebloom_options *options =
        OPTIONS(.scheme = _i % 3 ? SCALEBLOOM_SCHEME_TABLE : 0,
                .flags = SCALEBLOOM_CONCURRENT | (_i % 3 == 2 ? SCALEBLOOM_REMOVABLE : 0));
    scalebloom *filter = NULL;
    assert_ok(scalebloom_open(&filter, "f", 16, 1e-12, options, &error));
    run_race(filter, sync_and_load);
    assert_ok(scalebloom_sync(filter, &error));
    scalebloom *stored = loaded("f", 0);
    ck_assert(scalebloom_equals(stored, filter));
    free_all(filter, stored);
}

static int add_while_writing(void *context, const void *data, size_t size)
{
    add_range(race.filter, race.returned, 500);
    race.returned += 500;
    return fwrite(data, 1, size, context) != size;
}

/* The same without leaving it to chance: keys arrive, and stages open, between any two writes. */
TEST(a_native_save_takes_its_counts_last)
{
    enter_scratch();
    race.filter = growing(2000, 1e-12, OPTIONS(.flags = SCALEBLOOM_CONCURRENT));
    race.returned = 2100;
    FILE *file = fopen("f", "wb");
    assert_ok(
        scalebloom_write(add_range(race.filter, 0, 2100), 0, add_while_writing, file, &error));
    ck_assert_int_eq(fclose(file), 0);
    scalebloom *filter = loaded("f", 0);
    uint64_t held = hits_in_range(filter, 0, race.returned);
    ck_assert(held > 2100 && scalebloom_count(filter) >= held);
    free_all(filter, race.filter);
}

/* With tiny limits these keys make a table of many parts. Otherwise it is made with room for two.
 */
static scalebloom *shared_table(scalebloom_options options)
{
#ifdef TINY_LIMITS
    const uint64_t n = 1;
#else
    const uint64_t n = 3600000;
#endif
    options.size = sizeof options;
    options.scheme = SCALEBLOOM_SCHEME_TABLE;
    options.flags |= SCALEBLOOM_CONCURRENT;
    return growing(n, 1e-9, &options);
}

static scalebloom *unmoving;

static void read_whole_table(uint64_t returned)
{
    static int turn;
    scalebloom *result = NULL;
    const scalebloom *all[] = {unmoving, race.filter, race.filter};
    if (turn++ % 3 == 0)
        assert_ok(scalebloom_copy(&result, race.filter, &error));
    else if (turn % 3 == 0)
        assert_ok(scalebloom_union_many(&result, all, LENGTH(all), 0.5, &error));
    else
        assert_ok(scalebloom_intersect(&result, race.filter, race.filter, &error));
    assert_holds(race.filter, 0, returned);
    assert_holds(result, 0, returned);
    assert_table_sound(result);
    scalebloom_free(result);
}

TEST_LOOP(a_table_of_several_parts_is_read_whole_beside_adds, 3)
{
    scalebloom_options options = {.window = _i == 1 ? 100 : 0,
                                  .flags = _i == 2 ? SCALEBLOOM_REMOVABLE : 0};
    unmoving = shared_table(options);
    scalebloom *filter = shared_table(options);
    run_race(filter, read_whole_table);
    ck_assert_uint_gt(assert_table_sound(filter), 1);
    for (size_t key = 0; key < KEYS; key++)
        race.faults += race.times_new[key] != 1;
    ck_assert_int_eq(race.faults, 0);
    free_all(filter, unmoving);
}

TEST(a_batch_on_a_shared_table_gives_the_bytes_of_single_calls)
{
    scalebloom *batched = shared_table((scalebloom_options){.flags = SCALEBLOOM_REMOVABLE});
    scalebloom *singly = copy_of(batched);
    add_range(batched, 0, 60000);
    static scalebloom_key keys[60000];
    static uint64_t numbers[LENGTH(keys)];
    for (uint64_t key = 0; key < LENGTH(keys); key++) {
        add_number(singly, key);
        numbers[key] = htole64(key);
        keys[key] = (scalebloom_key){&numbers[key], sizeof *numbers};
    }
    ck_assert(scalebloom_equals(batched, singly));
    for (uint64_t end = 50000, first = 0; first < LENGTH(keys); first = end, end = LENGTH(keys)) {
        assert_ok(scalebloom_remove_many(batched, keys + first, (size_t)(end - first), NULL, NULL));
        for (uint64_t key = first; key < end; key++)
            remove_number(singly, key);
        ck_assert(scalebloom_equals(batched, singly));
    }
    ck_assert(scalebloom_rate(batched) == 0);
    free_all(batched, singly);
}

enum {
    CHURNED = 3000
};

static atomic_bool stops_churning;

/* Fills the table with keys of its own and takes them out again, so that it is often empty. */
static void *churn(void *index)
{
    uint64_t first = (uint64_t) * (int *)index * CHURNED;
    while (!stops_churning) {
        add_range(race.filter, first, CHURNED);
        for (uint64_t key = first; key < first + CHURNED; key++)
            race.faults += remove_number(race.filter, key) != 1;
    }
    return NULL;
}

/* It counts just the keys that it holds, in a file too, and each of them can be removed. */
static void check_and_free(scalebloom *result, uint64_t others)
{
    assert_table_sound(result);
    uint64_t held = hits_in_range(result, 0, 2 * CHURNED), removed = 0;
    ck_assert_uint_eq(scalebloom_count(result), held + others);
    for (uint64_t key = 0; key < 2 * CHURNED; key++)
        removed += (uint64_t)remove_number(result, key);
    ck_assert(removed == held && scalebloom_count(result) == others);
    assert_holds(result, ABSENT, others);
    scalebloom_free(result);
}

static void make_every_shared_call(const scalebloom *filter, const scalebloom *large,
                                   const scalebloom *all)
{
    scalebloom *result = copy_of(large);
    assert_ok(scalebloom_merge(result, filter, 0, &error));
    check_and_free(result, 1);
    assert_ok(scalebloom_union(&result, filter, large, 0, &error));
    check_and_free(result, 1);
    assert_ok(scalebloom_intersect(&result, filter, all, &error));
    check_and_free(result, 0);
    check_and_free(copy_of(filter), 0);
    assert_ok(scalebloom_save(filter, "f", 0, &error));
    check_and_free(loaded("f", 0), 0);
    assert_ok(scalebloom_seal(&result, filter, 0, &error));
    ck_assert_uint_eq(scalebloom_count(result), hits_in_range(result, 0, 2 * CHURNED));
    scalebloom_free(result);
    ck_assert(scalebloom_count(filter) <= 2 * CHURNED && !scalebloom_equals(filter, large));
    ck_assert(scalebloom_rate(filter) <= 1e-12 && scalebloom_expected_rate(filter) <= 1e-12);
    ck_assert(scalebloom_union_rate(filter, large) <= 1e-12 && stage_of(filter, 0).bits > 0);
    ck_assert_uint_eq(hits_in_range(filter, ABSENT, 1000), 0);
    assert_ok(scalebloom_check_growth(filter, &error));
}

TEST(every_shared_call_is_exact_beside_adds_and_removes_that_empty_a_table)
{
    enter_scratch();
    const scalebloom_options *options =
        OPTIONS(.shards = 4, .flags = SCALEBLOOM_CONCURRENT | SCALEBLOOM_REMOVABLE);
    race.filter = growing(1, 1e-12, options);
    scalebloom *large = add_range(growing(40 * CHURNED, 1e-12, options), ABSENT, 1);
    scalebloom *all = add_range(growing(1, 1e-12, options), 0, 2 * CHURNED);
    pthread_t threads[2];
    int indexes[] = {0, 1};
    for (size_t i = 0; i < LENGTH(threads); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, churn, &indexes[i]), 0);
    for (int round = 0; round < 12; round++)
        make_every_shared_call(race.filter, large, all);
    stops_churning = true;
    for (size_t i = 0; i < LENGTH(threads); i++)
        pthread_join(threads[i], NULL);
    ck_assert(race.faults == 0 && scalebloom_count(race.filter) == 0);
    free_all(race.filter, large, all);
}

static atomic_uint allocations;

static void *allocate_but_now_and_then(void *context, size_t size, size_t alignment)
{
    (void)context;
    return allocations && ++allocations * 0x9e3779b1U >> 28 == 0 ? NULL
                                                                 : aligned_alloc(alignment, size);
}

static void release_block(void *context, void *block, size_t size)
{
    (void)context, (void)size;
    free(block);
}

/* Each thread has keys of its own, so each must be told new exactly once. */
static void *add_despite_failures(void *index)
{
    uint64_t keys[3 * BATCH], first = (uint64_t) * (int *)index * 4 * KEYS;
    bool is_new[LENGTH(keys)];
    for (uint64_t at = first; at < first + 4 * KEYS - LENGTH(keys);) {
        for (size_t i = 0; i < LENGTH(keys); i++)
            keys[i] = htole64(at + i);
        size_t done = 0;
        int status = scalebloom_add_array(race.filter, keys, 8, LENGTH(keys), is_new, &done);
        race.returned += status != 0;
        race.faults += (status && status != SCALEBLOOM_ENOMEM) || memchr(is_new, false, done) ||
                       scalebloom_has_array(race.filter, keys, 8, LENGTH(keys), NULL) != done;
        at += done;
    }
    return NULL;
}

TEST(a_batch_that_fails_beside_others_has_added_no_key_after_the_last_done)
{
    const scalebloom_allocator allocator = {
        .size = sizeof allocator, .allocate = allocate_but_now_and_then, .release = release_block};
    race.filter = growing(1, 1e-12, TABLE(.flags = SCALEBLOOM_CONCURRENT, .allocator = &allocator));
    allocations = 1;
    pthread_t threads[THREADS];
    int indexes[THREADS];
    for (int i = 0; i < THREADS; i++) {
        indexes[i] = i;
        ck_assert_int_eq(pthread_create(&threads[i], NULL, add_despite_failures, &indexes[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    allocations = 0;
    ck_assert(race.faults == 0 && race.returned > 2);
    assert_table_sound(race.filter);
    scalebloom_free(race.filter);
}

static void *look_up_often(void *unused)
{
    pthread_barrier_wait(&race.start);
    for (uint64_t key = 0; key < 500; key++)
        race.faults += !has_number(race.filter, key);
    return unused;
}

TEST(more_threads_than_a_table_has_seats_for_find_every_key)
{
    pthread_t threads[70];
    race.filter = add_range(growing(1, 1e-9, TABLE(.flags = SCALEBLOOM_CONCURRENT)), 0, 500);
    ck_assert_int_eq(pthread_barrier_init(&race.start, NULL, LENGTH(threads) + 1), 0);
    for (size_t i = 0; i < LENGTH(threads); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, look_up_often, NULL), 0);
    pthread_barrier_wait(&race.start);
    add_range(race.filter, 500, 20000);
    for (size_t i = 0; i < LENGTH(threads); i++)
        pthread_join(threads[i], NULL);
    ck_assert_int_eq(race.faults, 0);
    scalebloom_free(race.filter);
}

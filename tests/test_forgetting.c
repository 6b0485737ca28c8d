/* Removing keys, and windows. */
#include "invariants.h"

#include <endian.h>

static scalebloom *out;

static scalebloom *removable(uint64_t n, double epsilon)
{
    return growing(n, epsilon, OPTIONS(.flags = SCALEBLOOM_REMOVABLE));
}

static scalebloom *windowed(uint64_t window, double epsilon)
{
    return growing(100, epsilon, OPTIONS(.window = window));
}

static void remove_range(scalebloom *filter, uint64_t first, uint64_t count)
{
    uint64_t removed = 0;
    for (uint64_t key = first; key < first + count; key++)
        removed += remove_number(filter, key) == 1;
    ck_assert_uint_eq(removed, count);
}

static scalebloom *at_time(scalebloom *filter, uint64_t now)
{
    if (scalebloom_set_time(filter, now) != 0)
        ck_abort_msg("the time was refused");
    return filter;
}

TEST(a_remove_does_not_take_the_entry_of_a_key_that_it_collides_with)
{
    scalebloom *filter = add_range(removable(1, 0.1), 0, 1);
    uint64_t twin = 1;
    while (!has_number(filter, twin))
        twin++;
    ck_assert_int_eq(add_number(filter, twin), 0);
    ck_assert_int_eq(remove_number(filter, twin), 1);
    ck_assert(has_number(filter, 0) && scalebloom_count(filter) == 1);
    scalebloom_free(filter);
}

TEST(removes_after_growth_leave_the_other_keys)
{
    scalebloom *filter = add_range(removable(100, 0.1), 0, 40000);
    remove_range(filter, 20000, 20000);
    assert_holds(filter, 0, 20000);
    assert_holds(add_range(filter, 20000, 20000), 0, 40000);
    for (uint64_t key = 20000; key < 40000; key++)
        if (remove_number(filter, key) != 1 || add_number(filter, key) < 0)
            ck_abort_msg("key %d was lost", (int)key);
    assert_holds(filter, 0, 40000);
    scalebloom_free(filter);
}

TEST_LOOP(a_repeated_key_takes_little_memory_and_is_held_until_its_last_remove, 4)
{
    const uint64_t times[] = {17, 257, 65537, 1000000};
    scalebloom *filter = add_range(removable(100, 1e-6), 1, 500);
    int were_new = 0;
    for (uint64_t i = 0; i < times[_i]; i++)
        were_new += add_number(filter, 0);
    add_range(filter, 501, 500);
    ck_assert(were_new == 1 && scalebloom_count(filter) == times[_i] + 1000);
    ck_assert_uint_le(info_of(filter).bytes, 7000);
    for (uint64_t i = 0; i < times[_i]; i++)
        if (!has_number(filter, 0) || remove_number(filter, 0) != 1)
            ck_abort_msg("it was gone after %d removes", (int)i);
    ck_assert(!has_number(filter, 0) && remove_number(filter, 0) == 0);
    assert_holds(filter, 1, 1000);
    scalebloom_free(filter);
}

TEST(a_removable_table_is_the_size_of_a_plain_one_and_gives_its_memory_back)
{
    scalebloom *filter = removable(1000, 0.01), *plain = add_range(table(1000, 0.01), 0, 200000);
    for (uint64_t round = 0; round < 5; round++) {
        add_range(filter, round * 200000, 200000);
        ck_assert_uint_le(info_of(filter).bytes, info_of(plain).bytes * 101 / 100);
        ck_assert_double_le(scalebloom_rate(filter), 0.01);
        remove_range(filter, round * 200000, 200000);
        ck_assert(scalebloom_count(filter) == 0 && scalebloom_rate(filter) == 0 &&
                  info_of(filter).bytes < 1500);
    }
    free_all(filter, plain);
}

TEST(a_batch_of_removes_is_the_single_calls)
{
    scalebloom *singly = add_range(removable(1, 1e-9), 0, 3000), *batched = copy_of(singly);
    static uint64_t numbers[3500];
    static scalebloom_key keys[LENGTH(numbers)];
    static bool removed[LENGTH(numbers)];
    for (size_t i = 0; i < LENGTH(numbers); i++) {
        numbers[i] = htole64(i % 2900);
        keys[i] = (scalebloom_key){&numbers[i], sizeof *numbers};
    }
    size_t done = 0, wrong = 0;
    assert_ok(scalebloom_remove_many(batched, keys, LENGTH(keys), removed, &done));
    for (size_t i = 0; i < LENGTH(numbers); i++) {
        scalebloom_digest digest;
        assert_ok(scalebloom_hash(singly, keys[i].data, keys[i].size, &digest));
        wrong += removed[i] != (i < 2900) || scalebloom_remove_digest(singly, digest) != removed[i];
    }
    ck_assert(done == LENGTH(keys) && !wrong && scalebloom_equals(singly, batched));
    free_all(singly, batched);
}

TEST(a_union_adds_the_counts)
{
    scalebloom *a = add_range(removable(10, 1e-6), 0, 2000),
               *b = add_range(removable(10, 1e-6), 1000, 2000);
    assert_ok(scalebloom_merge(a, b, 2e-6, &error));
    ck_assert_uint_eq(scalebloom_count(a), 4000);
    remove_range(a, 0, 3000);
    ck_assert_uint_eq(hits_in_range(a, 0, 3000), 1000);
    assert_ok(scalebloom_intersect(&out, a, b, &error));
    remove_range(out, 1000, 1000);
    free_all(a, b, out);
}

TEST(only_a_filter_that_was_made_for_it_removes_or_keeps_time)
{
    scalebloom *filters[] = {growing(1, 0.1, NULL), table(1, 0.1), windowed(5, 0.1),
                             removable(1, 0.1)};
    for (size_t i = 0; i < LENGTH(filters); i++) {
        ck_assert_int_eq(remove_number(filters[i], 1), i == 3 ? 0 : SCALEBLOOM_ENOTSUP);
        ck_assert_int_eq(scalebloom_set_time(filters[i], 1), i == 2 ? 0 : SCALEBLOOM_ENOTSUP);
        scalebloom_free(filters[i]);
    }
    ck_assert(remove_number(NULL, 1) == SCALEBLOOM_EINVAL &&
              scalebloom_set_time(NULL, 1) == SCALEBLOOM_EINVAL);
    assert_fails(scalebloom_create(&out, 1, 0.1,
                                   OPTIONS(.window = 5, .flags = SCALEBLOOM_REMOVABLE), &error),
                 SCALEBLOOM_EINVAL, "both");
    assert_fails(scalebloom_create(&out, 1, 0.1, OPTIONS(.flags = SCALEBLOOM_UNIX_TIME), &error),
                 SCALEBLOOM_EINVAL, "needs a window");
    assert_fails(scalebloom_create(&out, 1, 0.1,
                                   OPTIONS(.window = 5, .scheme = SCALEBLOOM_SCHEME_BLOCKED),
                                   &error),
                 SCALEBLOOM_EINVAL, "use the table");
}

TEST_LOOP(a_key_is_held_for_its_window_and_gone_an_eighth_later, 6)
{
    const uint64_t windows[] = {1, 7, 8, 9, 60, 100},
                   starts[] = {0, 3, 1700000000, 0, 0, UINT64_MAX - 400};
    uint64_t window = windows[_i], grace = (window + 7) / 8;
    scalebloom *filter = windowed(window, 1e-9);
    size_t wrong = 0;
    for (uint64_t now = 0; now <= 4 * window; now++) {
        add_number(at_time(filter, starts[_i] + now), now);
        for (uint64_t key = 0; key <= now; key++)
            wrong += has_number(filter, key) ? now > key + window + grace : now <= key + window;
    }
    ck_assert_uint_eq(wrong, 0);
    scalebloom_free(filter);
}

TEST(an_add_renews_a_key_and_a_lookup_does_not)
{
    scalebloom *filter = add_range(at_time(windowed(100, 1e-9), 0), 0, 2);
    for (uint64_t now = 50; now <= 1000; now += 50) {
        ck_assert_int_eq(add_number(add_range(at_time(filter, now), now * 100, now), 1), 0);
        ck_assert(has_number(filter, 0) == (now <= 100));
    }
    ck_assert_int_eq(add_number(filter, 0), 1);
    scalebloom_free(filter);
}

TEST(time_starts_at_the_first_call_and_never_runs_back)
{
    scalebloom *filter = add_range(windowed(80, 1e-9), 0, 5000),
               *timed = at_time(windowed(80, 1e-9), 777);
    assert_ok(scalebloom_merge(timed, filter, 0, &error));
    assert_holds(at_time(timed, 777 + 80), 0, 5000);
    assert_holds(at_time(at_time(filter, 1000000), 1000080), 0, 5000);
    ck_assert(info_of(at_time(filter, 5)).time == 1000080 && info_of(filter).window == 80);
    ck_assert(hits_in_range(at_time(filter, 1000091), 0, 5000) == 0 &&
              scalebloom_count(filter) == 0);
    free_all(filter, timed);
}

TEST(ages_survive_files_and_a_view_takes_the_time)
{
    scalebloom *long_run = windowed(100, 1e-6), *restarted = copy_of(long_run);
    for (uint64_t now = 0; now < 500; now++) {
        add_range(at_time(long_run, now), 10 * now, 10);
        struct bytes bytes = bytes_of(add_range(at_time(restarted, now), 10 * now, 10), 0);
        scalebloom_free(restarted);
        restarted = from_bytes(bytes, 0);
        free(bytes.data);
    }
    assert_same_bytes(bytes_of(long_run, 0), bytes_of(restarted, 0));
    ck_assert(hits_in_range(restarted, 0, 3800) == 0 &&
              hits_in_range(restarted, 3990, 1010) == 1010);

    struct bytes bytes = bytes_of(long_run, 0);
    assert_ok(scalebloom_view(&out, bytes.data, bytes.size, NULL, &error));
    ck_assert(hits_in_range(at_time(out, 590), 0, 4700) == 0 &&
              hits_in_range(out, 4900, 100) == 100);
    ck_assert(hits_in_range(at_time(out, 9999), 0, 5000) == 0 && scalebloom_count(out) == 0);
    assert_same_bytes(bytes, bytes_of(long_run, 0));
    free_all(long_run, restarted, out);
}

/* Gives the most memory that the filter took meanwhile. */
static uint64_t run_windows(scalebloom *filter, uint64_t *now, uint64_t windows,
                            uint64_t keys_a_step)
{
    uint64_t most = 0;
    for (uint64_t end = *now + windows * 100; *now < end; ++*now) {
        add_range(at_time(filter, *now), *now * 1000, keys_a_step);
        most = info_of(filter).bytes > most ? info_of(filter).bytes : most;
    }
    return most;
}

TEST(a_steady_window_keeps_its_size_and_rate_and_shrinks_with_its_traffic)
{
    scalebloom *filter = windowed(100, 0.01);
    uint64_t now = 0, settled = run_windows(filter, &now, 4, 300);
    ck_assert_double_le(8.0 * (double)settled / 30000, 36);
    ck_assert_uint_le(run_windows(filter, &now, 100, 300), settled * 103 / 100);
    ck_assert(scalebloom_rate(filter) < 0.001 && scalebloom_count(filter) >= 30000 &&
              scalebloom_count(filter) <= 34500);
    run_windows(filter, &now, 2, 3);
    ck_assert_uint_le(run_windows(filter, &now, 1, 3), settled / 40);
    scalebloom_free(filter);
}

TEST(one_call_of_set_time_shrinks_one_part_however_far_it_jumps)
{
    scalebloom *filter =
        add_range(at_time(growing(6000000, 0.01, OPTIONS(.window = 10)), 0), 0, 1000);
    uint64_t full = info_of(filter).bytes;
    ck_assert_double_eq_tol((double)info_of(at_time(filter, UINT64_MAX / 2)).bytes / (double)full,
                            0.5, 0.01);
    ck_assert_uint_le(info_of(at_time(filter, 0)).bytes, 2000);
    scalebloom_free(filter);
}

TEST(a_full_window_drops_what_has_expired_and_forgets_nothing_early)
{
    scalebloom *filter = growing(10, 1e-9, OPTIONS(.window = 80, .max_bytes = 30000));
    static bool accepted[400][100];
    size_t refused = 0, lost = 0, late = 0;
    for (uint64_t now = 0; now < LENGTH(accepted); now++) {
        for (uint64_t i = 0; i < 100; i++)
            refused += !(accepted[now][i] = add_number(at_time(filter, now), now * 100 + i) >= 0);
        for (uint64_t i = 0; now >= 80 && i < 100; i++)
            lost += accepted[now - 80][i] && !has_number(filter, (now - 80) * 100 + i);
        late += now > 300 && accepted[now][0];
    }
    ck_assert(refused > 10000 && lost == 0 && late > 20 && info_of(filter).bytes <= 30000);
    scalebloom_free(filter);
}

TEST_LOOP(a_window_that_is_sized_as_the_header_says_takes_keys_that_recur, 6)
{
    const uint64_t keys = 82000 + 17000 * (uint64_t)(_i / 2);
    const double epsilon = _i % 2 ? 1e-9 : 0.01;
    scalebloom_options options = *OPTIONS(.window = 64);
    uint64_t bytes = 0;
    assert_ok(scalebloom_estimate_bytes(&bytes, keys * 14 / 10, 100, epsilon, &options, &error));
    options.max_bytes = (size_t)bytes;
    scalebloom *filter = growing(100, epsilon, &options);
    for (uint64_t now = 0; now < 400; now++)
        add_range(at_time(filter, now), now % 20 * (keys / 20), keys / 20);
    assert_holds(filter, 0, keys);
    ck_assert_uint_le(scalebloom_count(filter), keys * 115 / 100);
    scalebloom_free(filter);
}

TEST_LOOP(a_window_of_several_parts_is_read_back_after_one_has_shrunk, 2)
{
    scalebloom *filter = growing(1000, 0.01, OPTIONS(.window = 60, .seed = (uint64_t)_i));
    add_range(at_time(add_range(at_time(filter, 0), 0, 3600000), 50), 3600000, 1000);
    ck_assert_uint_eq(assert_table_sound(at_time(filter, 100)), 2);
    scalebloom_free(filter);
}

/* The first keys' entries run out of bits, and are then copied to several homes. */
TEST(a_table_from_which_every_key_was_removed_is_empty)
{
    scalebloom *filter = add_range(removable(1, 0.01), 0, 1000000);
    remove_range(filter, 0, 1000000);
    ck_assert(scalebloom_rate(filter) == 0 && hits_in_range(filter, 0, 1000000) == 0);
    assert_table_sound(add_range(filter, 0, 1000));
    scalebloom_free(filter);
}

TEST_LOOP(an_intersection_keeps_the_lesser_number_of_copies, 4)
{
    scalebloom *few = add_range(removable(1, 1e-9), 0, 100);
    scalebloom *many = removable(_i / 2 ? 1 : 5000, 1e-9);
    for (int copy = 0; copy < 7; copy++)
        add_range(many, 0, 100);
    add_range(few, 0, 100);
    assert_ok(scalebloom_intersect(&out, _i % 2 ? few : many, _i % 2 ? many : few, &error));
    ck_assert_uint_eq(scalebloom_count(out), 200);
    remove_range(out, 0, 100);
    remove_range(out, 0, 50);
    ck_assert_uint_eq(hits_in_range(out, 0, 100), 50);
    free_all(few, many, out);
}

TEST_LOOP(a_new_window_or_time_forgets_no_key_early_and_each_in_time, 12)
{
    const uint64_t old = 80, then = 5003, windows[] = {0, 7, 33, 1000};
    const uint64_t now = (const uint64_t[]){2, 4000, UINT64_MAX / 2}[_i / 4];
    const uint64_t window = windows[_i % 4] ? windows[_i % 4] : old;
    scalebloom *filter = windowed(old, 1e-9);
    for (uint64_t age = 200; age--;)
        add_number(at_time(filter, then - age), age);
    assert_ok(scalebloom_set_window(filter, windows[_i % 4], now, &error));
    ck_assert(info_of(filter).window == window && info_of(filter).time == now);
    assert_table_sound(filter);
    size_t early = 0, late = 0;
    for (uint64_t passed = 0; passed < 1300; passed++) {
        at_time(filter, now + passed);
        for (uint64_t age = 0; age < 200; age++) {
            /* No key can have been added before the time 0. */
            uint64_t shown = age < now ? age : now, grace = old / 8 + (window + 7) / 8;
            early += age <= old && age + passed <= window && !has_number(filter, age);
            late +=
                (age > old + old / 8 || shown + passed > window + grace) && has_number(filter, age);
        }
    }
    ck_assert(early == 0 && late == 0);
    scalebloom_free(filter);
}

TEST(only_a_window_takes_a_new_one_and_a_file_keeps_it)
{
    enter_scratch();
    scalebloom *plain = table(1, 0.1), *filter = NULL;
    assert_fails(scalebloom_set_window(plain, 5, 5, &error), SCALEBLOOM_ENOTSUP,
                 "without a window");
    assert_fails(scalebloom_set_window(NULL, 5, 5, &error), SCALEBLOOM_EINVAL, "NULL");
    assert_ok(scalebloom_open(&filter, "f", 10, 1e-6, OPTIONS(.window = 60), &error));
    assert_ok(scalebloom_sync(add_range(at_time(filter, 1700000000000), 0, 50), &error));
    assert_ok(scalebloom_set_window(filter, 90, 1700000000, &error));
    assert_ok(scalebloom_sync(add_range(filter, 50, 5), &error));
    ck_assert(scalebloom_equals(out = loaded("f", 0), filter));
    assert_holds(at_time(out, 1700000090), 0, 55);
    ck_assert_uint_eq(hits_in_range(at_time(out, 1700000103), 0, 55), 0);
    free_all(plain, filter, out);
}

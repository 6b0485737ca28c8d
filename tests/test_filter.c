/* A filter's life, and its accessors. */
#include "support.h"

TEST_LOOP(a_key_is_new_once_and_then_held, SCHEMES)
{
    scalebloom *filter = of_scheme(_i + 1, 1000, 0.01);
    ck_assert(!scalebloom_has(filter, "alice", 5));
    ck_assert_int_eq(scalebloom_add(filter, "alice", 5), 1);
    ck_assert_int_eq(scalebloom_add(filter, "alice", 5), 0);
    ck_assert(scalebloom_has(filter, "alice", 5));
    ck_assert(!scalebloom_has(filter, "alice", 4));
    ck_assert_uint_eq(scalebloom_count(filter), 1);
    scalebloom_free(filter);
}

TEST_LOOP(the_empty_key_is_a_key_and_null_is_not, SCHEMES)
{
    scalebloom *filter = of_scheme(_i + 1, 1000, 0.01);
    ck_assert(!scalebloom_has(filter, NULL, 0));
    ck_assert_int_eq(scalebloom_add(filter, NULL, 0), 1);
    ck_assert_int_eq(scalebloom_add(filter, "", 0), 0);
    ck_assert_int_eq(scalebloom_add(filter, NULL, 3), SCALEBLOOM_EINVAL);
    ck_assert(!scalebloom_has(filter, NULL, 3));
    scalebloom_free(filter);
}

TEST_LOOP(stages_follow_the_schedule, GROWING_SCHEMES)
{
    scalebloom *filter =
        growing(100, 0.01,
                OPTIONS(.scheme = (uint32_t)_i + 1, .growth = 1.5, .tightening = 0.5, .seed = 7));
    add_range(filter, 0, 1000);
    const uint64_t capacities[] = {100, 150, 225, 338, 507};
    ck_assert_uint_eq(scalebloom_stages(filter), LENGTH(capacities));
    uint64_t bits = 0, count = 0;
    for (size_t i = 0; i < LENGTH(capacities); i++) {
        scalebloom_stage_info stage = stage_of(filter, i);
        ck_assert_uint_eq(stage.capacity, capacities[i]);
        ck_assert_double_eq_tol(stage.target, 0.005 * pow(0.5, (double)i), 1e-15);
        ck_assert(stage.count == stage.capacity || i == 4);
        bits += stage.bits;
        count += stage.count;
    }
    ck_assert_uint_eq(scalebloom_capacity(filter), 1320);
    ck_assert_uint_eq(scalebloom_bits(filter), bits);
    ck_assert_uint_eq(scalebloom_count(filter), count);
    ck_assert_double_eq_tol(scalebloom_bits_per_key(filter), (double)bits / 1320, 1e-12);
    ck_assert_uint_eq(scalebloom_seed(filter), 7);
    ck_assert_double_eq(scalebloom_epsilon(filter), 0.01);
    ck_assert_double_eq(scalebloom_growth(filter), 1.5);
    ck_assert_double_eq(scalebloom_tightening(filter), 0.5);
    assert_holds(filter, 0, 1000);
    scalebloom_free(filter);
}

TEST(a_stage_opens_only_when_a_new_key_needs_it)
{
    scalebloom *filter = add_range(growing(64, 1e-9, NULL), 0, 64);
    add_range(filter, 0, 64);
    ck_assert_uint_eq(scalebloom_stages(filter), 1);
    ck_assert_int_eq(add_number(filter, 64), 1);
    ck_assert_uint_eq(scalebloom_stages(filter), 2);
    scalebloom_free(filter);
}

TEST(one_key_a_million_times_never_grows)
{
    scalebloom *filter = growing(1, 0.01, NULL);
    int added = 0;
    for (int i = 0; i < 1000000; i++)
        added += add_number(filter, 42);
    ck_assert_int_eq(added, 1);
    ck_assert_uint_eq(scalebloom_stages(filter), 1);
    scalebloom_free(filter);
}

TEST(info_gives_the_defaults)
{
    scalebloom *filter = growing(1000, 0.01, NULL);
    scalebloom_info info = info_of(filter);
    ck_assert_str_eq(scalebloom_scheme_name((int)info.scheme), "blocked");
    ck_assert_str_eq(info.hash_name, "xxh3-128");
    ck_assert_ptr_nonnull(scalebloom_kernel_name((int)info.kernel));
    ck_assert(info.n == 1000 && info.shards == 1 && info.hash_bits == 128);
    ck_assert(info.growing && !info.read_only && !info.format && !info.flags);
    ck_assert_double_eq(scalebloom_growth(filter), 2);
    ck_assert_double_eq(scalebloom_tightening(filter), 0.85);
    ck_assert_double_eq(scalebloom_rate(filter), 0);
    ck_assert_double_eq(scalebloom_expected_rate(filter), 0);
    scalebloom_stage_info stage = {.size = sizeof stage};
    ck_assert_int_eq(scalebloom_get_stage_info(filter, 1, &stage), SCALEBLOOM_EINVAL);
    scalebloom_free(filter);
}

TEST_LOOP(a_fixed_filter_takes_keys_past_its_n, SCHEMES)
{
    scalebloom *filter = add_range(fixed(1000, 0.01, OPTIONS(.scheme = (uint32_t)_i + 1)), 0, 3000);
    ck_assert_uint_eq(scalebloom_stages(filter), 1);
    ck_assert(!info_of(filter).growing && scalebloom_growth(filter) == 0);
    ck_assert_uint_gt(scalebloom_count(filter), 2500);
    ck_assert_double_gt(scalebloom_rate(filter), 0.1);
    assert_holds(filter, 0, 3000);
    assert_ok(scalebloom_check_growth(filter, &error));
    add_range(filter, 3000, 100000);
    ck_assert_double_gt(scalebloom_rate(filter), 0.99);
    scalebloom_free(filter);
}

TEST(create_sized_has_exactly_that_shape)
{
    scalebloom *filter = sized(1237, 5, NULL);
    scalebloom_stage_info stage = stage_of(filter, 0);
    ck_assert(stage.bits == 1237 && stage.hashes == 5 && stage.capacity == 171);
    ck_assert_uint_eq(info_of(filter).scheme, SCALEBLOOM_SCHEME_CLASSIC);
    ck_assert_double_eq(scalebloom_epsilon(filter), 0);
    add_number(filter, 1);
    ck_assert_double_eq_tol(stage_of(filter, 0).fill, 5.0 / 1237, 1e-15);
    scalebloom_free(filter);
}

TEST(create_from_sizes_for_its_keys)
{
    const scalebloom_key keys[] = {{"a", 1}, {"b", 1}, {"a", 1}, {NULL, 1}};
    scalebloom *filter = NULL;
    assert_ok(scalebloom_create_from(&filter, keys, 3, 0.01, NULL, &error));
    ck_assert(scalebloom_capacity(filter) == 3 && scalebloom_count(filter) == 2);
    ck_assert_uint_eq(scalebloom_has_many(filter, keys, 3, NULL), 3);
    scalebloom_free(filter);
    assert_ok(scalebloom_create_from(&filter, NULL, 0, 0.01, NULL, &error));
    ck_assert_uint_eq(scalebloom_capacity(filter), 1);
    scalebloom_free(filter);
    assert_fails(scalebloom_create_from(&filter, keys, 4, 0.01, NULL, &error), SCALEBLOOM_EINVAL,
                 "key 3");
    ck_assert_ptr_null(filter);
}

TEST_LOOP(a_copy_is_equal_and_separate_and_grows_alike, SCHEMES)
{
    scalebloom *filter = add_range(of_scheme(_i + 1, 500, 0.01), 0, 1000);
    scalebloom *copy = copy_of(filter);
    ck_assert(scalebloom_equals(filter, copy));
    add_range(copy, 1000, 3000);
    ck_assert(!scalebloom_equals(filter, copy));
    add_range(filter, 1000, 3000);
    ck_assert(scalebloom_equals(filter, copy));
    free_all(filter, copy);
}

TEST_LOOP(a_cleared_filter_is_a_new_one, SCHEMES)
{
    scalebloom *filter = add_range(of_scheme(_i + 1, 100, 0.01), 0, 5000);
    scalebloom *fresh = of_scheme(_i + 1, 100, 0.01);
    assert_ok(scalebloom_clear(filter));
    ck_assert(scalebloom_equals(filter, fresh));
    ck_assert(scalebloom_equals(add_range(filter, 7, 900), add_range(fresh, 7, 900)));
    free_all(filter, fresh);
}

TEST(equals_sees_each_stored_setting_and_no_handle_option)
{
    scalebloom *base = growing(10, 0.01, NULL);
    scalebloom *others[] = {
        growing(11, 0.01, NULL),
        growing(10, 0.011, NULL),
        fixed(10, 0.01, NULL),
        growing(10, 0.01, OPTIONS(.seed = 1)),
        growing(10, 0.01, OPTIONS(.growth = 3)),
        growing(10, 0.01, OPTIONS(.tightening = 0.8)),
        growing(10, 0.01, OPTIONS(.shards = 2)),
        growing(10, 0.01, OPTIONS(.scheme = SCALEBLOOM_SCHEME_CLASSIC)),
        growing(10, 0.01, OPTIONS(.hasher = &identity_hasher)),
    };
    for (size_t i = 0; i < LENGTH(others); i++) {
        ck_assert_msg(!scalebloom_equals(base, others[i]), "filter %zu", i);
        scalebloom_free(others[i]);
    }
    scalebloom *same = growing(10, 0.01,
                               OPTIONS(.max_bytes = 9999, .kernel = SCALEBLOOM_KERNEL_PORTABLE,
                                       .flags = SCALEBLOOM_CONCURRENT));
    ck_assert(scalebloom_equals(base, same) && scalebloom_equals(same, same));
    ck_assert(!scalebloom_equals(add_range(base, 1, 1), add_range(same, 2, 1)));
    free_all(base, same);
}

TEST(every_code_has_words_of_its_own)
{
    for (int code = 0; code >= SCALEBLOOM_EBUSY; code--)
        for (int other = 1; other > code; other--)
            ck_assert_str_ne(scalebloom_strerror(code), scalebloom_strerror(other));
    ck_assert_str_eq(scalebloom_strerror(SCALEBLOOM_EBUSY - 1), "unknown error");
    ck_assert_str_eq(scalebloom_strerror(INT32_MIN), "unknown error");
}

TEST(the_header_and_the_library_agree_on_the_version)
{
    char version[32];
    (void)snprintf(version, sizeof version, "%d.%d.%d", SCALEBLOOM_VERSION_MAJOR,
                   SCALEBLOOM_VERSION_MINOR, SCALEBLOOM_VERSION_PATCH);
    ck_assert_str_eq(scalebloom_version(), version);
}

TEST(null_is_an_error_not_a_crash)
{
    scalebloom *filter = NULL;
    scalebloom_digest digest = {0, 0};
    scalebloom_free(NULL);
    assert_fails(scalebloom_create(NULL, 1, 0.1, NULL, &error), SCALEBLOOM_EINVAL, "out is NULL");
    assert_fails(scalebloom_create_sized(NULL, 1, 1, NULL, &error), SCALEBLOOM_EINVAL, "NULL");
    assert_fails(scalebloom_copy(NULL, NULL, &error), SCALEBLOOM_EINVAL, "out is NULL");
    assert_fails(scalebloom_copy(&filter, NULL, &error), SCALEBLOOM_EINVAL, "filter is NULL");
    assert_fails(scalebloom_check_growth(NULL, &error), SCALEBLOOM_EINVAL, "NULL");
    assert_fails(scalebloom_estimate_bytes(NULL, 1, 1, 0.1, NULL, &error), SCALEBLOOM_EINVAL,
                 "NULL");
    ck_assert_int_eq(scalebloom_create(&filter, 0, 0.1, NULL, NULL), SCALEBLOOM_EINVAL);
    ck_assert_int_eq(scalebloom_clear(NULL), SCALEBLOOM_EINVAL);
    ck_assert_int_eq(scalebloom_add(NULL, "a", 1), SCALEBLOOM_EINVAL);
    ck_assert_int_eq(scalebloom_add_many(NULL, NULL, 0, NULL, NULL), SCALEBLOOM_EINVAL);
    ck_assert_int_eq(scalebloom_add_digest(NULL, digest), SCALEBLOOM_EINVAL);
    ck_assert_int_eq(scalebloom_hash(NULL, "a", 1, &digest), SCALEBLOOM_EINVAL);
    ck_assert_int_eq(scalebloom_get_info(NULL, NULL), SCALEBLOOM_EINVAL);
    ck_assert_int_eq(scalebloom_get_stage_info(NULL, 0, NULL), SCALEBLOOM_EINVAL);
}

TEST_LOOP(distinct_keys_each_count_and_their_repeats_cost_room_but_not_the_rate,
          2 * GROWING_SCHEMES)
{
    const uint32_t flags = SCALEBLOOM_DISTINCT_KEYS | (_i % 2 ? SCALEBLOOM_CONCURRENT : 0);
    const scalebloom_options *options = OPTIONS(.scheme = (uint32_t)_i / 2 + 1, .flags = flags);
    scalebloom *batched = growing(1000, 0.01, options), *singly = copy_of(batched);
    size_t told_new = 0;
    for (uint64_t round = 0; round < 3; round++) {
        add_range(batched, 10000 * round, 30000);
        for (uint64_t key = 10000 * round; key < 10000 * round + 30000; key++)
            told_new += add_number(singly, key) == 1;
    }
    ck_assert(told_new == 90000 && scalebloom_count(batched) == 90000);
    ck_assert(scalebloom_equals(batched, singly) && scalebloom_rate(batched) <= 0.01);
    assert_holds(batched, 0, 50000);
    assert_rate_holds(batched, 0.01, 300000);
    free_all(batched, singly);
}

TEST(a_batch_of_distinct_keys_stops_at_a_bad_key_and_at_the_limit)
{
    scalebloom *filter =
        growing(10, 0.01, OPTIONS(.flags = SCALEBLOOM_DISTINCT_KEYS, .max_bytes = 2000));
    static scalebloom_key keys[3000];
    static bool is_new[LENGTH(keys)];
    size_t done = 0;
    keys[77].size = 1;
    ck_assert_int_eq(scalebloom_add_many(filter, keys, LENGTH(keys), is_new, &done),
                     SCALEBLOOM_EINVAL);
    ck_assert(done == 77 && scalebloom_count(filter) == 77 && is_new[76]);
    keys[77].size = 0;
    ck_assert_int_eq(scalebloom_add_many(filter, keys, LENGTH(keys), is_new, &done),
                     SCALEBLOOM_ELIMIT);
    ck_assert(done > 0 && scalebloom_count(filter) == 77 + done);
    scalebloom_free(filter);
}

/* Union, merge, shards and overlay. */
#include "support.h"

enum {
    PROBES = 500000
};

static scalebloom *out;

static scalebloom *filled(int scheme, uint64_t first, uint64_t count)
{
    return add_range(of_scheme(scheme, 1000, 0.01), first, count);
}

static scalebloom *united(const scalebloom *a, const scalebloom *b, double max_rate)
{
    assert_ok(scalebloom_union(&out, a, b, max_rate, &error));
    return out;
}

TEST_LOOP(two_full_filters_need_the_sum_of_their_epsilons, GROWING_SCHEMES)
{
    scalebloom *a = filled(_i + 1, 0, 100000), *b = filled(_i + 1, 100000, 100000);
    scalebloom *before = copy_of(a);
    assert_fails(scalebloom_union(&out, a, b, 0, &error), SCALEBLOOM_ERATE,
                 "needs a rate of 0.014");
    assert_fails(scalebloom_merge(a, b, 0, &error), SCALEBLOOM_ERATE, "shards");
    ck_assert(!out && scalebloom_equals(a, before));

    assert_ok(scalebloom_merge(a, b, 0.02, &error));
    ck_assert_double_eq(scalebloom_epsilon(a), 0.02);
    double first = measured_rate(a, PROBES);
    ck_assert_double_le(first, 0.015);
    add_range(a, 200000, 2000000);
    ck_assert_double_le(measured_rate(a, PROBES), 0.02);
    printf("%s: %.4f united, %.4f grown\n", scalebloom_scheme_name(_i + 1), first,
           measured_rate(a, PROBES));
    assert_holds(a, 0, 2200000);
    free_all(a, b, before);
}

TEST(a_tight_stage_is_tested_in_full_behind_a_loose_one)
{
    scalebloom *tight = add_range(growing(10000, 1e-12, NULL), 0, 10000);
    scalebloom *loose = add_range(growing(1000, 0.01, NULL), 10000, 1);
    scalebloom *both = united(tight, loose, 0.02);
    ck_assert_uint_gt(stage_of(both, 0).hashes, stage_of(both, 1).hashes);
    ck_assert_uint_eq(hits_in_range(both, ABSENT, PROBES), 0);
    assert_holds(both, 0, 10001);
    free_all(tight, loose, both);
}

TEST_LOOP(two_small_filters_unite_within_epsilon, GROWING_SCHEMES)
{
    scalebloom *a = filled(_i + 1, 0, 600), *b = filled(_i + 1, 600, 600);
    scalebloom *both = united(a, b, 0);
    assert_holds(both, 0, 1200);
    assert_rate_holds(add_range(both, 1200, 50000), 0.01, PROBES);
    free_all(a, b, both);
}

TEST(stages_whose_or_measures_within_target_are_ored)
{
    scalebloom *a = filled(1, 0, 700), *b = filled(1, 100, 700);
    scalebloom *both = united(a, b, 0);
    ck_assert_uint_eq(scalebloom_stages(both), 1);
    ck_assert(scalebloom_count(both) >= 800 && scalebloom_count(both) <= 840);
    free_all(a, b, both);
}

TEST_LOOP(keys_that_two_copies_share_are_counted_once, 2 * GROWING_SCHEMES)
{
    scalebloom *a =
        (_i % 2 ? fixed : growing)(100000, 0.01, OPTIONS(.scheme = (uint32_t)_i / 2 + 1));
    uint64_t bits = scalebloom_bits(a);
    for (uint64_t keys = 0; keys < 2800; keys += 20) {
        scalebloom *b = add_range(copy_of(a), keys, 10);
        assert_ok(scalebloom_merge(add_range(a, keys + 10, 10), b, 0, &error));
        ck_assert(scalebloom_count(a) >= keys + 20 && scalebloom_count(a) <= keys + 50);
        scalebloom_free(b);
    }
    ck_assert_uint_eq(scalebloom_bits(a), bits);
    scalebloom_free(a);
}

TEST_LOOP(an_empty_filter_neither_costs_rate_nor_sets_the_growth, 4 * GROWING_SCHEMES)
{
    uint64_t keys = _i % 4 < 2 ? 999 : 200000;
    scalebloom *full = filled(_i / 4 + 1, 0, keys), *empty = of_scheme(_i / 4 + 1, 10000000, 0.01);
    scalebloom *both = _i % 2 ? united(empty, full, 0) : united(full, empty, 0);
    add_range(both, keys, keys);
    add_range(full, keys, keys);
    ck_assert_uint_le(scalebloom_bits(both), scalebloom_bits(full) * 11 / 10);
    assert_holds(both, 0, 2 * keys);
    free_all(full, empty, both);
}

TEST(another_filters_growth_and_our_shards_do_not_inflate_the_next_stage)
{
    scalebloom *pairs[][2] = {
        {filled(1, 0, 1000), add_range(growing(10, 0.01, OPTIONS(.growth = 1e7)), 1000, 10)},
        {growing(1, 0.01, OPTIONS(.shards = 1000)), filled(1, 0, 1001)},
    };
    for (size_t i = 0; i < LENGTH(pairs); i++) {
        scalebloom *both = add_range(united(pairs[i][0], pairs[i][1], 0.02), 2000, 2005);
        ck_assert_uint_le(scalebloom_bits(both), 200 * 3000);
        free_all(both, pairs[i][0], pairs[i][1]);
    }
}

/* A stage whose bits change behind the library's back shows whether a merge read them again. */
TEST(a_merge_does_not_measure_again_the_stages_that_it_leaves_alone)
{
    scalebloom *all = filled(1, 0, 1000), *second = filled(1, 1000, 1000);
    scalebloom *third = add_range(growing(500, 0.01, NULL), 2000, 500);
    assert_ok(scalebloom_merge(all, second, 0.1, &error));
    memset((void *)stage_of(all, 0).data, 0xff, (size_t)stage_of(all, 0).bits / 8);
    assert_ok(scalebloom_merge(all, third, 0.1, &error));
    ck_assert_uint_eq(scalebloom_stages(all), 3);
    free_all(all, second, third);
}

TEST(new_keys_fill_the_first_stage_with_room_and_growth_takes_the_larger_next)
{
    scalebloom *a = add_range(growing(100, 1e-9, NULL), 0, 10);
    scalebloom *b = add_range(growing(500, 1e-9, OPTIONS(.growth = 3)), 10, 20);
    assert_ok(scalebloom_merge(a, b, 0, &error));
    add_range(a, 0, 130);
    ck_assert(stage_of(a, 0).count == 100 && stage_of(a, 1).count == 30);
    add_range(a, 0, 601);
    ck_assert_uint_eq(stage_of(a, 2).capacity, 1500);
    free_all(a, b);
}

TEST(union_rate_is_the_lowest_limit_that_passes)
{
    scalebloom *pairs[][2] = {
        {filled(1, 0, 50000), filled(1, 50000, 9000)},
        {filled(1, 0, 10), filled(1, 10, 10)},
        {add_range(fixed(1000, 0.01, NULL), 0, 1000),
         add_range(fixed(1000, 0.01, NULL), 1000, 1000)},
        {add_range(sized(9000, 7, NULL), 0, 100), add_range(sized(9000, 7, NULL), 100, 100)},
    };
    for (size_t i = 0; i < LENGTH(pairs); i++) {
        scalebloom *a = pairs[i][0], *b = pairs[i][1];
        double rate = scalebloom_union_rate(a, b);
        assert_fails(scalebloom_union(&out, a, b, nextafter(rate, 0), &error), SCALEBLOOM_ERATE,
                     "rate of ");
        double in_message = strtod(strstr(error.message, "rate of ") + 8, NULL);
        ck_assert(in_message >= rate && in_message < rate * 1.02);
        free_all(united(a, b, rate), a, b);
    }
}

enum {
    SHARDS = 64
};

TEST_LOOP(uneven_shards_unite_within_epsilon_in_a_row_and_as_a_tree, 2 * GROWING_SCHEMES)
{
    scalebloom *shards[SHARDS];
    uint64_t random = 5, keys = 0;
    size_t longest = 0;
    for (size_t i = 0; i < SHARDS; i++) {
        uint64_t count = i % 9 ? next_random(&random) % (UINT64_C(1) << (i % 9 + 7)) : 0;
        shards[i] =
            add_range(growing(100, 0.01, OPTIONS(.shards = SHARDS, .scheme = (uint32_t)_i / 2 + 1)),
                      keys, count);
        keys += count;
        if (scalebloom_stages(shards[i]) > longest)
            longest = scalebloom_stages(shards[i]);
    }
    for (size_t i = 1; _i % 2 == 0 && i < SHARDS; i++)
        assert_ok(scalebloom_merge(shards[0], shards[i], 0, &error));
    for (size_t step = 1; _i % 2 == 1 && step < SHARDS; step *= 2)
        for (size_t i = 0; i < SHARDS; i += 2 * step)
            assert_ok(scalebloom_merge(shards[i], shards[i + step], 0, &error));
    ck_assert_uint_eq(scalebloom_stages(shards[0]), longest);
    ck_assert_double_eq(scalebloom_epsilon(shards[0]), 0.01);
    ck_assert_double_le(measured_rate(shards[0], PROBES), 0.01);
    assert_holds(shards[0], 0, keys);
    for (size_t i = 0; i < SHARDS; i++)
        scalebloom_free(shards[i]);
}

TEST(full_shards_unite_within_epsilon_and_go_on_with_the_same_geometry)
{
    scalebloom *all = growing(100, 0.01, OPTIONS(.shards = 8));
    scalebloom *alone = add_range(copy_of(all), 0, 200000);
    for (uint64_t i = 0; i < 8; i++) {
        scalebloom *shard = add_range(growing(100, 0.01, OPTIONS(.shards = 8)), i * 25500, 25500);
        assert_ok(scalebloom_merge(all, shard, 0, &error));
        scalebloom_free(shard);
    }
    ck_assert_uint_eq(scalebloom_stages(all), 8);
    ck_assert_double_le(measured_rate(all, PROBES), 0.01);
    add_range(all, 1000000, 1000);
    ck_assert(stage_of(all, 8).target == stage_of(alone, 8).target &&
              stage_of(all, 8).bits == stage_of(alone, 8).bits);
    free_all(all, alone);
}

TEST_LOOP(merging_what_is_already_held_changes_no_stage_or_count, SCHEMES)
{
    uint64_t keys = _i + 1 == SCALEBLOOM_SCHEME_BLOOMJ ? 400 : 7500;
    scalebloom *a = filled(_i + 1, 0, keys), *b = filled(_i + 1, keys, keys);
    for (int round = 0; round < 2; round++) {
        size_t stages = scalebloom_stages(a);
        uint64_t count = scalebloom_count(a);
        assert_ok(scalebloom_merge(a, a, 0, &error));
        if (round)
            assert_ok(scalebloom_merge(a, b, 0, &error));
        ck_assert(scalebloom_stages(a) == stages && scalebloom_count(a) == count);
        assert_ok(scalebloom_merge(a, b, 0.02, &error));
    }
    free_all(a, b);
}

/* So little of epsilon is left in these that rounding could take it all. */
TEST(long_chains_merge_again_within_the_limit_that_they_have)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        const scalebloom_options *options =
            OPTIONS(.seed = seed, .growth = 1.05, .tightening = 0.5);
        scalebloom *a = add_range(growing(10, 0.01, options), 0, 4000 + 50 * seed);
        scalebloom *b = add_range(growing(11, 0.003, options), 10000, 4000);
        assert_ok(scalebloom_merge(a, b, 0.01 + 0.003, &error));
        size_t stages = scalebloom_stages(a);
        assert_ok(scalebloom_merge(a, b, 0, &error));
        assert_ok(scalebloom_merge(a, a, 0, &error));
        ck_assert_uint_eq(scalebloom_stages(a), stages);
        free_all(a, b);
    }
}

TEST(merging_a_later_state_of_a_filter_gives_that_state)
{
    scalebloom *earlier = filled(1, 0, 2500), *later = filled(1, 0, 9000);
    assert_ok(scalebloom_merge(earlier, later, 0, &error));
    ck_assert(scalebloom_equals(earlier, later));
    free_all(earlier, later);
}

static void assert_same_bits(const scalebloom *a, const scalebloom *b)
{
    ck_assert(memcmp(stage_of(a, 0).data, stage_of(b, 0).data,
                     (size_t)(scalebloom_bits(a) + 7) / 8) == 0);
}

TEST_LOOP(fixed_filters_unite_into_the_filter_of_all_their_keys, SCHEMES)
{
    scalebloom *all = fixed(1000, 0.01, OPTIONS(.scheme = (uint32_t)_i + 1));
    scalebloom *a = add_range(copy_of(all), 0, 300), *b = add_range(copy_of(all), 300, 700);
    scalebloom *both = united(a, b, 0);
    assert_same_bits(both, add_range(all, 0, 1000));
    add_range(a, 1000, 700);
    add_range(b, 1700, 300);
    assert_fails(scalebloom_merge(a, b, 0, &error), SCALEBLOOM_ERATE, "shards");
    assert_ok(scalebloom_merge(a, b, 0.5, &error));
    ck_assert_double_eq(scalebloom_epsilon(a), 0.5);
    assert_holds(a, 0, 2000);
    free_all(a, b, both, all);
}

TEST(full_fixed_shards_unite)
{
    scalebloom *a = add_range(fixed(1000, 0.01, OPTIONS(.shards = 2)), 0, 1000);
    scalebloom *b = add_range(fixed(1000, 0.01, OPTIONS(.shards = 2)), 1000, 1000);
    assert_ok(scalebloom_merge(a, b, 0, &error));
    assert_rate_holds(a, 0.01, PROBES);
    free_all(a, b);
}

TEST(filters_with_no_epsilon_have_no_limit_unless_given_one)
{
    scalebloom *a = add_range(sized(1000, 3, NULL), 0, 500),
               *b = add_range(sized(1000, 3, NULL), 500, 500);
    assert_fails(scalebloom_merge(a, b, 0.1, &error), SCALEBLOOM_ERATE, "0.1 is allowed");
    assert_ok(scalebloom_merge(a, b, 0, &error));
    ck_assert_double_eq(scalebloom_epsilon(a), 0);
    free_all(a, b);
}

TEST(a_mismatch_is_named)
{
    scalebloom *base = growing(10, 0.01, NULL);
    const struct {
        scalebloom *filter;
        bool unites;
        const char *words;
    } cases[] = {
        {growing(10, 0.01, OPTIONS(.seed = 4)), false, "seeds differ: 0 and 4"},
        {growing(10, 0.01, OPTIONS(.scheme = 2)), false, "blocked and classic"},
        {growing(10, 0.01, OPTIONS(.hasher = &identity_hasher)), false, "\"identity\""},
        {fixed(10, 0.01, NULL), false, "is fixed"},
        {growing(11, 0.01, NULL), true, "n differs: 10 and 11"},
        {growing(10, 0.02, NULL), true, "epsilon differs"},
        {growing(10, 0.01, OPTIONS(.growth = 3)), true, "growth differs"},
        {growing(10, 0.01, OPTIONS(.tightening = 0.5)), true, "tightening differs"},
        {growing(10, 0.01, OPTIONS(.shards = 2)), true, "shards differs"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_fails(scalebloom_overlay(base, cases[i].filter, &error), SCALEBLOOM_EMISMATCH,
                     cases[i].words);
        ck_assert(isfinite(scalebloom_union_rate(base, cases[i].filter)) == cases[i].unites);
        if (!cases[i].unites)
            assert_fails(scalebloom_merge(base, cases[i].filter, 1, &error), SCALEBLOOM_EMISMATCH,
                         cases[i].words);
        scalebloom_free(cases[i].filter);
    }
    scalebloom *a = sized(100, 3, NULL), *b = sized(100, 4, NULL);
    assert_fails(scalebloom_merge(a, b, 0, &error), SCALEBLOOM_EMISMATCH, "100 with 4");
    free_all(a, b, base);
}

TEST(bad_arguments_are_refused)
{
    scalebloom *a = growing(10, 0.01, NULL);
    const double rates[] = {-0.1, NAN, INFINITY, 5};
    for (size_t i = 0; i < LENGTH(rates); i++)
        assert_fails(scalebloom_merge(a, a, rates[i], &error), SCALEBLOOM_EINVAL, "max_rate is");
    assert_fails(scalebloom_union(NULL, a, a, 0, &error), SCALEBLOOM_EINVAL, "NULL");
    assert_fails(scalebloom_union(&out, a, NULL, 0, &error), SCALEBLOOM_EINVAL, "NULL");
    assert_fails(scalebloom_merge(NULL, a, 0, &error), SCALEBLOOM_EINVAL, "NULL");
    assert_fails(scalebloom_overlay(a, NULL, &error), SCALEBLOOM_EINVAL, "NULL");
    scalebloom_free(a);
}

TEST(a_union_keeps_to_max_bytes_and_the_stage_limit)
{
    scalebloom *small = growing(10, 0.01, OPTIONS(.max_bytes = 2000));
    scalebloom *large = filled(1, 0, 5000);
    assert_fails(scalebloom_merge(small, large, 0.02, &error), SCALEBLOOM_ELIMIT,
                 "max_bytes is 2000");
    const scalebloom_options *slow = OPTIONS(.growth = 1.00001, .tightening = 0.9999);
    scalebloom *a = add_range(growing(1, 1e-6, slow), 0, 4400),
               *b = add_range(growing(1, 2e-6, slow), 5000, 4400);
    assert_fails(scalebloom_merge(a, b, 0.02, &error), SCALEBLOOM_ELIMIT, "limit of 4096");
    free_all(small, large, a, b);
}

TEST_LOOP(overlay_is_the_plain_or_with_capped_counts, GROWING_SCHEMES)
{
    scalebloom *a = filled(_i + 1, 0, 1500), *b = filled(_i + 1, 1500, 9000);
    scalebloom *result = copy_of(a);
    assert_ok(scalebloom_overlay(result, b, &error));
    ck_assert_uint_eq(scalebloom_stages(result), scalebloom_stages(b));
    for (size_t i = 0; i < scalebloom_stages(b); i++) {
        scalebloom_stage_info got = stage_of(result, i), right = stage_of(b, i);
        scalebloom_stage_info left = i < 2 ? stage_of(a, i) : right;
        size_t wrong = 0;
        for (size_t j = 0; j < (got.bits + 7) / 8; j++)
            wrong += got.data[j] != (left.data[j] | right.data[j]);
        ck_assert_uint_eq(wrong, 0);
        ck_assert_uint_eq(got.count, i < 2 ? got.capacity : right.count);
    }
    assert_ok(scalebloom_overlay(b, a, &error));
    ck_assert(scalebloom_equals(add_range(result, 20000, 9000), add_range(b, 20000, 9000)));
    scalebloom *small = filled(_i + 1, 0, 100);
    assert_ok(scalebloom_overlay(small, small, &error));
    ck_assert_uint_eq(scalebloom_count(small), 200);
    free_all(a, b, result, small);
}

TEST(overlay_refuses_stages_that_a_union_has_reordered)
{
    scalebloom *a = filled(1, 0, 1000), *b = filled(1, 1000, 1000), *plain = filled(1, 0, 2000);
    assert_ok(scalebloom_merge(a, b, 0, &error));
    assert_fails(scalebloom_overlay(a, plain, &error), SCALEBLOOM_EMISMATCH, "stage 1");
    free_all(a, b, plain);
}

TEST(a_union_does_not_vouch_for_an_overlaid_input)
{
    scalebloom *wrecked = filled(1, 0, 100000), *other = filled(1, 100000, 100000),
               *empty = filled(1, 0, 0);
    assert_ok(scalebloom_overlay(wrecked, other, &error));
    ck_assert_double_gt(scalebloom_rate(wrecked), 0.1);
    assert_fails(scalebloom_union(&out, wrecked, empty, 0.02, &error), SCALEBLOOM_ERATE, "needs");
    assert_fails(scalebloom_union(&out, empty, wrecked, 0.02, &error), SCALEBLOOM_ERATE, "needs");

    double limit = scalebloom_union_rate(empty, wrecked) * 1.1;
    assert_ok(scalebloom_merge(empty, wrecked, limit, &error));
    ck_assert_double_le(scalebloom_rate(add_range(empty, 200000, 3000000)), limit);
    free_all(wrecked, other, empty);
}

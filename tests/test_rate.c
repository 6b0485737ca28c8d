/* The false-positive rate holds, and the reported rates are true. */
#include "support.h"

#include <endian.h>

enum {
    SEEDS = 100
};

static const uint64_t first_stages[] = {1, 2, 10, 100, 1000};
static const double epsilons[] = {0.3, 0.01, 1e-4, 1e-6};
static const struct {
    double growth, tightening;
} schedules[] = {{2, 0.85}, {1.3, 0.9}, {4, 0.5}};

/* Each seed is judged by the exact rate of its bits, since probing cannot resolve 1e-6 a hundred
 * times over. The probes of all seeds together check both that figure and epsilon. */
TEST_LOOP(nearly_every_seed_is_within_epsilon,
          LENGTH(first_stages) * LENGTH(epsilons) * LENGTH(schedules))
{
    enum {
        PROBES = 10000
    };
    uint64_t n = first_stages[_i % 5];
    double epsilon = epsilons[_i / 5 % 4];
    int over = 0;
    uint64_t hits = 0;
    double mean_rate = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        scalebloom *filter = growing(n, epsilon,
                                     OPTIONS(.seed = seed, .growth = schedules[_i / 20].growth,
                                             .tightening = schedules[_i / 20].tightening));
        /* The rate peaks when the last stage is full. */
        uint64_t keys = 5000;
        add_range(filter, 0, keys);
        for (uint64_t room = 0; (room = scalebloom_capacity(filter) - scalebloom_count(filter));
             keys += room)
            add_range(filter, keys, room);
        assert_holds(filter, 0, keys);
        over += scalebloom_rate(filter) > epsilon;
        mean_rate += scalebloom_rate(filter) / SEEDS;
        hits += hits_in_range(filter, ABSENT, PROBES);
        scalebloom_free(filter);
    }
    ck_assert_int_le(over, 1);
    assert_hits_within(hits, (uint64_t)SEEDS * PROBES, fmin(epsilon, mean_rate));
}

TEST_LOOP(nearly_every_seed_of_a_full_fixed_filter_is_within_epsilon,
          LENGTH(first_stages) * LENGTH(epsilons))
{
    uint64_t n = first_stages[_i % 5];
    int over = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        scalebloom *filter = add_range(fixed(n, epsilons[_i / 5], OPTIONS(.seed = seed)), 0, n);
        over += scalebloom_rate(filter) > epsilons[_i / 5];
        scalebloom_free(filter);
    }
    ck_assert_int_le(over, 1);
}

TEST_LOOP(the_reported_rates_agree_with_the_measured_one, 6)
{
    enum {
        PROBES = 2000000
    };
    const double rates[] = {0.3, 0.01, 2e-4};
    scalebloom *filter = add_range(of_scheme(_i / 3 + 1, 1000, rates[_i % 3]), 0, 120000);
    double reported = scalebloom_rate(filter);
    ck_assert_double_eq_tol(measured_rate(filter, PROBES), reported, 4 * sqrt(reported / PROBES));
    ck_assert_double_eq_tol(scalebloom_expected_rate(filter), reported, reported * 0.1);
    scalebloom_free(filter);
}

TEST_LOOP(the_rate_holds_at_every_stage_boundary, 3)
{
    const double tightenings[] = {0.5, 0.8, 0.9};
    scalebloom *filter = growing(1000, 0.01, OPTIONS(.tightening = tightenings[_i]));
    for (uint64_t held = 0, stage = 1000; held < 255000; held += stage, stage *= 2) {
        add_range(filter, held, stage);
        ck_assert_double_le(sum_of_targets(filter), 0.01);
        assert_rate_holds(filter, 0.01, 300000);
    }
    scalebloom_free(filter);
}

TEST_LOOP(a_tiny_n_with_a_tiny_rate_holds, 8)
{
    enum {
        PROBES = 100000
    };
    uint64_t n = first_stages[_i / 2];
    uint64_t hits = 0;
    int over = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        scalebloom *filter = _i % 2 ? add_range(growing(n, 1e-7, OPTIONS(.seed = seed)), 0, 10000)
                                    : add_range(fixed(n, 1e-7, OPTIONS(.seed = seed)), 0, n);
        hits += hits_in_range(filter, ABSENT, PROBES);
        over += scalebloom_rate(filter) > 1e-7;
        scalebloom_free(filter);
    }
    ck_assert_int_le(over, 1);
    assert_hits_within(hits, (uint64_t)SEEDS * PROBES, 1e-7);
}

TEST(classic_has_no_double_hashing_floor)
{
    uint64_t hits = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        scalebloom *filter =
            fixed(100, 1e-6, OPTIONS(.seed = seed, .scheme = SCALEBLOOM_SCHEME_CLASSIC));
        hits += hits_in_range(add_range(filter, 0, 100), ABSENT, 50000);
        scalebloom_free(filter);
    }
    assert_hits_within(hits, UINT64_C(50000) * SEEDS, 1e-6);
}

TEST_LOOP(no_size_is_unlucky_for_counters, 2)
{
    enum {
        MOST = 218810,
        PROBES = 300000
    };
    size_t width = _i ? 8 : 4;
    unsigned char *keys = malloc((MOST + PROBES) * width);
    for (uint64_t i = 0; i < MOST + PROBES; i++)
        memcpy(keys + i * width, &(uint64_t){htole64(i)}, width);
    for (size_t n = 218780; n <= MOST; n++) {
        scalebloom *filter = fixed(n, 1e-4, NULL);
        assert_ok(scalebloom_add_array(filter, keys, width, n, NULL, NULL));
        assert_hits_within(scalebloom_has_array(filter, keys + MOST * width, width, PROBES, NULL),
                           PROBES, 1e-4);
        scalebloom_free(filter);
    }
    free(keys);
}

TEST_LOOP(blocks_are_sized_for_uneven_load, 6)
{
    uint64_t n = _i % 2 ? 100000 : 100;
    const double targets[] = {1e-2, 1e-3, 1e-4};
    scalebloom *filter = add_range(fixed(n, targets[_i / 2], NULL), 0, n);
    assert_rate_holds(filter, targets[_i / 2], 2000000);
    scalebloom_free(filter);
}

TEST(a_large_stage_takes_at_most_a_quarter_more_than_the_textbook)
{
    for (int step = 0; step <= 400; step++) {
        double target = pow(10, -2 - step / 40.0);
        for (uint64_t n = 100000; n <= 10000000; n *= 10) {
            scalebloom *filter = fixed(n, target, NULL);
            ck_assert_double_le(scalebloom_bits_per_key(filter),
                                1.25 * -log(target) / (M_LN2 * M_LN2));
            scalebloom_free(filter);
        }
    }
}

TEST(classic_has_the_textbooks_shapes)
{
    scalebloom *filter = fixed(1000, 0.01, OPTIONS(.scheme = SCALEBLOOM_SCHEME_CLASSIC));
    ck_assert(stage_of(filter, 0).bits == 9586 && stage_of(filter, 0).hashes == 7);
    scalebloom_free(filter);
    filter = growing(
        4, 0.1, OPTIONS(.scheme = SCALEBLOOM_SCHEME_CLASSIC, .flags = SCALEBLOOM_FIRST_STAGE_RATE));
    ck_assert(stage_of(filter, 0).bits == 20 && stage_of(filter, 0).hashes == 3);
    scalebloom_free(filter);
}

TEST_LOOP(a_stage_with_a_target_near_one_still_fills_and_the_next_opens, 3)
{
    const double epsilon = (double[]){0.86, 0.9, 0.95}[_i];
    scalebloom *filter = add_range(growing(20000, epsilon, OPTIONS(.tightening = 0.01)), 0, 500000);
    ck_assert_uint_gt(scalebloom_stages(filter), 1);
    assert_rate_holds(filter, epsilon, 100000);
    scalebloom_free(filter);
}

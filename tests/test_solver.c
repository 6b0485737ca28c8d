/* The blocked scheme's solver and its arithmetic, which no public call shows alone. */
#include "base/reproducible.h"
#include "chain/scheme/blocked.h"
#include "chain/scheme/bloom.h"
#include "support.h"

static const struct {
    double target;
    uint32_t lines;
    double bits_a_key;
} known[] = {
    {1.5e-3, 1, 14.6}, {1.5e-3, 2, 15.0}, {1e-4, 1, 23.6},  {1e-4, 2, 20.2},
    {1e-4, 3, 21.5},   {1e-6, 1, 51.9},   {1e-6, 2, 31.4},  {1e-6, 3, 30.3},
    {1e-12, 2, 103.7}, {1e-12, 3, 70.8},  {1e-12, 5, 60.7},
};

TEST_LOOP(the_solver_reproduces_the_reference_table, LENGTH(known))
{
    double load = sbf_blocked_load(known[_i].target, known[_i].lines);
    ck_assert_double_eq_tol(512 * known[_i].lines / load, known[_i].bits_a_key, 0.05);
}

/* The definition, by libm and with no shortcut. */
static double reference_rate(double load, uint32_t lines)
{
    double sum = 0;
    for (int i = 1; i < 1000; i++)
        sum += exp(i * log(load) - load - lgamma(i + 1)) * pow(1 - pow(63.0 / 64, i), 8);
    return pow(sum, lines);
}

TEST(the_solved_load_gives_the_target_or_a_shade_less)
{
    for (uint32_t lines = 1; lines <= 12; lines++) {
        for (int step = 1; step <= 90; step++) {
            double target = pow(10, -step * 0.1 * lines);
            double ratio = reference_rate(sbf_blocked_load(target, lines), lines) / target;
            ck_assert_msg(ratio > 0.999 && ratio < 1.00001, "%g, %u lines: %.9f", target, lines,
                          ratio);
        }
    }
}

TEST(a_stage_has_its_margin_and_the_fewest_lines_that_are_cheap_enough)
{
    double mean = 1e6 * (1 + 1e-4 / 2) / sbf_blocked_load(1e-4, 1);
    struct sbf_shape shape = sbf_bloom_blocked.shape(1e6, 1e-4);
    ck_assert(shape.hashes == 8 && shape.bits == 512 * ceil(mean + sqrt(mean)));
    ck_assert(sbf_bloom_blocked.shape(1e6, 1e-6).hashes == 16);
    ck_assert(sbf_bloom_blocked.shape(1e6, 1e-12).hashes == 24);
}

TEST(a_stage_too_small_to_be_cheap_has_the_fewest_bits)
{
    for (int keys = 1; keys <= 100; keys++) {
        double fewest = INFINITY;
        for (uint32_t lines = 2; lines <= 12; lines++) {
            double mean = lines * (double)keys * (1 + 1e-12 / 2) / sbf_blocked_load(1e-12, lines);
            fewest = fmin(fewest, 512 * ceil(mean + sqrt(mean)));
        }
        ck_assert_double_eq(sbf_bloom_blocked.shape(keys, 1e-12).bits, fewest);
    }
}

TEST(log_and_exp_agree_with_libm)
{
    for (int step = -3000; step <= 3000; step++) {
        double x = step * 0.2 + 0.013;
        ck_assert_double_eq_tol(sbf_exp(x) / exp(x), 1, 1e-12);
        ck_assert_double_eq_tol(sbf_log(exp(x)) / log(exp(x)), 1, 1e-15);
    }
}

/* The bracketing here is that of distillate and bloom.j, whose sizes depend on the last bit. */
#include "chain/scheme/textbook.h"

#include "base/reproducible.h"

#include <math.h>

double sbf_textbook_bits(double keys, double log_target)
{
    return (-keys * log_target) / (SBF_LN2 * SBF_LN2);
}

struct sbf_shape sbf_textbook_shape(double keys, double log_target)
{
    double bits = fmax(1, ceil(sbf_textbook_bits(keys, log_target)));
    return (struct sbf_shape){bits, fmax(1, round((bits / keys) * SBF_LN2))};
}

struct sbf_shape sbf_textbook_foreign_shape(double keys, double target)
{
    return sbf_textbook_shape(keys, log(target));
}

double sbf_textbook_rate(const struct sbf_stage *stage, struct sbf_census census)
{
    return sbf_power(census.fill, stage->hashes);
}

double sbf_textbook_expected_rate(const struct sbf_stage *stage)
{
    double settings_a_bit = stage->hashes * (double)stage->count / (double)stage->bits;
    return sbf_power(-expm1(-settings_a_bit), stage->hashes);
}

uint64_t sbf_textbook_capacity(uint64_t bits, uint32_t hashes)
{
    return (uint64_t)fmax(1, round(((double)bits * SBF_LN2) / hashes));
}

uint64_t sbf_textbook_count(const struct sbf_stage *stage)
{
    double fill = sbf_fill_of(stage, stage);
    /* A full stage is taken to have half a bit clear, which keeps the estimate finite. */
    double clear = fmax(1 - fill, 0.5 / (double)stage->bits);
    double keys = round(-sbf_log(clear) * (double)stage->bits / stage->hashes);
    return fill == 0 ? 0 : (uint64_t)fmax(1, keys);
}

double sbf_textbook_most_keys(const struct sbf_stage *stage, double fill)
{
    /* Deviations. Blocked stages scatter 6% more widely than the formula says. */
    const double margin = 5;
    if (fill >= 1)
        return INFINITY;
    double bits = (double)stage->bits;
    double settings_a_bit = -sbf_log(1 - fill);
    double variance = bits * fmax(1 / (1 - fill) - 1 - settings_a_bit, 0);
    /* The last key covers a stage so sparse that a few shared bits are far from the mean. */
    return ceil((bits * settings_a_bit + margin * sqrt(variance)) / stage->hashes) + 1;
}

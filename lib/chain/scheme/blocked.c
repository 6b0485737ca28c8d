/* Split blocks: a key sets one bit in each lane of one or more lines. doc/architecture.md derives
 * the sizing. */
#include "chain/scheme/blocked.h"

#include "base/reproducible.h"
#include "chain/kernel/kernel.h"
#include "chain/scheme/bloom.h"
#include "chain/scheme/textbook.h"

#include <math.h>

enum {
    LINE_BITS = SBF_LANES * SBF_LANE_BITS
};

/* Here 99.7% of probes pass a line. Poisson weights would overflow not far above it. */
static const double max_load = 512;
/* A line that must pass fewer probes than this is so empty that one more line always costs less. */
static const double min_line_rate = 1e-9;
/* Above this so many keys go uncounted that a stage would fill up before its count did. */
static const double max_target = 0.8;
/* Speed is worth this many times the textbook's bits. */
static const double allowed_overhead = 1.25;

struct line_rate {
    double value;
    double slope; /* by load */
};

/* The chance that a probe passes a line, when visits to lines are Poisson with mean `load`. */
static struct line_rate line_rate(double load, int lane_bits)
{
    double weight = 1, clear = 1;
    double weights = 1, sum = 0, moment = 0;
    for (int visits = 1; visits <= load || weight > sum * 1e-8; visits++) {
        weight *= load / visits;
        clear *= 1 - 1.0 / lane_bits;
        double two_lanes = (1 - clear) * (1 - clear);
        double four_lanes = two_lanes * two_lanes;
        double term = weight * (four_lanes * four_lanes);
        weights += weight;
        sum += term;
        moment += term * visits;
    }
    return (struct line_rate){sum / weights, (moment / load - sum) / weights};
}

static double eighth_root(double x)
{
    return sqrt(sqrt(sqrt(x)));
}

/* Newton's method on the rate's eighth root, which is nearly a lane's fill and so nearly straight.
 * It is concave too, so the answer errs low, on the safe side. */
double sbf_blocked_load(double target, uint32_t lines)
{
    double wanted = sbf_exp(sbf_log(target) / lines / SBF_LANES);
    /* The load if all lines had the same, less about what their spread costs. */
    double load = -SBF_LANE_BITS * sbf_log(fmax(1 - wanted, 1e-4)) - 3;
    for (;;) {
        load = fmin(fmax(load, 1), max_load);
        struct line_rate rate = line_rate(load, SBF_LANE_BITS);
        double root = eighth_root(rate.value);
        double step = (wanted - root) * SBF_LANES * rate.value / (root * rate.slope);
        if (load + step >= max_load)
            return max_load;
        if (fabs(step) < load * 1e-3 || (load == 1 && step < 0))
            return load + step;
        load += step;
    }
}

static struct sbf_shape shape(double keys, double target)
{
    target = fmin(target, max_target);
    double log_target = sbf_log(target);
    double allowed = allowed_overhead * sbf_textbook_bits(keys, log_target);
    struct sbf_shape best = {INFINITY, 0};
    double last_mean = INFINITY;
    for (uint32_t lines = (uint32_t)ceil(log_target / sbf_log(min_line_rate));; lines++) {
        /* target / 2 pays for keys that test present and go uncounted. */
        double mean = lines * keys * (1 + target / 2) / sbf_blocked_load(target, lines);
        if (mean >= last_mean)
            return best;
        /* Small stages scatter widely around the mean rate; the root is their margin. */
        double bits = ceil(mean + sqrt(mean)) * LINE_BITS;
        if (bits < best.bits)
            best = (struct sbf_shape){bits, lines * SBF_LANES};
        if (bits <= allowed)
            return best;
        last_mean = mean;
    }
}

/* Exact, where the textbook's fill^hashes would understate it: the fuller lines count for more. */
static double rate(const struct sbf_stage *stage, struct sbf_census census)
{
    double mean = census.passing_masks / sbf_power(SBF_LANE_BITS, SBF_LANES) /
                  ((double)stage->bits / LINE_BITS);
    return sbf_power(mean, stage->hashes / SBF_LANES);
}

double sbf_blocked_line_rate(double load, int lane_bits)
{
    return load == 0 ? 0 : load > max_load ? 1 : line_rate(load, lane_bits).value;
}

static double expected_rate(const struct sbf_stage *stage)
{
    uint32_t lines = stage->hashes / SBF_LANES;
    double load = lines * (double)stage->count / ((double)stage->bits / LINE_BITS);
    return sbf_power(sbf_blocked_line_rate(load, SBF_LANE_BITS), lines);
}

const struct sbf_bloom sbf_bloom_blocked = {
    .scheme = {SCALEBLOOM_SCHEME_BLOCKED, "blocked", &sbf_kind_chain, &sbf_hash_xxh3, .version = 1,
               .grows = true},
    .schedule = &sbf_own_schedule,
    .probes = sbf_kernel_probes,
    .max_bits = SBF_MAX_STAGE,
    .max_stored_bits = SBF_MAX_STAGE,
    .bits_multiple = LINE_BITS,
    .hashes_multiple = SBF_LANES,
    .shape = shape,
    .rate = rate,
    .expected_rate = expected_rate,
};

/* How a growing chain shares epsilon out among its stages, and how large it makes them. */
#ifndef SBF_CHAIN_BUDGET_H
#define SBF_CHAIN_BUDGET_H

#include "chain/stage.h"
#include "core/settings.h"

/* What a growing chain has in hand. Both are 0 in a fixed one. */
struct sbf_budget {
    double left; /* of epsilon */
    double next; /* the next stage's capacity, unrounded */
};

struct sbf_budget sbf_budget_start(const struct sbf_settings *settings);
double sbf_budget_next_target(const struct sbf_settings *settings, struct sbf_budget budget);
void sbf_budget_spend(const struct sbf_settings *settings, struct sbf_budget *budget,
                      double target);

/* The `next` of a union that would otherwise be `wanted`, and whose stages have room for `keys`. */
double sbf_budget_next_in_proportion(const struct sbf_settings *settings, double wanted,
                                     double keys);

/* The `left` of a union whose stages leave `left` of `limit` by their targets, and measure `rate`.
 */
double sbf_budget_left_as_measured(double left, double limit, double rate);

/* What a stage is sized for. */
struct sbf_step {
    double capacity; /* unrounded */
    double rate;
};

/* The rules by which a chain grows: ours, or those of a program that we exchange files with. */
struct sbf_schedule {
    struct sbf_step (*step)(const struct sbf_settings *settings, struct sbf_budget budget,
                            size_t index);
    bool fills_only_last;  /* earlier stages take no keys, even if they have room */
    bool charges_measured; /* a union is charged what its stages measure past their targets */
};

extern const struct sbf_schedule sbf_own_schedule;

/* The scheme's schedule if the stages and the budget still follow it, and otherwise, as after some
 * unions, our own. */
const struct sbf_schedule *sbf_schedule_of(const struct sbf_settings *settings,
                                           struct sbf_budget budget, struct sbf_stages stages);

#endif

/* Deciding what the next stage will be, without allocating it. */
#ifndef SBF_PLAN_H
#define SBF_PLAN_H

#include "core/hash.h"

/* What a growing filter has in hand. Both are 0 in a fixed one. */
struct sbf_budget {
    double left; /* of epsilon */
    double next; /* the next stage's capacity, unrounded */
};

struct sbf_budget sbf_budget_start(const struct sbf_settings *settings);
double sbf_budget_next_target(const struct sbf_settings *settings, struct sbf_budget budget);
void sbf_budget_spend(const struct sbf_settings *settings, struct sbf_budget *budget,
                      double target);

/* Whether the scheme has its own schedule and these stages and this budget still follow it, as
 * they may not after a union. */
bool sbf_plan_on_schedule(const struct sbf_settings *settings, struct sbf_budget budget,
                          const struct sbf_stage *stages, size_t count);

/* Sizes stage `index`, leaving its data NULL, or fails with ELIMIT. */
int sbf_plan_stage(struct sbf_stage *stage, const struct sbf_settings *settings,
                   const struct sbf_hash *hash, struct sbf_budget budget, size_t index,
                   bool on_schedule, scalebloom_error *error);

/* Fails with EINVAL unless the scheme can have a stage of this shape. */
int sbf_plan_check_shape(const struct sbf_scheme *scheme, uint64_t bits, uint64_t max_bits,
                         uint32_t hashes, scalebloom_error *error);

/* The one stage of a filter that was given a shape and no epsilon. */
struct sbf_stage sbf_plan_shaped_stage(uint64_t bits, uint32_t hashes, uint64_t capacity);

#endif

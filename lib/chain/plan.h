/* Checking a chain's settings, and deciding what a stage will be without allocating it. */
#ifndef SBF_CHAIN_PLAN_H
#define SBF_CHAIN_PLAN_H

#include "chain/budget.h"
#include "chain/scheme/bloom.h"
#include "core/hash.h"

/* Fails with EINVAL unless the scheme can grow as the settings say. */
int sbf_plan_check_growth(const struct sbf_settings *settings, scalebloom_error *error);

/* Sizes stage `index`, leaving its data NULL, or fails with ELIMIT. */
int sbf_plan_stage(struct sbf_stage *stage, const struct sbf_settings *settings,
                   const struct sbf_hash *hash, const struct sbf_schedule *schedule,
                   struct sbf_budget budget, size_t index, scalebloom_error *error);

/* Fails with EINVAL unless the scheme can have a stage of this shape. */
int sbf_plan_check_shape(const struct sbf_bloom *bloom, uint64_t bits, uint64_t max_bits,
                         uint32_t hashes, scalebloom_error *error);

/* The one stage of a filter that was given a shape and no epsilon. */
struct sbf_stage sbf_plan_shaped_stage(uint64_t bits, uint32_t hashes, uint64_t capacity);

#endif

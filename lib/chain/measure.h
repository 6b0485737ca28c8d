/* A chain's rate and its other figures. */
#ifndef SBF_CHAIN_MEASURE_H
#define SBF_CHAIN_MEASURE_H

#include "chain/chain.h"

/* The rate of a stage of this geometry with that census and `count` keys. It is that of the bits,
 * and that of meeting the digest of one of the keys. */
double sbf_census_rate(const scalebloom *filter, const struct sbf_stage *stage,
                       struct sbf_census census, uint64_t count);

/* A stage's own rate, for a caller that holds the lock or needs none. */
double sbf_stage_rate(const scalebloom *filter, const struct sbf_stage *stage);

/* Keeps each stage's rate, so that a later merge need not read the stages that it leaves alone. The
 * caller has the filter to itself. */
void sbf_chain_remember_rates(scalebloom *filter);

/* As in struct sbf_kind. */
double sbf_chain_rate(const scalebloom *filter);
double sbf_chain_expected_rate(const scalebloom *filter);
struct sbf_totals sbf_chain_totals(const scalebloom *filter);
void sbf_chain_describe_stage(const scalebloom *filter, size_t index, scalebloom_stage_info *info);

#endif

/* Adding stages to a filter, within its limits. The caller holds the lock, or has the filter to
 * itself. A call that fails changes nothing. */
#ifndef SBF_CHAIN_H
#define SBF_CHAIN_H

#include "core/filter.h"

/* The memory that counts against max_bytes. */
uint64_t sbf_chain_bytes(const scalebloom *filter);

/* Fails with ELIMIT unless that many more stages, with that much data between them, would fit. */
int sbf_chain_check_room(const scalebloom *filter, size_t stage_count, uint64_t bytes,
                         scalebloom_error *error);

/* Appends copies of the models that `wanted` marks, or of all if it is NULL. A model with no data
 * gives an empty stage. */
int sbf_chain_append(scalebloom *filter, struct sbf_stages models, const bool *wanted,
                     scalebloom_error *error);

/* Appends a stage with the data that it has, which on success is the filter's. */
int sbf_chain_adopt(scalebloom *filter, const struct sbf_stage *stage, scalebloom_error *error);

/* Frees the first stage of several. The caller has the filter to itself. */
void sbf_chain_drop_first(scalebloom *filter);

/* Plans the next stage, and checks that it would fit. */
int sbf_chain_plan(const scalebloom *filter, struct sbf_stage *stage, scalebloom_error *error);
int sbf_chain_grow(scalebloom *filter, scalebloom_error *error);

bool sbf_chain_on_schedule(const scalebloom *filter);

/* Finds the open stage anew, after stages or counts have changed other than by adding keys. */
void sbf_chain_reopen(scalebloom *filter);

int sbf_chain_copy(scalebloom **out, const scalebloom *filter, scalebloom_error *error);

/* Frees every stage but the first, and empties that. */
void sbf_chain_clear(scalebloom *filter);

/* The chance that one of two independent tests passes. */
static inline double sbf_either_rate(double a, double b)
{
    return a + b * (1 - a);
}

/* A stage's whole rate: that of its bits, and that of meeting the digest of one of its keys. */
static inline double sbf_stage_rate(const scalebloom *filter, double of_bits, uint64_t count)
{
    return sbf_either_rate(of_bits, sbf_hash_floor(&filter->hash, (double)count));
}

#endif

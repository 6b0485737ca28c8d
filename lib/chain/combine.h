/* The operations of struct sbf_kind that take several chains. */
#ifndef SBF_CHAIN_COMBINE_H
#define SBF_CHAIN_COMBINE_H

#include "chain/chain.h"

double sbf_chain_union_rate(const scalebloom *a, const scalebloom *b);
int sbf_chain_unite(scalebloom **out, const scalebloom *const *filters, size_t count, double limit,
                    scalebloom_error *error);
int sbf_chain_merge(scalebloom *filter, const scalebloom *from, double limit,
                    scalebloom_error *error);
int sbf_chain_intersect(scalebloom **out, const scalebloom *a, const scalebloom *b,
                        scalebloom_error *error);
int sbf_chain_overlay(scalebloom *filter, const scalebloom *from, scalebloom_error *error);

/* If the filter is of a scheme that doubles, and the other a power of two times as large, makes a
 * filter of the other's shape that answers as this one does. Otherwise `*out` is NULL. */
int sbf_chain_spread(scalebloom **out, const scalebloom *filter, const scalebloom *other,
                     const struct sbf_handle_options *options, scalebloom_error *error);

#endif

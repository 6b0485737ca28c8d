/* The textbook's formulas, for the schemes that scatter a key's bits over the whole stage. */
#ifndef SBF_TEXTBOOK_H
#define SBF_TEXTBOOK_H

#include "chain/scheme/bloom.h"

double sbf_textbook_bits(double keys, double log_target);
struct sbf_shape sbf_textbook_shape(double keys, double log_target);

/* The shape by the C library's log, which is what other programs' sizes agree with. */
struct sbf_shape sbf_textbook_foreign_shape(double keys, double target);

double sbf_textbook_rate(const struct sbf_stage *stage, struct sbf_census census);
double sbf_textbook_expected_rate(const struct sbf_stage *stage);

/* The keys for which this shape is the best one. */
uint64_t sbf_textbook_capacity(uint64_t bits, uint32_t hashes);

/* How many keys would set as many bits as the stage has. */
uint64_t sbf_textbook_count(const struct sbf_stage *stage);

/* The most keys that could plausibly have set only this share of the stage's bits. */
double sbf_textbook_most_keys(const struct sbf_stage *stage, double fill);

#define SBF_TEXTBOOK_SCHEME                                              \
    .bits_multiple = 1, .hashes_multiple = 1, .rate = sbf_textbook_rate, \
    .expected_rate = sbf_textbook_expected_rate

#endif

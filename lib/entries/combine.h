/* Unions and intersections of filters that have entries. A survey of the stream settles the rate
 * and the size, and the first filter's kind builds the result. A large table is built during the
 * survey, at a size that a sample gives, and again only if that size proves wrong. */
#ifndef SBF_ENTRIES_COMBINE_H
#define SBF_ENTRIES_COMBINE_H

#include "entries/stream.h"

/* The lowest limit that leaves the result room to grow. */
double sbf_survey_needed(const struct sbf_survey *survey, const scalebloom *const *filters,
                         size_t count);

/* Sets the result's allowance, or fails with ERATE. */
int sbf_survey_allow(struct sbf_survey *survey, const scalebloom *const *filters, size_t count,
                     double limit, scalebloom_error *error);

/* Makes a filter like the stream's first of what the stream gives, with the first one's keys and
 * allowance, and the clock given. */
int sbf_entries_rebuild(scalebloom **out, struct sbf_stream *stream, struct sbf_clock clock);

/* As in struct sbf_kind. */
double sbf_entries_union_rate(const scalebloom *a, const scalebloom *b);
int sbf_entries_unite(scalebloom **out, const scalebloom *const *filters, size_t count,
                      double limit, scalebloom_error *error);
int sbf_entries_intersect(scalebloom **out, const scalebloom *a, const scalebloom *b,
                          scalebloom_error *error);

#endif

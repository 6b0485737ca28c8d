/* Whether two filters can be combined. Each check fails with EMISMATCH and names what differs. */
#ifndef SBF_MATCH_H
#define SBF_MATCH_H

#include "core/filter.h"

/* The same scheme, hash and seed, and both growing or both fixed with one shape. */
int sbf_match_for_union(const scalebloom *a, const scalebloom *b, scalebloom_error *error);

/* That, and for growing filters the same settings, and like stages as far as both go. */
int sbf_match_for_overlay(const scalebloom *a, const scalebloom *b, scalebloom_error *error);

#endif

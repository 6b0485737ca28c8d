/* Taking turns at a concurrent filter. */
#ifndef SBF_LOCK_H
#define SBF_LOCK_H

#include "core/filter.h"

/* These do nothing to a filter that has no lock. A pair may be one filter twice. */
void sbf_lock(const scalebloom *filter);
void sbf_unlock(const scalebloom *filter);
void sbf_lock_pair(const scalebloom *a, const scalebloom *b);
void sbf_unlock_pair(const scalebloom *a, const scalebloom *b);

#endif

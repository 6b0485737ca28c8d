/* Adds and removes, which go to the kind and, in a filter that lives in a file, to its journal. */
#ifndef SBF_API_CHANGE_H
#define SBF_API_CHANGE_H

#include "format/journal.h"

/* Fails unless the filter is there and can take such a change. */
int sbf_check_change(const scalebloom *filter, enum sbf_change change);

/* As sbf_apply_change. */
int sbf_change_run(scalebloom *filter, enum sbf_change change, struct sbf_run *run, bool *changed);

/* Checks the filter too, and returns as scalebloom_add or scalebloom_remove does. */
int sbf_change_one(scalebloom *filter, enum sbf_change change, scalebloom_digest digest);

#endif

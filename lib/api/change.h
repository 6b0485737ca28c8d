/* The one way by which keys and time reach a kind, other than the usual single add. */
#ifndef SBF_API_CHANGE_H
#define SBF_API_CHANGE_H

#include "core/kind.h"

enum sbf_change {
    SBF_ADD,
    SBF_REMOVE
};

/* Fails unless the filter is there and can take such a change. */
int sbf_check_change(const scalebloom *filter, enum sbf_change change);

/* As the kind's add_run or remove_run. */
int sbf_change_run(scalebloom *filter, enum sbf_change change, struct sbf_run *run, bool *changed);

/* Checks the filter too, and returns as scalebloom_add or scalebloom_remove does. */
int sbf_change_one(scalebloom *filter, enum sbf_change change, scalebloom_digest digest);

#endif

/* A run with each part's keys side by side, still in their order. Beside other threads a batch is
 * sorted so, and then takes each part's lock once. */
#ifndef SBF_TABLE_SORTED_RUN_H
#define SBF_TABLE_SORTED_RUN_H

#include "table/kernel/kernel.h"

struct sbf_sorted_run {
    struct sbf_run run;
    uint16_t origins[SBF_RUN];
    bool answers[SBF_RUN];
};

void sbf_sort_by_part(struct sbf_sorted_run *sorted, const struct sbf_table *table,
                      const struct sbf_run *run);
void sbf_unsort_answers(bool *answers, const struct sbf_sorted_run *sorted);

/* The keys from `first` on, as far as they belong to a part that cannot be cut meanwhile. */
struct sbf_span sbf_span_in(const struct sbf_part *part, struct sbf_run *run, size_t first);

#endif

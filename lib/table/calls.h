/* The table's calls on keys and on its time. */
#ifndef SBF_TABLE_CALLS_H
#define SBF_TABLE_CALLS_H

#include "table/table.h"

/* Makes a new handle into a table with no parts yet. */
int sbf_table_start(struct sbf_table *table, struct sbf_clock clock, scalebloom_error *error);

/* As in the handle and in struct sbf_kind. */
int sbf_table_add_beside_others(scalebloom *filter, scalebloom_digest digest);
int sbf_table_remove_alone(scalebloom *filter, scalebloom_digest digest);
int sbf_table_add_run(scalebloom *filter, struct sbf_run *run, bool *is_new);
void sbf_table_remove_run(scalebloom *filter, struct sbf_run *run, bool *removed);
size_t sbf_table_has_run(const scalebloom *filter, struct sbf_run *run, bool *found,
                         bool expect_hits);
void sbf_table_follow(scalebloom *filter, struct sbf_clock clock);
bool sbf_table_set_time(scalebloom *filter, uint64_t now);
int sbf_table_set_window(scalebloom *filter, uint64_t window, uint64_t now,
                         scalebloom_error *error);

#endif

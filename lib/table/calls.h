/* The table's calls on keys and on its time: which kernel does them, and under what lock. */
#ifndef SBF_TABLE_CALLS_H
#define SBF_TABLE_CALLS_H

#include "table/table.h"

/* Sets the table's kernel, and the handle's calls for one key. */
void sbf_table_choose_calls(struct sbf_table *table);

/* As in struct sbf_kind. */
int sbf_table_add_run(scalebloom *filter, struct sbf_run *run, bool *is_new);
int sbf_table_remove_run(scalebloom *filter, struct sbf_run *run, bool *removed);
size_t sbf_table_has_run(const scalebloom *filter, struct sbf_run *run, bool *found,
                         bool expect_hits);
int sbf_table_set_time(scalebloom *filter, uint64_t now);

/* Moves the clock, and rebuilds nothing. */
void sbf_table_follow(struct sbf_table *table, struct sbf_clock clock);

#endif

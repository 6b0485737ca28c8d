/* The table's calls on keys and on its time: which kernel does them, and in what order they hold
 * the parts. */
#ifndef SBF_TABLE_CALLS_H
#define SBF_TABLE_CALLS_H

#include "table/table.h"

/* Makes a new handle into a table with no parts yet. */
int sbf_table_start(struct sbf_table *table, struct sbf_clock clock, scalebloom_error *error);

/* The memory that such a table takes. */
size_t sbf_table_first_bytes(const struct sbf_hash *hash, const struct sbf_handle_options *options);

/* Moves the clock, and rebuilds nothing. */
void sbf_table_follow(struct sbf_table *table, struct sbf_clock clock);

/* As in struct sbf_kind. */
void sbf_table_release(scalebloom *filter);
int sbf_table_add_run(scalebloom *filter, struct sbf_run *run, bool *is_new);
void sbf_table_remove_run(scalebloom *filter, struct sbf_run *run, bool *removed);
size_t sbf_table_has_run(const scalebloom *filter, struct sbf_run *run, bool *found,
                         bool expect_hits);
bool sbf_table_set_time(scalebloom *filter, uint64_t now);

#endif

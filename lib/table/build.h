/* A whole table as a stream of entries, and a table from such a stream. */
#ifndef SBF_TABLE_BUILD_H
#define SBF_TABLE_BUILD_H

#include "entries/stream.h"
#include "table/table.h"

extern const struct sbf_entry_calls sbf_table_entry_calls;

/* Shares out among the parts what their entries leave of `allowance`, and grows any that have
 * passed their limit. The caller has the table to itself. */
int sbf_table_settle(struct sbf_table *table, double allowance, scalebloom_error *error);

#endif

/* A whole table as a stream of entries, and a table from such a stream. */
#ifndef SBF_TABLE_BUILD_H
#define SBF_TABLE_BUILD_H

#include "entries/stream.h"
#include "table/table.h"

extern const struct sbf_entry_calls sbf_table_entry_calls;

/* Gives each part what it has spent, and an even share of what all of them leave of `allowance`. */
void sbf_table_share_allowance(struct sbf_table *table, double allowance);

/* Ends a build or a merge, in which each part has counted its own entries. It makes the count and
 * the allowance the plan's, and grows any part that has passed its limit. The caller has the table
 * to itself. */
int sbf_table_settle(struct sbf_table *table, const struct sbf_summary *plan,
                     scalebloom_error *error);

#endif

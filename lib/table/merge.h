/* A table's unions. They are those of entries/combine.h, except that a much smaller filter goes
 * into the table where it lies. */
#ifndef SBF_TABLE_MERGE_H
#define SBF_TABLE_MERGE_H

#include "table/table.h"

/* As in struct sbf_kind. */
int sbf_table_unite(scalebloom **out, const scalebloom *const *filters, size_t count, double limit,
                    scalebloom_error *error);
int sbf_table_merge(scalebloom *filter, const scalebloom *from, double limit,
                    scalebloom_error *error);

#endif

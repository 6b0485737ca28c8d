/* The operations of struct sbf_kind that take two tables. */
#ifndef SBF_TABLE_COMBINE_H
#define SBF_TABLE_COMBINE_H

#include "table/table.h"

double sbf_table_union_rate(const scalebloom *a, const scalebloom *b);
int sbf_table_unite(scalebloom **out, const scalebloom *a, const scalebloom *b, double limit,
                    scalebloom_error *error);
int sbf_table_merge(scalebloom *filter, const scalebloom *from, double limit,
                    scalebloom_error *error);
int sbf_table_intersect(scalebloom **out, const scalebloom *a, const scalebloom *b,
                        scalebloom_error *error);

#endif

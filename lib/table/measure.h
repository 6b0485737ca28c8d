/* A table's rate and its other figures, as in struct sbf_kind. */
#ifndef SBF_TABLE_MEASURE_H
#define SBF_TABLE_MEASURE_H

#include "table/table.h"

double sbf_table_rate(const scalebloom *filter);
double sbf_table_expected_rate(const scalebloom *filter);
struct sbf_totals sbf_table_totals(const scalebloom *filter);
void sbf_table_describe_stage(const scalebloom *filter, size_t index, scalebloom_stage_info *info);

#endif

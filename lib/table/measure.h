/* A table's rate and its other figures. */
#ifndef SBF_TABLE_MEASURE_H
#define SBF_TABLE_MEASURE_H

#include "entries/stream.h"
#include "table/table.h"

/* As in struct sbf_kind and struct sbf_entry_calls. */
struct sbf_clock sbf_table_clock(const scalebloom *filter);
double sbf_table_rate(const scalebloom *filter);
double sbf_table_expected_rate(const scalebloom *filter);
struct sbf_totals sbf_table_totals(const scalebloom *filter);
struct sbf_summary sbf_table_summarise(const scalebloom *filter);
double sbf_table_spent(const scalebloom *filter);

#endif

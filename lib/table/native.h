/* The table's part of a native file:
 *
 *   the hash's name | for each part: its header, its buckets, its spill | trailer: the time
 *
 * Nothing says beforehand how many parts there are, so that they can grow and be cut in two while
 * a save goes on. They end when their ranges have covered every digest. */
#ifndef SBF_TABLE_NATIVE_H
#define SBF_TABLE_NATIVE_H

#include "table/table.h"

enum {
    SBF_PART_HEADER = 128,
    SBF_TABLE_TRAILER = 32
};

/* A part's header, but for its checksum. */
void sbf_describe_part(const struct sbf_part *part, unsigned char header[SBF_PART_HEADER]);

/* What a table starts with. */
static inline double sbf_first_allowance(const struct sbf_settings *settings)
{
    return (settings->epsilon < 1 ? settings->epsilon : 1) / settings->shards;
}

/* Version 2 has no field for `was_united`, and says it by any allowance but the first. This gives
 * one that does so, a little lower if need be, for a table whose entries cover `covered`. */
double sbf_storable_allowance(scalebloom *filter, double allowance, double covered);

/* Fails with EINVAL unless a table can have these settings. */
int sbf_table_check_settings(const struct sbf_settings *settings, scalebloom_error *error);

/* As in struct sbf_kind. */
uint64_t sbf_table_native_size(const scalebloom *filter);
int sbf_table_write(struct sbf_writer *writer, scalebloom_error *error);
int sbf_table_read(struct sbf_reader *reader);
int sbf_table_mend(scalebloom *filter, scalebloom_error *error);

#endif

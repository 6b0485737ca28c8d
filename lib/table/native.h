/* The table's part of a native file:
 *
 *   the hash's name | for each part: its record, its buckets, its spill | trailer: the time
 *
 * Nothing says beforehand how many parts there are, so that they can grow and be cut in two while
 * a save goes on. They end when their ranges have covered every digest. */
#ifndef SBF_TABLE_NATIVE_H
#define SBF_TABLE_NATIVE_H

#include "table/table.h"

enum {
    SBF_PART_RECORD = 128,
    SBF_TABLE_TRAILER = 32,
    SBF_MAX_NAME_SECTION = SCALEBLOOM_MAX_HASH_NAME + 1 + SBF_LINE
};

static inline size_t sbf_name_section_size(size_t name_length)
{
    return (size_t)sbf_round_up(name_length + SBF_CHECKSUM, SBF_LINE);
}

/* A part's record, but for its checksum. */
void sbf_describe_part(const struct sbf_part *part, unsigned char record[SBF_PART_RECORD]);

/* Fails with EINVAL unless a table can have these settings. */
int sbf_table_check_settings(const struct sbf_settings *settings, scalebloom_error *error);

/* As in struct sbf_kind. */
uint64_t sbf_table_native_size(const scalebloom *filter);
int sbf_table_write(struct sbf_writer *writer, scalebloom_error *error);
int sbf_table_read(struct sbf_reader *reader);

#endif

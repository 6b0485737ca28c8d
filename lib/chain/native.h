/* The chain's part of a native file:
 *
 *   directory: the hash's name and a row a stage | the stages' bits | trailer: their counts
 *
 * Counts come last so that a save beside adds can take them after the bits that they cover. */
#ifndef SBF_CHAIN_NATIVE_H
#define SBF_CHAIN_NATIVE_H

#include "chain/chain.h"

enum {
    SBF_STAGE_ROW = 32
};

static inline size_t sbf_directory_size(size_t name_length, size_t stage_count)
{
    return (size_t)sbf_round_up(
        sbf_round_up(name_length, 8) + stage_count * SBF_STAGE_ROW + SBF_CHECKSUM, SBF_LINE);
}

static inline size_t sbf_trailer_size(size_t stage_count)
{
    return stage_count * sizeof(uint64_t) + (size_t)2 * SBF_CHECKSUM;
}

/* As in struct sbf_kind. */
uint64_t sbf_chain_native_size(const scalebloom *filter);
int sbf_chain_write(struct sbf_writer *writer, scalebloom_error *error);
int sbf_chain_read(struct sbf_reader *reader);

#endif

/* The native format's layout, which doc/format.md specifies:
 *
 *   header | directory: the hash's name and a record a stage | the stages' bits | trailer: counts
 *
 * Counts come last so that a save beside adds can take them after the bits that they cover. */
#ifndef SBF_NATIVE_H
#define SBF_NATIVE_H

#include "format/format.h"

#include <xxhash.h>

#define SBF_NATIVE_MAGIC "\x89SBF\r\n\x1a\n"

enum {
    SBF_NATIVE_VERSION = 1,
    SBF_NATIVE_GROWING = 1, /* the only flag */
    SBF_NATIVE_HEADER = 128,
    SBF_NATIVE_RECORD = 32,
    SBF_NATIVE_CHECKSUM = 8,
    /* Small enough to be still in cache when it is summed. */
    SBF_NATIVE_CHUNK = 256 << 10,
};

static inline size_t sbf_native_directory_size(size_t name_length, size_t stage_count)
{
    return (size_t)sbf_round_up(sbf_round_up(name_length, 8) + stage_count * SBF_NATIVE_RECORD +
                                    SBF_NATIVE_CHECKSUM,
                                SBF_LINE);
}

static inline size_t sbf_native_trailer_size(size_t stage_count)
{
    return stage_count * sizeof(uint64_t) + (size_t)2 * SBF_NATIVE_CHECKSUM;
}

/* Each checksum is the seed of the next, so no piece can be moved or swapped for another file's. */
static inline uint64_t sbf_native_sum(const void *piece, size_t size, uint64_t previous)
{
    return XXH3_64bits_withSeed(piece, size, previous);
}

int sbf_native_measure(const scalebloom *filter, uint64_t *size, scalebloom_error *error);
int sbf_native_write(const scalebloom *filter, struct sbf_sink *sink, scalebloom_error *error);

/* As the format's `read`, but the stages stay where they lie in the source's memory. */
int sbf_native_view(scalebloom **out, struct sbf_source *source, const struct sbf_options *options,
                    scalebloom_error *error);

#endif

/* What readers and writers of stored filters share: making a handle from what a file says, and the
 * checksummed sections of the native format, which doc/format.md specifies. */
#ifndef SBF_CORE_STORED_H
#define SBF_CORE_STORED_H

#include "base/alloc.h"
#include "core/filter.h"
#include "io/sink.h"
#include "io/source.h"

/* What a file says of the filter in it. */
struct sbf_stored {
    struct sbf_settings settings;
    uint64_t seed;
    const char *hash_name; /* NULL for the scheme's own */
    uint32_t hash_bits;
};

/* Checks what the file says, and the caller's hasher against it, and makes a handle of them. */
int sbf_stored_new_filter(scalebloom **out, const struct sbf_stored *stored,
                          const struct sbf_options *options, scalebloom_error *error);

/* Turns EINVAL, from checking a file's settings as if they were a caller's, into ECORRUPT. */
int sbf_blame_file(int status, scalebloom_error *error);

enum {
    SBF_HEADER = 128,
    /* The header's fields that each kind uses in its own way: a 32-bit count, and 32 bytes. */
    SBF_HEADER_OWN_COUNT = 20,
    SBF_HEADER_OWN_FIELDS = 48,
    SBF_HEADER_OWN_SIZE = 32,
    SBF_CHECKSUM = 8,
    /* Bits are summed in chunks, which are small enough to be still in cache by then. */
    SBF_CHUNK = 256 << 10,
};

/* Each checksum is the seed of the next, so no piece can be moved or swapped for another file's. */
uint64_t sbf_checksum(const void *piece, size_t size, uint64_t previous);

/* Puts a section's checksum in its last bytes, and returns it. */
uint64_t sbf_close_section(unsigned char *section, size_t size, uint64_t previous);

/* A kind is given the header with the common fields filled in. It adds its own, writes the header
 * as the first section, and goes on with a section that starts with the hash's name. */
struct sbf_writer {
    const scalebloom *filter;
    struct sbf_sink *sink;
    unsigned char header[SBF_HEADER];
    uint64_t sum; /* the last section's */
};

/* Closes a section, and sends it. */
void sbf_write_section(struct sbf_writer *writer, unsigned char *section, size_t size);

/* For the kinds whose second section has nothing but the name. */
void sbf_write_header_and_name(struct sbf_writer *writer);

static inline size_t sbf_name_section_size(size_t name_length)
{
    return (size_t)sbf_round_up(name_length + SBF_CHECKSUM, SBF_LINE);
}

/* Sends bytes in chunks, and returns `sum` carried over them. */
uint64_t sbf_write_bits(struct sbf_writer *writer, const unsigned char *bits, size_t size,
                        uint64_t sum);

/* A kind is given the header, checked, and its common fields in `stored`. It leaves a filter here
 * even on failure, for the caller to free. */
struct sbf_reader {
    struct sbf_source *source;
    const struct sbf_options *options;
    scalebloom_error *error;
    bool borrow;      /* the bits stay where they lie in the source's memory */
    bool verify;      /* the bits; sections are always verified */
    bool has_journal; /* so the filter is about to be changed */
    unsigned char header[SBF_HEADER];
    struct sbf_stored stored;
    size_t name_length;
    uint64_t sum; /* the last section's */
    scalebloom *filter;
};

/* `name` says in an error which section is damaged. The second reads it first. */
int sbf_check_section(struct sbf_reader *reader, const unsigned char *section, size_t size,
                      const char *name);
int sbf_read_section(struct sbf_reader *reader, unsigned char *section, size_t size,
                     const char *name);

/* Borrows bytes that sbf_source_need has vouched for, or reads them into a block that the caller
 * comes to own. Carries `*sum` over them if they are to be verified. */
int sbf_read_bits(struct sbf_reader *reader, uint64_t size, unsigned char **bits, uint64_t *sum);

/* Makes the reader's filter, once the kind has read the hash's name and its own settings. */
int sbf_reader_new_filter(struct sbf_reader *reader, const unsigned char *hash_name);

/* The same, from a section that has nothing but the name. */
int sbf_read_name(struct sbf_reader *reader);

int sbf_fail_damaged(const struct sbf_reader *reader, const char *name);
int sbf_fail_reserved(const struct sbf_reader *reader);

#endif

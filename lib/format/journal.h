/* A journal: checksummed records of changes, which follow a native filter in its file. Its header
 * says how many of their bytes have been committed. doc/format.md specifies both. */
#ifndef SBF_FORMAT_JOURNAL_H
#define SBF_FORMAT_JOURNAL_H

#include "base/buffer.h"
#include "core/kind.h"

enum sbf_change {
    SBF_ADD = 1,
    SBF_REMOVE = 2,
    SBF_SET_TIME = 3
};

enum {
    SBF_JOURNAL_VERSION = 2,
    /* The header's bytes that change when a journal starts, and its two commit slots. */
    SBF_VERSION_AT = 8,
    SBF_JOURNAL_MARK_AT = 19,
    SBF_MARK_SIZE = SBF_JOURNAL_MARK_AT + 1 - SBF_VERSION_AT,
    SBF_JOURNAL_MARK = 0xff,
    SBF_SLOTS_AT = 88,
    SBF_SLOT = 16
};

/* Fills a commit slot, for a header that has this checksum. */
void sbf_journal_fill_slot(unsigned char slot[SBF_SLOT], uint64_t committed, uint64_t header_sum);

/* Gives the most bytes that an intact slot of the header has, and tells whether there is one. */
bool sbf_journal_read_slots(const unsigned char header[SBF_HEADER], uint64_t *committed);

/* Reads that many bytes of records, and makes their changes in the reader's filter. */
int sbf_journal_replay(struct sbf_reader *reader, uint64_t committed);

/* Records that are yet to be written. They are as in the file, but for their checksums. */
struct sbf_records {
    struct sbf_buffer buffer;
    size_t last_size; /* of the last one if it may still be added to, else 0 */
};

/* These add the digests that `wanted` marks, or all if it is NULL, and a time. They fail only for
 * lack of memory. */
int sbf_records_add_digests(struct sbf_records *records, enum sbf_change change,
                            const struct sbf_run *run, const bool *wanted,
                            const scalebloom_allocator *allocator);
int sbf_records_add_time(struct sbf_records *records, uint64_t time,
                         const scalebloom_allocator *allocator);

/* Gives each record its checksum, going on from `sum`, and returns the last. */
uint64_t sbf_records_seal(struct sbf_records *records, uint64_t sum);

#endif

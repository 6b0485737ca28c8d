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

/* Has the filter's kind add or remove a run. */
static inline int sbf_apply_change(scalebloom *filter, enum sbf_change change, struct sbf_run *run,
                                   bool *changed)
{
    if (change == SBF_ADD)
        return sbf_kind_of(filter)->add_run(filter, run, changed);
    sbf_kind_of(filter)->remove_run(filter, run, changed);
    return 0;
}

enum {
    SBF_JOURNAL_VERSION = 2,
    /* The header's bytes that change when a journal starts, and its two commits. */
    SBF_VERSION_AT = 8,
    SBF_JOURNAL_FLAG_AT = 19,
    SBF_FLAGGED_SIZE = SBF_JOURNAL_FLAG_AT + 1 - SBF_VERSION_AT,
    SBF_JOURNAL_FLAG = 0xff,
    SBF_COMMITS_AT = 88,
    SBF_COMMIT = 16
};

/* Makes a commit for this header. */
void sbf_journal_make_commit(unsigned char commit[SBF_COMMIT], uint64_t committed,
                             const unsigned char header[SBF_HEADER]);

/* Gives the most bytes that an intact commit of the header has, and tells whether there is one. */
bool sbf_journal_read_commits(const unsigned char header[SBF_HEADER], uint64_t *committed);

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
uint64_t sbf_records_close(struct sbf_records *records, uint64_t sum);

#endif

#include "format/journal.h"

#include "base/error.h"
#include "base/fields.h"

#include <inttypes.h>

/* A record is its change and its count, that many digests or one time, and a checksum. */
enum {
    RECORD_START = 8,
    DIGEST = 16,
    TIME = 8,
    MAX_RECORD = RECORD_START + SBF_RUN * DIGEST + SBF_CHECKSUM
};

static size_t record_size(uint64_t change, uint64_t count)
{
    return RECORD_START + (size_t)count * (change == SBF_SET_TIME ? TIME : DIGEST) + SBF_CHECKSUM;
}

void sbf_journal_make_commit(unsigned char commit[SBF_COMMIT], uint64_t committed,
                             const unsigned char header[SBF_HEADER])
{
    uint64_t header_sum = le64toh(sbf_word_at(header + SBF_HEADER - SBF_CHECKSUM));
    unsigned char *at = commit;
    sbf_put(&at, 8, committed);
    sbf_put(&at, SBF_CHECKSUM, committed ? sbf_checksum(commit, 8, header_sum) : 0);
}

bool sbf_journal_read_commits(const unsigned char header[SBF_HEADER], uint64_t *committed)
{
    bool found = false;
    *committed = 0;
    for (size_t i = 0; i < 2; i++) {
        const unsigned char *commit = header + SBF_COMMITS_AT + i * SBF_COMMIT;
        uint64_t claimed = le64toh(sbf_word_at(commit));
        unsigned char intact[SBF_COMMIT];
        sbf_journal_make_commit(intact, claimed, header);
        if (memcmp(commit, intact, SBF_COMMIT) == 0 && claimed >= *committed) {
            *committed = claimed;
            found = true;
        }
    }
    return found;
}

static int apply(struct sbf_reader *reader, uint64_t change, size_t count, const unsigned char *at)
{
    scalebloom *filter = reader->filter;
    const struct sbf_kind *kind = sbf_kind_of(filter);
    if (change == SBF_SET_TIME && filter->settings.window && count == 1) {
        kind->set_time(filter, sbf_take(&at, TIME));
        return 0;
    }
    if (!(change == SBF_ADD && kind->add_run) &&
        !(change == SBF_REMOVE && filter->settings.flags & SCALEBLOOM_REMOVABLE))
        return SBF_FAIL_CORRUPT(reader->error, "its journal has a change that it cannot take");
    struct sbf_run run;
    bool unwanted[SBF_RUN];
    run.count = run.hashed = count;
    for (size_t i = 0; i < count; i++) {
        run.digests[i].low = sbf_take(&at, 8);
        run.digests[i].high = sbf_take(&at, 8);
    }
    int status = sbf_apply_change(filter, (enum sbf_change)change, &run, unwanted);
    if (status && (status != SCALEBLOOM_ELIMIT || kind->check_growth(filter, reader->error) == 0))
        sbf_error_set(reader->error, status, "%s, in its journal", sbf_error_text(status));
    return status;
}

/* Replays the whole records among the bytes, and moves what is left of them to their start. */
static int replay_records(struct sbf_reader *reader, unsigned char *bytes, size_t *size)
{
    size_t used = 0;
    int status = 0;
    while (!status && *size - used >= RECORD_START) {
        const unsigned char *at = bytes + used;
        uint64_t change = sbf_take(&at, 4), count = sbf_take(&at, 4);
        if (count > SBF_RUN)
            return sbf_fail_damaged(reader, "journal");
        if (record_size(change, count) > *size - used)
            break;
        status = sbf_check_section(reader, bytes + used, record_size(change, count), "journal");
        if (!status)
            status = apply(reader, change, (size_t)count, at);
        used += record_size(change, count);
    }
    memmove(bytes, bytes + used, *size -= used);
    return status;
}

int sbf_journal_replay(struct sbf_reader *reader, uint64_t committed)
{
    scalebloom *filter = reader->filter;
    const scalebloom_allocator *allocator = &reader->options->handle.allocator;
    /* Many records are read at a time, since a transaction's may have only one key. */
    size_t capacity = sbf_at_most(committed, (size_t)2 * MAX_RECORD), size = 0;
    void *bytes = NULL;
    int status = sbf_source_need(reader->source, committed, reader->error);
    if (!status)
        status = sbf_allocate(allocator, capacity, false, &bytes, reader->error);
    /* Every reader must come to the same bits, whatever it knows of its own keys. */
    uint32_t flags = filter->options.flags;
    filter->options.flags &=
        ~(uint32_t)(SCALEBLOOM_DISTINCT_KEYS | SCALEBLOOM_NO_RENEWAL | SCALEBLOOM_NO_OVERFILL);
    for (uint64_t left = committed; !status && left;) {
        size_t more = sbf_at_most(left, capacity - size);
        status =
            sbf_source_read(reader->source, (unsigned char *)bytes + size, more, reader->error);
        left -= more;
        size += more;
        if (!status)
            status = replay_records(reader, bytes, &size);
    }
    if (!status && size)
        status = sbf_fail_damaged(reader, "journal");
    filter->options.flags = flags;
    sbf_release(allocator, bytes, capacity);
    filter->journal_bytes = committed;
    return status;
}

/* Makes room for `count` more items, in the last record if it can take them, and returns that
 * record's start. Its count and the buffer's size do not include them yet. */
static unsigned char *open_record(struct sbf_records *records, enum sbf_change change, size_t count,
                                  const scalebloom_allocator *allocator)
{
    struct sbf_buffer *buffer = &records->buffer;
    if (sbf_buffer_reserve(buffer, allocator, record_size(change, count), NULL) != 0)
        return NULL;
    unsigned char *last = buffer->bytes + buffer->size - records->last_size;
    if (records->last_size && *last == change && change != SBF_SET_TIME &&
        records->last_size + count * DIGEST <= MAX_RECORD)
        return last;
    unsigned char *at = buffer->bytes + buffer->size;
    buffer->size += records->last_size = record_size(change, 0);
    sbf_put(&at, 4, change);
    sbf_put(&at, 4, 0);
    return at - RECORD_START;
}

static void extend_record(struct sbf_records *records, unsigned char *record, size_t more)
{
    const unsigned char *old_count = record + 4;
    uint64_t count = sbf_take(&old_count, 4) + more;
    unsigned char *at = record + 4;
    sbf_put(&at, 4, count);
    records->buffer.size += record_size(*record, count) - records->last_size;
    records->last_size = record_size(*record, count);
}

int sbf_records_add_digests(struct sbf_records *records, enum sbf_change change,
                            const struct sbf_run *run, const bool *wanted,
                            const scalebloom_allocator *allocator)
{
    size_t count = wanted ? sbf_count_true(wanted, run->count) : run->count;
    if (!count)
        return 0;
    unsigned char *record = open_record(records, change, count, allocator);
    if (!record)
        return SCALEBLOOM_ENOMEM;
    unsigned char *at = record + records->last_size - SBF_CHECKSUM;
    /* One that is not wanted is overwritten by the next, which spares a branch. */
    for (size_t i = 0, taken = 0; taken < count; i++) {
        unsigned char *place = at + taken * DIGEST;
        sbf_put(&place, 8, run->digests[i].low);
        sbf_put(&place, 8, run->digests[i].high);
        taken += count == run->count || wanted[i];
    }
    extend_record(records, record, count);
    return 0;
}

int sbf_records_add_time(struct sbf_records *records, uint64_t time,
                         const scalebloom_allocator *allocator)
{
    unsigned char *record = open_record(records, SBF_SET_TIME, 1, allocator);
    if (!record)
        return SCALEBLOOM_ENOMEM;
    unsigned char *at = record + RECORD_START;
    sbf_put(&at, TIME, time);
    extend_record(records, record, 1);
    return 0;
}

uint64_t sbf_records_close(struct sbf_records *records, uint64_t sum)
{
    for (size_t offset = 0, size = 0; offset < records->buffer.size; offset += size) {
        unsigned char *record = records->buffer.bytes + offset;
        const unsigned char *count = record + 4;
        size = record_size(*record, sbf_take(&count, 4));
        sum = sbf_close_section(record, size, sum);
    }
    records->last_size = 0;
    return sum;
}

/* An append is committed by writing its end in the header, once the records are safe. The header
 * has two copies of that, and the second is written when the first is safe. So a write that is torn
 * spoils only one, and a bit that flips later cannot bring an older state back. */
#include "format/live_file.h"

#include "base/fields.h"
#include "base/limits.h"
#include "format/dispatch.h"
#include "io/file.h"
#include "io/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_RECORDS = 32 << 20,
    /* A sync keeps the records' memory for the next, up to this. */
    KEPT_RECORDS = 4 << 20
};

int sbf_live_read_ends(const struct sbf_live_file *file, struct sbf_file_ends *ends)
{
    int failure = sbf_file_read(file->descriptor, ends->header, sizeof ends->header, 0);
    return failure ? failure
                   : sbf_file_read(file->descriptor, ends->last_sum, sizeof ends->last_sum,
                                   (int64_t)(file->size - sizeof ends->last_sum));
}

/* The bytes that may still be appended before the file is better written whole. */
static uint64_t journal_room(const scalebloom *filter)
{
    uint64_t filter_size = sbf_kind_of(filter)->native_size(filter);
    uint64_t most = filter_size + filter_size / 2 + sbf_limits.journal_slack;
    uint64_t room = most > filter->file->size ? most - filter->file->size : 0;
    return room < filter_size ? room : filter_size;
}

void sbf_live_drop_records(scalebloom *filter)
{
    struct sbf_buffer *buffer = &filter->file->records.buffer;
    if (buffer->capacity > KEPT_RECORDS)
        sbf_buffer_release(buffer, &filter->options.allocator);
    buffer->size = 0;
    filter->file->records.last_size = 0;
    filter->file->records_checked = 0;
}

static void keep_within_bounds(scalebloom *filter, int status)
{
    struct sbf_live_file *file = filter->file;
    if (file->records.buffer.size > file->records_checked)
        file->records_checked = sbf_at_most(journal_room(filter), MAX_RECORDS);
    if (status || filter->improvised || file->records.buffer.size > file->records_checked) {
        filter->file->outruns_journal = true;
        sbf_live_drop_records(filter);
    }
}

void sbf_live_record_run(scalebloom *filter, enum sbf_change change, const struct sbf_run *run,
                         const bool *changed, int status)
{
    /* An add that failed may have made room first, which no replay would do. */
    filter->file->outruns_journal |= status != 0;
    if (change == SBF_ADD && (filter->settings.flags & SCALEBLOOM_REMOVABLE || sbf_renews(filter)))
        changed = NULL;
    if (!filter->file->outruns_journal)
        keep_within_bounds(filter, sbf_records_add_digests(&filter->file->records, change, run,
                                                           changed, &filter->options.allocator));
}

void sbf_live_set_time(scalebloom *filter, uint64_t now)
{
    struct sbf_live_file *file = filter->file;
    const struct sbf_kind *kind = sbf_kind_of(filter);
    bool was_ahead = file->is_clock_ahead;
    if (filter->read_only && !was_ahead)
        file->clock = kind->clock(filter);
    file->is_clock_ahead = filter->read_only;
    uint64_t own = was_ahead ? kind->clock(filter).time : 0;
    now = own > now ? own : now;
    bool changed = kind->set_time(filter, now) ||
                   (was_ahead && (!file->clock.is_set || now > file->clock.time));
    if (changed && !filter->read_only && !file->outruns_journal)
        keep_within_bounds(filter,
                           sbf_records_add_time(&file->records, now, &filter->options.allocator));
}

int sbf_live_record_whole(scalebloom *filter, int status)
{
    if (!status && filter->file) {
        filter->file->outruns_journal = true;
        filter->file->is_clock_ahead = false;
    }
    return status;
}

/* Under the recording lock. */
static void note_size(scalebloom *filter, uint64_t size, uint64_t committed)
{
    filter->file->size = size;
    filter->file->committed = committed;
    filter->file->records_checked = 0;
    sbf_lock(filter->lock);
    filter->journal_bytes = committed;
    sbf_unlock(filter->lock);
}

static int write_at(const struct sbf_live_file *file, const void *data, size_t size,
                    uint64_t offset, scalebloom_error *error)
{
    int failure = sbf_file_write(file->descriptor, data, size, (int64_t)offset);
    return failure ? SBF_FAIL_SYSTEM(error, "write", failure) : 0;
}

/* Writes to the header, and to our copy of it. */
static int write_header(struct sbf_live_file *file, const void *data, size_t size, size_t offset,
                        scalebloom_error *error)
{
    memmove(file->ends.header + offset, data, size);
    return write_at(file, data, size, offset, error);
}

static int write_commit(struct sbf_live_file *file, size_t index, uint64_t committed,
                        scalebloom_error *error)
{
    unsigned char copy[SBF_COMMIT];
    sbf_journal_make_commit(copy, committed, file->ends.header);
    return write_header(file, copy, sizeof copy, SBF_COMMITS_AT + index * SBF_COMMIT, error);
}

/* A file may have bytes past its filter only once its header says so. If it says so already, its
 * second copy may be one that a crash left behind. */
static int get_ready(struct sbf_live_file *file, scalebloom_error *error)
{
    unsigned char *header = file->ends.header;
    memcpy(file->unflagged, header + SBF_VERSION_AT, SBF_FLAGGED_SIZE);
    if (header[SBF_VERSION_AT] < SBF_JOURNAL_VERSION)
        header[SBF_VERSION_AT] = SBF_JOURNAL_VERSION;
    header[SBF_JOURNAL_FLAG_AT] = SBF_JOURNAL_FLAG;
    int status = write_at(file, header + SBF_VERSION_AT, SBF_FLAGGED_SIZE, SBF_VERSION_AT, error);
    if (!status)
        status = file->committed ? write_commit(file, 1, file->committed, error)
                                 : sbf_file_sync(file->descriptor, "sync", error);
    file->is_ready = !status;
    return status;
}

static int commit(struct sbf_live_file *file, uint64_t committed, scalebloom_error *error)
{
    int status = write_commit(file, 0, committed, error);
    if (!status)
        status = sbf_file_sync(file->descriptor, "sync", error);
    if (!status)
        status = write_commit(file, 1, committed, error);
    /* The second is mended first, since the first may be the only one that is intact. */
    for (size_t copy = 2; status && copy--;) {
        write_commit(file, copy, file->committed, NULL);
        sbf_file_sync(file->descriptor, "sync", NULL);
    }
    return status;
}

/* Gives back the room of records that could not be made safe. If they were the first, the file is
 * then byte for byte as it was, and a 1.0 that could read it still can. */
static void take_back(struct sbf_live_file *file)
{
    if (ftruncate(file->descriptor, (off_t)file->size) != 0 || file->committed ||
        sbf_file_sync(file->descriptor, "sync", NULL))
        return;
    write_header(file, file->unflagged, SBF_FLAGGED_SIZE, SBF_VERSION_AT, NULL);
    file->is_ready = false;
}

/* Both ways to sync start and end with the recording lock held, and leave it while the disk works.
 */
static int append(scalebloom *filter, scalebloom_error *error)
{
    struct sbf_live_file *file = filter->file;
    struct sbf_buffer *buffer = &file->records.buffer;
    size_t size = buffer->size;
    uint64_t last_sum =
        sbf_records_close(&file->records, le64toh(sbf_word_at(file->ends.last_sum)));
    int status = write_at(file, buffer->bytes, size, file->size, error);
    sbf_unlock(sbf_live_recording(filter));
    if (!status)
        status = sbf_file_sync(file->descriptor, "sync", error);
    bool reached_commits = !status;
    if (!status)
        status = commit(file, file->committed + size, error);
    else
        take_back(file);
    sbf_lock(sbf_live_recording(filter));
    /* Nobody knows what a copy that failed holds, so nothing more is appended behind it. */
    filter->file->outruns_journal |= status && reached_commits;
    if (status)
        return status;
    sbf_put(&(unsigned char *){file->ends.last_sum}, SBF_CHECKSUM, last_sum);
    note_size(filter, file->size + size, file->committed + size);
    if (filter->file->outruns_journal || buffer->size == size)
        sbf_live_drop_records(filter);
    else
        memmove(buffer->bytes, buffer->bytes + size, buffer->size -= size);
    return 0;
}

static int rewrite(scalebloom *filter, scalebloom_error *error)
{
    struct sbf_live_file *file = filter->file;
    struct sbf_replacement replacement;
    int status =
        sbf_replacement_begin(&replacement, &file->turn.place, &filter->options.allocator, error);
    if (status)
        return status;
    int descriptor = fcntl(replacement.file, F_DUPFD_CLOEXEC, 0);
    status = descriptor < 0
                 ? SBF_FAIL_SYSTEM(error, "keep it open", errno)
                 : sbf_format_write(filter, SCALEBLOOM_FORMAT_NATIVE, replacement.sink, error);
    /* The records that come from here on follow the new file. */
    sbf_live_drop_records(filter);
    filter->file->outruns_journal = false;
    filter->improvised = file->is_clock_ahead = false;
    note_size(filter, sbf_file_source(&replacement.file).size, 0);
    sbf_unlock(sbf_live_recording(filter));
    status = sbf_replacement_end(&replacement, status, error);
    flock(descriptor, LOCK_UN);
    if (file->descriptor >= 0)
        close(file->descriptor);
    file->descriptor = descriptor;
    file->is_ready = false;
    int failure = status                             ? 0
                  : fstat(descriptor, &file->status) ? errno
                                                     : sbf_live_read_ends(file, &file->ends);
    if (failure)
        status = SBF_FAIL_SYSTEM(error, "read", failure);
    sbf_lock(sbf_live_recording(filter));
    if (status) {
        filter->file->outruns_journal = true;
        /* This gives back the room of a new file that did not take the old one's place. */
        if (descriptor >= 0)
            close(descriptor);
        file->descriptor = -1;
    }
    return status;
}

/* Others take no turn. A save to the same path puts another file there, and cp writes over this
 * one, which changes its header or the checksum that its contents end with. A hard link has a turn
 * of its own, so two writers could append at once; replacing the file parts the two. */
static bool is_as_we_left_it(const struct sbf_live_file *file)
{
    struct stat status;
    struct sbf_file_ends ends;
    return file->size && fstat(file->descriptor, &status) == 0 && status.st_nlink == 1 &&
           sbf_place_holds(file->turn.place.folder, file->turn.place.name, file->descriptor) &&
           sbf_live_read_ends(file, &ends) == 0 && memcmp(&ends, &file->ends, sizeof ends) == 0;
}

static bool can_append(const scalebloom *filter)
{
    const struct sbf_live_file *file = filter->file;
    return !file->outruns_journal && file->records.buffer.size <= journal_room(filter) &&
           is_as_we_left_it(file);
}

int sbf_live_sync(scalebloom *filter, scalebloom_error *error)
{
    struct sbf_live_file *file = filter->file;
    if (!sbf_turn_is_ours(&file->turn))
        return SBF_FAIL(error, SCALEBLOOM_EREADONLY, "%s; call scalebloom_begin first",
                        file->turn.owner ? "the turn at it is the parent process's"
                                         : "it is between turns");
    struct sbf_lock *syncing = filter->lock ? &file->syncing : NULL,
                    *recording = sbf_live_recording(filter);
    sbf_lock(syncing);
    sbf_lock(recording);
    int status = 0;
    bool appends = can_append(filter);
    if (appends && file->records.buffer.size && !file->is_ready) {
        sbf_unlock(recording);
        status = get_ready(file, error);
        sbf_lock(recording);
        appends = can_append(filter);
    }
    if (!status && appends && file->records.buffer.size) {
        status = append(filter, error);
        appends = is_as_we_left_it(file);
    }
    if (!status && !appends)
        status = rewrite(filter, error);
    sbf_unlock(recording);
    sbf_unlock(syncing);
    return status;
}

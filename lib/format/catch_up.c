/* Bringing a filter up to what its file has: when it is opened, and around each turn. */
#include "base/fields.h"
#include "format/dispatch.h"
#include "format/live_file.h"
#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* The header's second length is written only once the first is safe. */
static void note_header(struct sbf_live_file *file)
{
    const unsigned char *lengths = file->ends.header + SBF_COMMITS_AT;
    bool agree = memcmp(lengths, lengths + SBF_COMMIT, SBF_COMMIT) == 0;
    file->is_ready = agree && file->committed;
    file->may_be_unsafe |= !agree;
}

/* Where there is no file or an empty one, `*out` is NULL. */
static int read_whole(struct sbf_live_file *file, scalebloom **out,
                      const struct sbf_options *options, scalebloom_error *error)
{
    const struct sbf_place *place = &file->turn.place;
    if (file->descriptor >= 0)
        close(file->descriptor);
    file->size = 0;
    file->descriptor = sbf_file_open(place->folder, place->name, O_RDWR | O_NONBLOCK);
    if (file->descriptor < 0 || fstat(file->descriptor, &file->status) != 0)
        return errno == ENOENT ? 0 : SBF_FAIL_SYSTEM(error, "open", errno);
    if (file->status.st_size == 0)
        return 0;
    uint64_t size = 0;
    int status = sbf_format_read_file(out, file->descriptor, sbf_format_read,
                                      SCALEBLOOM_FORMAT_NATIVE, options, &size, error);
    if (status)
        return status;
    file->size = size;
    file->committed = (*out)->journal_bytes;
    file->may_be_unsafe = true;
    int failure = sbf_live_read_ends(file, &file->ends);
    note_header(file);
    return sbf_filter_finish(out, *out, failure ? SBF_FAIL_SYSTEM(error, "read", failure) : 0);
}

/* A writer builds on what it has read, so that must be on the disk first. */
static int make_safe(struct sbf_live_file *file, scalebloom_error *error)
{
    int status = file->may_be_unsafe ? sbf_file_sync(file->descriptor, "sync", error) : 0;
    if (!status && file->may_be_unsafe)
        status = sbf_file_sync(file->turn.place.folder, "sync its folder", error);
    file->may_be_unsafe = status != 0;
    return status;
}

int sbf_live_open(struct sbf_live_file **file, scalebloom **out, const char *path,
                  const struct sbf_options *options, scalebloom_error *error)
{
    const scalebloom_allocator *allocator = &options->handle.allocator;
    void *block = NULL;
    int status = sbf_allocate(allocator, sizeof **file, true, &block, error);
    *file = block;
    if (!status)
        status = sbf_turn_open(&(*file)->turn, path, options->handle.flags, allocator, error);
    if (status) {
        sbf_release(allocator, block, sizeof **file);
        return status;
    }
    (*file)->descriptor = -1;
    status = read_whole(*file, out, options, error);
    if (!status)
        status = sbf_filter_finish(out, *out, make_safe(*file, error));
    if (status)
        sbf_live_close(*file, allocator);
    return status;
}

void sbf_live_close(struct sbf_live_file *file, const scalebloom_allocator *allocator)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    sbf_turn_close(&file->turn);
    sbf_buffer_release(&file->records.buffer, allocator);
    sbf_release(allocator, file, sizeof *file);
}

static int check_alike(const scalebloom *filter, const scalebloom *other, scalebloom_error *error)
{
    if (!other)
        return SBF_FAIL_SYSTEM(error, "open", ENOENT);
    /* A window's length may have been changed. */
    struct sbf_settings theirs = other->settings;
    theirs.window =
        theirs.window && filter->settings.window ? filter->settings.window : theirs.window;
    int status = sbf_settings_match_kind(&filter->settings, &theirs, error);
    if (!status)
        status = sbf_settings_match_forgetting(&filter->settings, &theirs, error);
    if (!status)
        status = sbf_hash_check_alike(&filter->hash, &other->hash, error);
    if (status)
        sbf_error_wrap(error, status, "another filter has taken its place");
    return status;
}

static int reload(scalebloom *filter, scalebloom_error *error)
{
    struct sbf_options options = {.handle = filter->options};
    options.handle.flags |= SCALEBLOOM_WITHOUT_HASHER;
    scalebloom *fresh = NULL;
    int status = read_whole(filter->file, &fresh, &options, error);
    if (!status)
        status = sbf_filter_finish(&fresh, fresh, check_alike(filter, fresh, error));
    if (status)
        return status;
    filter->improvised = atomic_load(&fresh->improvised);
    sbf_kind_of(filter)->take(filter, fresh);
    return 0;
}

/* Replays the commits after those that the filter has, up to this many bytes of them in all. */
static int replay(scalebloom *filter, uint64_t committed, scalebloom_error *error)
{
    struct sbf_live_file *file = filter->file;
    struct sbf_file_place at = {file->descriptor, file->size};
    struct sbf_source source = {.read = sbf_file_read_on, .context = &at};
    struct sbf_reader reader = {&source, &(struct sbf_options){.handle = filter->options}, error,
                                .sum = le64toh(sbf_word_at(file->ends.last_sum)), .filter = filter};
    int status = sbf_journal_replay(&reader, committed - file->committed);
    if (!status)
        status = sbf_kind_of(filter)->mend(filter, error);
    sbf_put(&(unsigned char *){file->ends.last_sum}, SBF_CHECKSUM, reader.sum);
    file->size += committed - file->committed;
    file->committed = committed;
    return status;
}

/* Tells whether the file has only been appended to, and if so how much it has committed. Writing
 * over it changes the header's checksum or the one that our contents end with. While its size and
 * its time stay, the header alone can have changed, and the second is not read. */
static bool has_only_grown(struct sbf_live_file *file, uint64_t *committed)
{
    const size_t sum_at = SBF_HEADER - SBF_CHECKSUM;
    struct stat now, was = file->status;
    struct sbf_file_ends ends = file->ends;
    if (!file->size || fstatat(file->turn.place.folder, file->turn.place.name, &now, 0) != 0 ||
        file->descriptor < 0 || now.st_dev != was.st_dev || now.st_ino != was.st_ino)
        return false;
    bool is_untouched =
        now.st_size == was.st_size && !memcmp(&now.st_ctim, &was.st_ctim, sizeof now.st_ctim);
    if ((is_untouched ? sbf_file_read(file->descriptor, ends.header, SBF_HEADER, 0)
                      : sbf_live_read_ends(file, &ends)) != 0 ||
        memcmp(ends.header + sum_at, file->ends.header + sum_at, SBF_CHECKSUM) != 0 ||
        memcmp(ends.last_sum, file->ends.last_sum, SBF_CHECKSUM) != 0 ||
        !sbf_journal_read_commits(ends.header, committed) || *committed < file->committed)
        return false;
    file->status = now;
    file->ends = ends;
    return true;
}

/* A replay is right only from the very state that the file had. So a time that was set between
 * turns is taken back for it, and a filter that has changed in any other way is read anew. */
static int catch_up(scalebloom *filter, scalebloom_error *error)
{
    struct sbf_live_file *file = filter->file;
    const struct sbf_kind *kind = sbf_kind_of(filter);
    uint64_t committed = 0;
    bool follows =
        !file->outruns_journal && !file->records.buffer.size && has_only_grown(file, &committed);
    if (follows && committed == file->committed) {
        note_header(file);
        return 0;
    }
    const bool was_ahead = file->is_clock_ahead;
    const uint64_t own_time = was_ahead ? kind->clock(filter).time : 0;
    if (was_ahead)
        kind->put_clock(filter, file->clock);
    /* A replay changes the filter as the writer did, which a read-only one would not. */
    filter->read_only = file->is_clock_ahead = false;
    follows = follows && !filter->improvised && replay(filter, committed, NULL) == 0 &&
              !filter->improvised;
    int status = follows ? 0 : reload(filter, error);
    filter->read_only = true;
    sbf_live_drop_records(filter);
    file->outruns_journal = status != 0;
    filter->journal_bytes = file->committed;
    note_header(file);
    if (was_ahead)
        sbf_live_set_time(filter, own_time);
    return status;
}

static void end_turn(scalebloom *filter)
{
    sbf_turn_end(&filter->file->turn);
    filter->read_only = true;
}

int sbf_live_commit(scalebloom *filter, scalebloom_error *error)
{
    int status = sbf_live_sync(filter, error);
    if (!status)
        end_turn(filter);
    return status;
}

int sbf_live_rollback(scalebloom *filter, scalebloom_error *error)
{
    end_turn(filter);
    return catch_up(filter, error);
}

int sbf_live_refresh(scalebloom *filter, scalebloom_error *error)
{
    return sbf_turn_is_ours(&filter->file->turn) ? 0 : sbf_live_rollback(filter, error);
}

int sbf_live_begin(scalebloom *filter, scalebloom_error *error)
{
    struct sbf_live_file *file = filter->file;
    if (sbf_turn_is_ours(&file->turn))
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "it has its turn already");
    end_turn(filter);
    int status = sbf_turn_begin(&file->turn, filter->options.flags, error);
    if (!status)
        status = catch_up(filter, error);
    if (!status)
        status = make_safe(file, error);
    if (status)
        end_turn(filter);
    filter->read_only = status != 0;
    return status;
}

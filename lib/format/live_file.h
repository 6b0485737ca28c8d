/* The file that a filter was opened on: the changes that it still lacks, and bringing it up to
 * date. */
#ifndef SBF_FORMAT_LIVE_FILE_H
#define SBF_FORMAT_LIVE_FILE_H

#include "format/journal.h"
#include "io/turn.h"

#include <sys/stat.h>

struct sbf_live_file {
    /* A change is made and recorded under the first, so that the records are in the order in which
     * the filter took them. A sync holds the second all through. */
    struct sbf_lock recording, syncing;
    struct sbf_records records;
    size_t records_checked; /* the size up to which they are known to be worth keeping */

    /* The filter has changed in a way that replaying the records would not repeat. */
    bool outruns_journal;
    /* The time has been moved between turns. That changes nothing else, and `clock` is the file's.
     */
    bool is_clock_ahead;
    struct sbf_clock clock;
    bool may_be_unsafe; /* a writer that was killed may have left some of it short of the disk */
    struct stat status; /* of `descriptor`, when the filter last caught up */
    struct sbf_turn turn;
    int descriptor;     /* -1 until there is a file */
    uint64_t size;      /* of what counts in it: the filter, and the committed journal */
    uint64_t committed; /* that journal's */
    /* What it starts and ends with, unless someone else has written to it. */
    struct sbf_file_ends {
        unsigned char header[SBF_HEADER], last_sum[SBF_CHECKSUM];
    } ends;
    bool is_ready;                             /* for appending */
    unsigned char unflagged[SBF_FLAGGED_SIZE]; /* what its header had where the journal's flag is */
};

/* Takes the file's turn, and reads its filter. Where there is no file or an empty one, `*out` is
 * NULL, and the first sync makes the file. */
int sbf_live_open(struct sbf_live_file **file, scalebloom **out, const char *path,
                  const struct sbf_options *options, scalebloom_error *error);

void sbf_live_close(struct sbf_live_file *file, const scalebloom_allocator *allocator);

/* NULL for a filter that is not concurrent, or has no file. */
static inline struct sbf_lock *sbf_live_recording(const scalebloom *filter)
{
    return filter->file && filter->lock ? &filter->file->recording : NULL;
}

/* This follows a change, under the recording lock. It cannot fail: what is not recorded makes the
 * next sync write the file whole. `changed` says which of the run's keys changed the filter. */
void sbf_live_record_run(scalebloom *filter, enum sbf_change change, const struct sbf_run *run,
                         const bool *changed, int status);

/* Sets a window's time and records that, under the recording lock. In a turn it also makes a change
 * of any time that was set before the turn. */
void sbf_live_set_time(scalebloom *filter, uint64_t now);

/* Follows any other change, such as a merge, whether or not the filter has a file. Returns
 * `status`, and does nothing unless that is 0. */
int sbf_live_record_whole(scalebloom *filter, int status);

void sbf_live_drop_records(scalebloom *filter);

/* Reads the file's header and last checksum into `*ends`. Returns an errno. */
int sbf_live_read_ends(const struct sbf_live_file *file, struct sbf_file_ends *ends);

/* As the public calls of these names. */
int sbf_live_sync(scalebloom *filter, scalebloom_error *error);
int sbf_live_commit(scalebloom *filter, scalebloom_error *error);
int sbf_live_rollback(scalebloom *filter, scalebloom_error *error);
int sbf_live_begin(scalebloom *filter, scalebloom_error *error);
int sbf_live_refresh(scalebloom *filter, scalebloom_error *error);

#endif

#define _GNU_SOURCE /* F_SETPIPE_SZ */
#include "output/output.h"

#include "common/ending.h"
#include "common/report.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* How long a reader that has stalled inside a record may keep a stop signal waiting. */
static const double stall_seconds = 5;

static struct buffer text;
static struct record *picks; /* the records in the text, then room for as many pieces */
static size_t picks_capacity;
static uint64_t accepted;
static bool was_cut_short;
static void (*waiting_task)(void);
static int line_ending = -1; /* which a torn last line still needs, or -1 */

/* What the text is made of. */
struct contents {
    size_t count, prefix_size;
};

/* Gives the last boundary between records that is not past `offset`, and the first not before it.
 */
static void find_boundaries(const struct contents *contents, size_t offset, size_t *before,
                            size_t *after)
{
    *before = *after = 0;
    for (size_t i = 0; i < contents->count && *after < offset; i++) {
        *before = *after;
        *after += contents->prefix_size + picks[i].size;
    }
    if (*after < offset)
        *after = text.size;
    if (*after == offset)
        *before = offset;
}

/* A later run may append to the file, and its first record must not fuse with half of ours. */
static void take_back(size_t size)
{
    struct stat status;
    off_t end = lseek(STDOUT_FILENO, 0, SEEK_CUR);
    if (size && fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_size == end && ftruncate(STDOUT_FILENO, end - (off_t)size) == 0)
        lseek(STDOUT_FILENO, end - (off_t)size, SEEK_SET);
}

/* Returns 0, or the errno that stopped it. A signal is not a failure. */
static int write_some(size_t *done, size_t end)
{
    ssize_t written = write(STDOUT_FILENO, text.bytes + *done, end - *done);
    was_cut_short = written < (ssize_t)(end - *done);
    if (written < 0 && errno == EAGAIN)
        return poll(&(struct pollfd){STDOUT_FILENO, POLLOUT, 0}, 1, -1) < 0 && errno != EINTR
                   ? errno
                   : 0;
    if (written < 0)
        return errno == EINTR ? 0 : errno;
    *done += (size_t)written;
    accepted += (uint64_t)written;
    return 0;
}

/* A full pipe is made larger, so that the rest of the record need not wait for the reader. */
static int finish_record(size_t *done, size_t end)
{
    int size = *done < end ? fcntl(STDOUT_FILENO, F_GETPIPE_SZ) : -1, failure = 0;
    if (size > 0)
        fcntl(STDOUT_FILENO, F_SETPIPE_SZ, size + (int)(end - *done));
    for (double moved_at = seconds_now();
         *done < end && !failure && seconds_now() < moved_at + stall_seconds;) {
        size_t before = *done;
        failure = write_some(done, end);
        moved_at = *done > before ? seconds_now() : moved_at;
    }
    return failure;
}

static void end_torn_line(void)
{
    char last = (char)line_ending;
    const char ending = last;
    struct stat status;
    line_ending = -1;
    if (!(fcntl(STDOUT_FILENO, F_GETFL) & O_APPEND) || fstat(STDOUT_FILENO, &status) != 0 ||
        !S_ISREG(status.st_mode) || !status.st_size)
        return;
    /* The shell opened it for writing alone. */
    int file = open("/proc/self/fd/1", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    bool is_torn = pread(file, &last, 1, status.st_size - 1) == 1 && last != ending;
    close(file);
    if (is_torn && write(STDOUT_FILENO, &ending, 1) < 0)
        output_fail(errno);
}

void output_start_own_line(char ending)
{
    line_ending = (unsigned char)ending;
}

static void write_text(const struct contents *contents)
{
    static enum {
        UNKNOWN,
        NEVER_WAITS,
        MAY_WAIT,
        TERMINAL
    } kind;
    if (!text.size)
        return;
    if (line_ending >= 0)
        end_torn_line();
    if (kind == UNKNOWN)
        kind = isatty(STDOUT_FILENO)                    ? TERMINAL
               : lseek(STDOUT_FILENO, 0, SEEK_CUR) >= 0 ? NEVER_WAITS
                                                        : MAY_WAIT;
    if (kind == TERMINAL)
        progress_clear();
    ending_defer();
    if (kind != NEVER_WAITS)
        ending_interrupt_waits(true);
    size_t done = 0, before = 0, after = 0;
    int failure = 0;
    while (!ending_signal() && !(failure = write_some(&done, text.size)) && done < text.size)
        if (waiting_task)
            waiting_task();
    if (done < text.size)
        find_boundaries(contents, done, &before, &after);
    if (done < text.size && !failure)
        failure = finish_record(&done, after);
    if (failure)
        take_back(done - before);
    if (kind != NEVER_WAITS)
        ending_interrupt_waits(false);
    buffer_reset(&text);
    ending_resume();
    if (failure)
        output_fail(failure);
}

static size_t put_prefix(const char *prefix)
{
    if (!prefix)
        return 0;
    buffer_append(&text, prefix, strlen(prefix));
    buffer_append(&text, ":", 1);
    return strlen(prefix) + 1;
}

void output_heading(struct batch *batch, const char *prefix)
{
    if (!batch->heading.size)
        return;
    put_prefix(prefix);
    buffer_append(&text, batch->heading.bytes, batch->heading.size);
    batch->heading.size = 0;
    write_text(&(struct contents){0});
}

/* Picks without a branch, which a mix of answers would defeat. */
static size_t pick(const struct batch *batch, size_t first, size_t end, bool wanted, size_t count)
{
    struct record *const picked = picks;
    for (size_t i = first; i < end; i++) {
        picked[count] = batch->records[i];
        count += batch->answers[i] == wanted;
    }
    return count;
}

void output_records(const struct batch *batch, size_t first, size_t end, struct selection selection,
                    const char *prefix)
{
    if (picks_capacity <= batch->count + batch->keyless_count) {
        picks_capacity = batch->capacity + batch->keyless_capacity + 1;
        picks = resize_array(picks, picks_capacity, 2 * sizeof *picks);
    }
    struct contents contents = {0, 0};
    for (size_t i = batch_keyless_from(batch, first), stop = batch_keyless_until(batch, end);
         selection.keyless && i < stop; first = batch->keyless[i++].before) {
        contents.count =
            pick(batch, first, batch->keyless[i].before, selection.answer, contents.count);
        picks[contents.count++] = batch->keyless[i].record;
    }
    contents.count = pick(batch, first, end, selection.answer, contents.count);
    /* Records that lie end to end are copied as one. */
    struct piece {
        uint32_t start, end;
    } *const pieces = (void *)(picks + picks_capacity);
    size_t count = 0;
    for (uint32_t i = 0, last_end = UINT32_MAX; i < contents.count; i++) {
        struct record record = picks[i];
        pieces[count].start = record.start;
        count += (record.start != last_end) | (prefix != NULL);
        pieces[count - 1].end = last_end = record.start + record.size;
    }
    for (size_t i = 0; i < count; i++) {
        /* Another core has read the text. */
        __builtin_prefetch(batch->text.bytes + pieces[i + 16 < count ? i + 16 : i].start);
        contents.prefix_size = put_prefix(prefix);
        buffer_append(&text, batch->text.bytes + pieces[i].start, pieces[i].end - pieces[i].start);
    }
    write_text(&contents);
}

uint64_t output_accepted(void)
{
    return accepted;
}

bool output_was_cut_short(void)
{
    return was_cut_short;
}

void output_while_waiting(void (*task)(void))
{
    waiting_task = task;
}

void output_fail(int failure)
{
    progress_clear();
    if (failure == EPIPE)
        end_by_signal(SIGPIPE);
    die("(standard output): %s", strerror(failure));
}

void output_finish(void)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        output_fail(errno);
    progress_clear();
}

int output_write(void *context, const void *data, size_t size)
{
    (void)context;
    if (fwrite(data, 1, size, stdout) != size)
        output_fail(errno);
    return 0;
}

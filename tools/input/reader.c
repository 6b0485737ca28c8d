#define _GNU_SOURCE /* memmem */
#include "input/reader.h"

#include "common/report.h"
#include "input/sniff.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

static const char byte_order_mark[] = "\xef\xbb\xbf";

enum {
    MARK_SIZE = sizeof byte_order_mark - 1,
    MAX_RECORD = 64 << 20,
    /* What may surround a record beyond that: a byte order mark, and CR CR LF. */
    MAX_TRIMMINGS = 6,
    /* Small enough to stay in cache until its records are hashed and printed. */
    READ_SIZE = 128 << 10,
    WAIT_MILLISECONDS = 100
};

const char *reader_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "(standard input)" : path;
}

void reader_open(struct reader *reader, const char *path)
{
    struct reader_file *file = &reader->file;
    *file = (struct reader_file){.name = reader_name(path),
                                 .gives_heading = !reader->first_heading.size};
    /* A named pipe is opened without waiting for its writer, since that wait would have no end. */
    file->descriptor = file->name == path ? open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)
                                          : STDIN_FILENO;
    struct stat status;
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0)
        die("%s", strerror(errno));
    file->size = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
    keys_start_file(&reader->keys);
}

static bool is_raw(const struct reader *reader)
{
    return GIVEN(reader->keys.arguments, ZERO);
}

static _Noreturn void refuse_long_record(const struct reader_file *file)
{
    die(file->record_lines ? "its quote is not closed within the limit of %d MiB"
                           : "it is longer than the limit of %d MiB",
        MAX_RECORD >> 20);
}

/* Files that were joined with cat keep their byte order marks, at the starts of lines. Gives where
 * the line starts without them. */
static const char *skip_marks(struct reader *reader, const char *line, const char *end)
{
    struct reader_file *file = &reader->file;
    for (; end - line >= MARK_SIZE && memcmp(line, byte_order_mark, MARK_SIZE) == 0;
         line += MARK_SIZE)
        file->began_with_mark |= file->lines == 1;
    size_t size = (size_t)(end - line);
    if (size > 2 && memcmp(line, "\xff\xfe", 2) == 0 && memchr(line, '\0', size))
        sniff_start(line, size);
    /* In other text the same character is a rare kind of space, and quotes make it surely so. */
    const struct keys *keys = &reader->keys;
    bool has_fields = keys->by_columns || keys->arguments->json_key;
    bool expects_marks = file->began_with_mark || (keys->skips_empty && !has_fields);
    if (expects_marks && memmem(line, size, byte_order_mark, MARK_SIZE) &&
        !(has_fields && memchr(line, '"', size)))
        die("it has a byte order mark inside it, as when a file with no last newline is joined to "
            "another; pass the files one by one");
    return line;
}

static void make_room(struct batch *batch)
{
    size_t capacity = 2 * batch->capacity + 256;
    batch->records = resize_array(batch->records, capacity, sizeof *batch->records);
    batch->digests = resize_array(batch->digests, capacity, sizeof *batch->digests);
    batch->marks = resize_array(batch->marks, capacity, sizeof *batch->marks);
    batch->capacity = capacity;
}

void reader_hash_waiting(struct reader *reader, struct batch *batch)
{
    size_t count = reader->waiting_count;
    if (count)
        scalebloom_hash_many(reader->hashing, reader->waiting, count,
                             batch->digests + batch->count - count);
    reader->waiting_count = 0;
}

/* `start` and `size` are the record's, with its ending. */
static inline void keep_record(struct reader *reader, struct batch *batch, const char *start,
                               size_t size, scalebloom_key key)
{
    if (batch->count == batch->capacity)
        make_room(batch);
    batch->records[batch->count++] =
        (struct record){(uint32_t)(start - batch->text.bytes), (uint32_t)size};
    reader->waiting[reader->waiting_count++] = key;
    if (reader->waiting_count == MOST_WAITING)
        reader_hash_waiting(reader, batch);
}

/* Only the first file's is printed. Its rows are kept between newlines, without their own endings,
 * so that each later file's can be looked for among them. */
static void take_heading(struct reader *reader, struct batch *batch, const char *start, size_t size)
{
    struct buffer *known = &reader->first_heading;
    size_t before = known->size, row_size = size - 1;
    while (row_size && start[row_size - 1] == '\r')
        row_size--;
    buffer_append(known, "\n", 1);
    buffer_append(known, start, row_size);
    buffer_append(known, "\n", 1);
    if (reader->file.gives_heading) {
        buffer_append(&batch->heading, start, size);
        return;
    }
    batch->has_other_heading |= !memmem(known->bytes, before, known->bytes + before, row_size + 2);
    known->size = before;
}

static void take_keyed_record(struct reader *reader, struct batch *batch, const char *start,
                              size_t size, scalebloom_key key)
{
    enum record_role role = keys_find(&reader->keys, &key, reader->file.failed_line);
    if (role == ROLE_HEADING)
        take_heading(reader, batch, start, size);
    if (role != ROLE_DATA)
        return;
    keep_record(reader, batch, start, size, (scalebloom_key){key.data, key.size});
    /* A key that was built outside its record lasts only until the next one is. */
    if ((uintptr_t)key.data - (uintptr_t)start >= size)
        reader_hash_waiting(reader, batch);
}

/* `ending` is the record's last byte. */
static void take_record(struct reader *reader, struct batch *batch, const char *start,
                        const char *ending)
{
    const char *end = ending;
    while (end > start && end[-1] == '\r' && *ending)
        end--;
    size_t size = (size_t)(ending + 1 - start), key_size = (size_t)(end - start);
    if (key_size > MAX_RECORD)
        refuse_long_record(&reader->file);
    if (key_size && keys_are_whole_records(&reader->keys))
        keep_record(reader, batch, start, size, (scalebloom_key){start, key_size});
    else
        take_keyed_record(reader, batch, start, size, (scalebloom_key){start, key_size});
}

/* Takes the batch's whole records, and gives where the unfinished one starts. */
static size_t split(struct reader *reader, struct batch *batch)
{
    struct reader_file *file = &reader->file;
    const struct row *row = &reader->keys.row;
    const int terminator = is_raw(reader) ? '\0' : '\n';
    const uint64_t skipped = reader->keys.arguments->skip;
    const char *text = batch->text.bytes, *end = text + batch->text.size;
    const char *start = text, *line = text + file->line_start, *from = text + file->scanned;
    for (const char *ending = NULL; (ending = memchr(from, terminator, (size_t)(end - from)));
         line = from) {
        from = ending + 1;
        if (++file->lines > skipped) {
            if (file->has_odd_bytes && !file->record_lines)
                start = line = skip_marks(reader, line, ending);
            if (row->is_csv && row_ends_in_quotes(row, line, ending, file->record_lines > 0)) {
                file->record_lines++;
                continue;
            }
            take_record(reader, batch, start, ending);
        }
        start = from;
        file->record_lines = 0;
        file->failed_line = file->lines + 1;
    }
    file->line_start = (size_t)(line - start);
    file->scanned = (size_t)(end - start);
    return (size_t)(start - text);
}

static void swap(struct buffer *a, struct buffer *b)
{
    struct buffer kept = *a;
    *a = *b;
    *b = kept;
}

/* Most text has neither byte that can start a byte order mark, and is spared the search for one. */
static bool has_odd_bytes(const struct reader *reader, const char *text, size_t size)
{
    return !is_raw(reader) && (memchr(text, 0xef, size) || memchr(text, 0xff, size));
}

/* The batch takes the text, and gives back the unfinished record. */
static void take_records(struct reader *reader, struct batch *batch)
{
    swap(&reader->text, &batch->text);
    size_t taken = split(reader, batch);
    if (taken == 0) {
        swap(&reader->text, &batch->text);
    } else {
        buffer_append(&reader->text, batch->text.bytes + taken, batch->text.size - taken);
        reader->file.has_odd_bytes = has_odd_bytes(reader, reader->text.bytes, reader->text.size);
    }
    if (reader->text.size > MAX_RECORD + MAX_TRIMMINGS)
        refuse_long_record(&reader->file);
}

static void end_last_line(struct reader *reader)
{
    const char *text = reader->text.bytes;
    size_t size = reader->text.size;
    if (size == reader->file.line_start)
        return;
    if (!is_raw(reader) && size == MARK_SIZE && memcmp(text, byte_order_mark, size) == 0) {
        reader->text.size = reader->file.scanned = 0;
        return;
    }
    while (size && text[size - 1] == '\r')
        size--;
    /* A list with old Mac line endings would pass for a single key. */
    if (!is_raw(reader) && reader->file.lines == 0 && memchr(text, '\r', size))
        die("it has carriage returns but no newline; convert it with \"tr '\\r' '\\n'\"");
    buffer_append(&reader->text, is_raw(reader) ? "" : "\n", 1);
}

void reader_read(struct reader *reader, struct batch *batch)
{
    struct reader_file *file = &reader->file;
    file->failed_line = 0;
    if (!file->size &&
        poll(&(struct pollfd){file->descriptor, POLLIN, 0}, 1, WAIT_MILLISECONDS) < 1)
        return;
    char *fresh = buffer_room(&reader->text, READ_SIZE);
    ssize_t got = read(file->descriptor, fresh, READ_SIZE);
    if (got < 0 && (errno == EINTR || errno == EAGAIN))
        return;
    if (got < 0)
        die("%s", strerror(errno));
    reader->text.size += (size_t)got;
    file->offset += (uint64_t)got;
    file->has_odd_bytes |= has_odd_bytes(reader, fresh, (size_t)got);
    if (!is_raw(reader) && file->lines == 0)
        sniff_start(reader->text.bytes, reader->text.size);
    if (got == 0)
        end_last_line(reader);

    file->failed_line = file->lines + 1 - file->record_lines;
    take_records(reader, batch);
    if (got > 0)
        return;
    if (file->record_lines)
        die("it opens a quote that is never closed");
    if (file->descriptor != STDIN_FILENO)
        close(file->descriptor);
    batch->ends_file = true;
}

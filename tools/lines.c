#include "lines.h"

#include "report.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BOM "\xef\xbb\xbf"

enum {
    MAX_LINE = 64 << 20,
    /* What may surround a key: a BOM, and CRLF. */
    MAX_TRIMMINGS = 5,
    /* Small enough to stay in cache until its lines are hashed and printed. */
    READ_SIZE = 128 << 10,
};

static const char *name_of(const char *path)
{
    return strcmp(path, "-") == 0 ? "(standard input)" : path;
}

static void check_input(const char *path)
{
    struct stat input, output;
    bool standard = strcmp(path, "-") == 0;
    if (standard ? fstat(STDIN_FILENO, &input) != 0
                 : stat(path, &input) != 0 || access(path, R_OK) != 0)
        die("%s: %s", name_of(path), strerror(errno));
    if (S_ISDIR(input.st_mode))
        die("%s: %s", name_of(path), strerror(EISDIR));
    if (S_ISREG(input.st_mode) && fstat(STDOUT_FILENO, &output) == 0 &&
        input.st_dev == output.st_dev && input.st_ino == output.st_ino)
        die("%s: it is also the output", name_of(path));
}

char *const *lines_inputs(char *const *operands)
{
    static char dash[] = "-";
    static char *const standard[] = {dash, NULL};
    char *const *paths = *operands ? operands : standard;
    for (char *const *path = paths; *path; path++)
        check_input(*path);
    return paths;
}

struct lines lines_open(const char *path, bool raw, bool skip_empty)
{
    struct lines lines = {.name = name_of(path), .raw = raw, .skip_empty = skip_empty && !raw};
    /* A named pipe is opened without waiting for its writer; fill waits, and can be interrupted. */
    lines.file = lines.name == path ? open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)
                                    : STDIN_FILENO;
    struct stat status;
    if (lines.file < 0 || fstat(lines.file, &status) != 0)
        die("%s: %s", lines.name, strerror(errno));
    lines.size = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
    return lines;
}

void lines_close(struct lines *lines)
{
    if (lines->file != STDIN_FILENO)
        close(lines->file);
    free(lines->buffer);
}

static _Noreturn void refuse_long_line(const struct lines *lines)
{
    die("%s: %s %" PRIu64 " is longer than the limit of %d MiB", lines->name,
        lines->raw ? "record" : "line", lines->number + 1, MAX_LINE >> 20);
}

static void make_room(struct lines *lines)
{
    size_t pending = lines->end - lines->start;
    if (pending > MAX_LINE + MAX_TRIMMINGS)
        refuse_long_line(lines);
    if (lines->start)
        memmove(lines->buffer, lines->buffer + lines->start, pending);
    lines->start = 0;
    lines->scanned = lines->end = pending;
    if (lines->capacity - pending >= READ_SIZE)
        return;
    lines->capacity = 2 * (pending + READ_SIZE);
    lines->buffer = realloc(lines->buffer, lines->capacity);
    if (!lines->buffer)
        die("%s: out of memory for line %" PRIu64, lines->name, lines->number + 1);
}

static void show_progress(const struct lines *lines)
{
    if (lines->size)
        progress_show("%.0f%%, %" PRIu64 " lines of %s",
                      100 * (double)lines->offset / (double)lines->size, lines->number,
                      lines->name);
    else if (!isatty(lines->file))
        progress_show("%" PRIu64 " lines of %s", lines->number, lines->name);
}

/* Read as lines, these would give keys that nobody meant, and no sign of it. */
static void refuse_other_contents(const struct lines *lines)
{
    static const struct {
        const char *start, *what;
    } kinds[] = {
        {"\xff\xfe", "UTF-16; convert it with 'iconv -f UTF-16 -t UTF-8'"},
        {"\xfe\xff", "UTF-16; convert it with 'iconv -f UTF-16 -t UTF-8'"},
        {"\x89SBF",
         "a filter, not lines; see --help for where a filter goes, or 'scalebloom union'"},
        {"\x1f\x8b\x08", "compressed; pipe it through zcat"},
        {"\xfd\x37zXZ", "compressed; pipe it through xzcat"},
        {"\x28\xb5\x2f\xfd", "compressed; pipe it through zstdcat"},
        {"PK\x03\x04", "a zip archive or a spreadsheet, not lines"},
    };
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        size_t size = strlen(kinds[i].start);
        if (lines->end >= size && memcmp(lines->buffer, kinds[i].start, size) == 0)
            die("%s: it is %s", lines->name, kinds[i].what);
    }
}

static void end_last_line(struct lines *lines)
{
    /* A list with old Mac line endings would pass for a single key. */
    if (!lines->raw && lines->number == 0 &&
        memchr(lines->buffer + lines->start, '\r', lines->end - lines->start - 1))
        die("%s: it has carriage returns but no newline; convert it with \"tr '\\r' '\\n'\"",
            lines->name);
    lines->buffer[lines->end++] = lines->raw ? '\0' : '\n';
}

/* Reads once. Returns false if a signal cut in. */
static bool fill(struct lines *lines)
{
    make_room(lines);
    if (progress_due())
        show_progress(lines);
    if (!lines->size && poll(&(struct pollfd){lines->file, POLLIN, 0}, 1, -1) < 0 && errno == EINTR)
        return false;
    ssize_t got = read(lines->file, lines->buffer + lines->end, READ_SIZE);
    if (got < 0 && (errno == EINTR || errno == EAGAIN))
        return false;
    if (got < 0)
        die("%s: %s", lines->name, strerror(errno));
    lines->end += (size_t)got;
    lines->offset += (uint64_t)got;
    lines->ended = got == 0;

    if (!lines->raw && lines->number == 0 && lines->end == lines->offset) {
        refuse_other_contents(lines);
        if (lines->end >= strlen(BOM) && memcmp(lines->buffer, BOM, strlen(BOM)) == 0)
            lines->start = lines->scanned = strlen(BOM);
    }
    if (lines->ended && lines->end > lines->start)
        end_last_line(lines);
    return true;
}

static void split(struct lines *lines, struct batch *batch)
{
    const int delimiter = lines->raw ? '\0' : '\n';
    const char *line = lines->buffer + lines->start;
    const char *from = lines->buffer + lines->scanned;
    const char *end = lines->buffer + lines->end;
    size_t count = 0;
    while (count < BATCH) {
        const char *ending = memchr(from, delimiter, (size_t)(end - from));
        from = ending ? ending + 1 : end;
        if (!ending)
            break;
        size_t size = (size_t)(ending - line);
        size -= !lines->raw && size && ending[-1] == '\r';
        if (size > MAX_LINE)
            refuse_long_line(lines);
        batch->keys[count] = (scalebloom_key){line, size};
        batch->lengths[count] = (uint32_t)(from - line);
        count += size || !lines->skip_empty;
        lines->number++;
        line = from;
    }
    batch->count = count;
    lines->start = (size_t)(line - lines->buffer);
    lines->scanned = (size_t)(from - lines->buffer);
}

bool lines_next(struct lines *lines, struct batch *batch)
{
    batch->count = 0;
    if (lines->scanned == lines->end) {
        if (lines->ended)
            return false;
        if (!fill(lines))
            return true;
    }
    split(lines, batch);
    return true;
}

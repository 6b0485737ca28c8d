/* Where a row ends, and what its fields are. */
#ifndef INPUT_ROW_H
#define INPUT_ROW_H

#include "common/buffer.h"

#include <scalebloom.h>

enum {
    MAX_RECORD = 64 << 20,
    MAX_FIELDS = 1000000,
    /* The bytes after a text that a scan may read. */
    ROW_PADDING = 64
};

struct dialect {
    char delimiter, terminator;
    bool is_csv;    /* fields may be quoted, as in RFC 4180 */
    bool by_blanks; /* runs of spaces and tabs separate fields */
};

typedef char sixteen_bytes __attribute__((vector_size(16)));

/* Text that is read row after row. */
struct scan {
    struct dialect dialect;
    const char *end;
    bool is_final;        /* nothing follows */
    bool is_lenient;      /* a quote that is not closed as it should be spoils only its own line */
    uint64_t inner_lines; /* the newlines that have been passed inside quotes */
    sixteen_bytes sought[3]; /* the delimiter, the terminator and under --csv the quote */
    struct cursor {
        const char *window;
        uint64_t marks; /* a bit for each of those in its 64 bytes that is still to come */
    } cursor;
};

struct row {
    size_t count, capacity;
    scalebloom_key *fields;
    struct buffer unquoted;
    enum {
        ROW_SOUND,
        ROW_UNCLOSED,
        ROW_GOES_ON, /* after a closing quote, with the byte `stray` */
        ROW_TOO_WIDE
    } state;
    char stray;
};

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Files that were joined with cat keep their byte order marks, at the starts of lines. */
static inline const char *row_after_marks(const char *start, const char *end)
{
    while (end - start >= 3 && memcmp(start, BYTE_ORDER_MARK, 3) == 0)
        start += 3;
    return start;
}

/* The size of a line without its carriage returns. */
static inline size_t row_size(const char *start, const char *ending)
{
    for (bool is_line = *ending == '\n'; is_line && ending > start && ending[-1] == '\r';)
        ending--;
    return (size_t)(ending - start);
}

static inline scalebloom_key row_trim(scalebloom_key field)
{
    const char *start = field.data, *end = start + field.size;
    while (start < end && (*start == ' ' || (*start >= '\t' && *start <= '\r')))
        start++;
    while (start < end && (end[-1] == ' ' || (end[-1] >= '\t' && end[-1] <= '\r')))
        end--;
    return (scalebloom_key){start, (size_t)(end - start)};
}

/* Spreadsheets save an empty row as a line of delimiters. */
static inline bool row_is_blank(struct dialect dialect, scalebloom_key line)
{
    for (const char *at = line.data, *end = at + line.size; at < end; at++)
        if (*at != dialect.delimiter && *at != ' ' && *at != '\t')
            return false;
    return true;
}

static inline bool row_are_same(scalebloom_key a, scalebloom_key b)
{
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

void row_seek(struct scan *scan, const char *start);

/* Finds at least the first `wanted` fields of the row at `start`, where the scan stands. They last
 * until the next call. It gives the row's terminator, or NULL if that has not come yet. */
const char *row_split(struct row *row, struct scan *scan, const char *start, size_t wanted);

/* Gives the end of the last whole row from `start` on. */
const char *row_end_of_whole(struct scan scan, const char *start);

void row_free(struct row *row);

#endif

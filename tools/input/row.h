/* Where a row ends, and what its fields are. */
#ifndef INPUT_ROW_H
#define INPUT_ROW_H

#include "common/buffer.h"
#include "input/fault.h"

#include <scalebloom.h>

struct dialect {
    char delimiter;
    bool is_csv;    /* fields may be quoted, as in RFC 4180 */
    bool by_blanks; /* runs of spaces and tabs separate fields */
};

struct row {
    size_t count, capacity;
    scalebloom_key *fields;
    const char *rest, *end; /* what has not been split; `rest` is NULL if all has */
    struct buffer unquoted;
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
static inline size_t row_size(const char *start, const char *newline)
{
    while (newline > start && newline[-1] == '\r')
        newline--;
    return (size_t)(newline - start);
}

/* The text in which a row's end is looked for. */
struct stretch {
    const char *end;
    bool is_final;   /* nothing follows, and it ends with a newline */
    bool is_lenient; /* a quote that is not closed as it should be spoils only its own line */
};

/* Gives the newline that ends the row at `start`, or NULL if it has not come yet. If the row
 * spans lines, `*is_tall` is set. */
const char *row_end(struct dialect dialect, const char *start, struct stretch stretch,
                    bool *is_tall);

/* Finds at least the first `wanted` fields, which last until the next call. A row of CSV with a
 * quote in it needs SIZE_MAX, since a stray one may have swallowed other rows. */
bool row_split(struct row *row, struct dialect dialect, scalebloom_key text, size_t wanted,
               struct fault *fault);

/* The quick way for a row without quotes, after which 64 bytes may be read. It gives the number of
 * its fields, at least as far as the wanted ones, or 0 if row_split must first make room for them.
 */
size_t row_split_plain(struct row *row, char delimiter, scalebloom_key text, size_t wanted,
                       bool counts_all);

/* Spreadsheets save an empty row as a line of delimiters. */
bool row_is_blank(struct dialect dialect, scalebloom_key text);

/* Fails with advice to pass this delimiter. */
bool row_suggest_delimiter(struct dialect dialect, char delimiter, const char *more,
                           struct fault *fault);

void row_free(struct row *row);

#endif

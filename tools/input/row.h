/* A record, cut into fields. Bad input ends the program. */
#ifndef ROW_H
#define ROW_H

#include "common/buffer.h"

#include <scalebloom.h>

struct row {
    char delimiter;
    bool is_csv; /* fields may be quoted, as in RFC 4180 */
    size_t count, capacity;
    scalebloom_key *fields;
    struct buffer unquoted;
};

/* Tells whether a line of CSV ends inside quotes, given whether it starts inside them. */
bool row_ends_in_quotes(const struct row *row, const char *line, const char *end, bool in_quotes);

/* Finds the fields, or at least the first `wanted`. They last until the next call. */
void row_split(struct row *row, const char *text, size_t size, size_t wanted);

/* Spreadsheets save an empty row as a line of delimiters. */
bool row_is_blank(const struct row *row, const char *text, size_t size);

/* Ends the program with advice to pass this delimiter. */
_Noreturn void row_suggest_delimiter(const struct row *row, char delimiter, const char *more);

#endif

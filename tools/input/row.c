#include "input/row.h"

#include "common/report.h"

enum {
    MAX_FIELDS = 1000000
};

static const char *find(const char *from, const char *end, char byte)
{
    return memchr(from, byte, (size_t)(end - from));
}

bool row_ends_in_quotes(const struct row *row, const char *line, const char *end, bool in_quotes)
{
    /* A quote opens only a field's start; elsewhere, as in 5" pipe, it is text. A doubled quote
     * closes and opens again. */
    const char *reopens = line;
    for (const char *quote = line; (quote = find(quote, end, '"')); quote++) {
        if (in_quotes)
            reopens = quote + 1;
        in_quotes = !in_quotes && (quote == reopens || quote[-1] == row->delimiter);
    }
    return in_quotes;
}

void row_suggest_delimiter(const struct row *row, char delimiter, const char *more)
{
    if (delimiter == '\t')
        die("its fields seem to be separated by tabs; pass -d '\\t'%s", more);
    if (delimiter == ',' && !row->is_csv)
        die("its fields seem to be separated by commas; pass --csv%s", more);
    die("its fields seem to be separated by '%c'; pass -d '%c'%s", delimiter, delimiter, more);
}

/* Takes the field whose opening quote is at `at`, and gives where it ends. The reader has seen to
 * it that the quote is closed. */
static const char *take_quoted(struct row *row, const char *at, const char *end,
                               scalebloom_key *field)
{
    const char *quote = find(++at, end, '"');
    *field = (scalebloom_key){at, (size_t)(quote - at)};
    if (quote + 1 < end && quote[1] == '"') {
        /* The room is for all the rest, so that earlier fields never move. */
        char *out = buffer_room(&row->unquoted, (size_t)(end - at));
        size_t before = row->unquoted.size;
        for (; quote + 1 < end && quote[1] == '"'; quote = find(at = quote + 2, end, '"'))
            buffer_append(&row->unquoted, at, (size_t)(quote + 1 - at));
        buffer_append(&row->unquoted, at, (size_t)(quote - at));
        *field = (scalebloom_key){out, row->unquoted.size - before};
    }
    if (++quote == end || *quote == row->delimiter)
        return quote;
    if (row->count == 1 && *quote && strchr(",;\t|", *quote))
        row_suggest_delimiter(row, *quote, "");
    die("field %zu goes on after its closing quote; a quote inside quotes must be doubled",
        row->count);
}

static void make_room(struct row *row)
{
    if (row->count >= MAX_FIELDS)
        die("it has more than the limit of %d fields", MAX_FIELDS);
    row->capacity = row->count < MAX_FIELDS / 3 ? 2 * row->count + 16 : MAX_FIELDS;
    row->fields = resize_array(row->fields, row->capacity, sizeof *row->fields);
}

void row_split(struct row *row, const char *text, size_t size, size_t wanted)
{
    const char *end = text + size;
    row->count = row->unquoted.size = 0;
    /* All of a CSV row is read, since a stray quote anywhere in it may have swallowed other rows.
     */
    for (const char *at = text; at <= end && (row->is_csv || row->count < wanted); at++) {
        if (row->count == row->capacity)
            make_room(row);
        scalebloom_key *field = &row->fields[row->count++];
        bool is_quoted = at < end && *at == '"';
        if (is_quoted && row->is_csv) {
            at = take_quoted(row, at, end, field);
            continue;
        }
        /* With other delimiters, such as the spaces of a log, a quote is more likely just text. */
        if (is_quoted && (row->delimiter == ',' || row->delimiter == ';'))
            die("field %zu is quoted; pass --csv", row->count);
        const char *stop = find(at, end, row->delimiter);
        stop = stop ? stop : end;
        *field = (scalebloom_key){at, (size_t)(stop - at)};
        at = stop;
    }
}

bool row_is_blank(const struct row *row, const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (text[i] != row->delimiter && text[i] != ' ' && text[i] != '\t')
            return false;
    return true;
}

#define _GNU_SOURCE /* memrchr */
#include "input/row.h"

#include <endian.h>
#include <stdlib.h>
#include <sys/param.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* These keep a scan's state in registers only if they become part of their caller. */
#define INLINE static inline __attribute__((always_inline))

/* One bit for each of 64 bytes, which is set if it is one of the three. */
INLINE uint64_t places_of(const char *at, const sixteen_bytes sought[3])
{
    uint64_t places = 0;
#pragma GCC unroll 4
    for (int i = 0; i < 64; i += 16) {
        sixteen_bytes bytes;
        memcpy(&bytes, at + i, sizeof bytes);
        bytes = (sixteen_bytes)((bytes == sought[0]) | (bytes == sought[1]) | (bytes == sought[2]));
#ifdef __SSE2__
        places |= (uint64_t)_mm_movemask_epi8((__m128i)bytes) << i;
#else
        /* The product gathers one bit of each byte in its top byte. */
        uint64_t words[2];
        memcpy(words, &bytes, sizeof words);
        for (int half = 0; half < 2; half++)
            places |= (le64toh(words[half]) & UINT64_MAX / 255) * UINT64_C(0x0102040810204080) >>
                      56 << (i + 8 * half);
#endif
    }
    return places;
}

INLINE struct cursor cursor_at(const struct scan *scan, const char *window)
{
    uint64_t marks = places_of(window, scan->sought);
    return (struct cursor){window, scan->end - window < 64
                                       ? marks & ((UINT64_C(1) << (scan->end - window)) - 1)
                                       : marks};
}

void row_seek(struct scan *scan, const char *start)
{
    struct dialect dialect = scan->dialect;
    scan->sought[0] = (sixteen_bytes){0} + dialect.delimiter;
    scan->sought[1] = (sixteen_bytes){0} + dialect.terminator;
    scan->sought[2] = dialect.is_csv ? (sixteen_bytes){0} + '"' : scan->sought[1];
    scan->cursor = cursor_at(scan, start);
}

/* Gives NULL at the end. */
INLINE const char *next_mark(const struct scan *scan, struct cursor *cursor)
{
    while (!cursor->marks) {
        if (scan->end - cursor->window <= 64)
            return NULL;
        *cursor = cursor_at(scan, cursor->window + 64);
    }
    const char *mark = cursor->window + __builtin_ctzll(cursor->marks);
    cursor->marks &= cursor->marks - 1;
    return mark;
}

struct quoted {
    enum {
        QUOTE_IS_TEXT,
        QUOTE_CLOSES,
        QUOTE_MAY_CLOSE, /* in text that is still to come */
        QUOTE_IS_STRAY   /* and the scan goes on right after it */
    } kind;
    const char *close;
    bool has_doubled;
};

/* All that the command knows of quotes. A quote opens only at a field's start, or after spaces
 * there; elsewhere, as in 5" pipe, it is text. Inside quotes, two stand for one. */
INLINE struct quoted follow_quote(struct scan *scan, struct cursor *cursor, char delimiter,
                                  const char *row, const char *open)
{
    const char *before = open, *at = NULL;
    while (before > row && before[-1] == ' ' && delimiter != ' ')
        before--;
    if (before > row && before[-1] != delimiter && row_after_marks(row, before) != before)
        return (struct quoted){.kind = QUOTE_IS_TEXT};
    struct quoted quoted = {.kind = QUOTE_CLOSES};
    uint64_t lines = 0;
    while ((at = next_mark(scan, cursor)) &&
           (*at != '"' || (at + 1 < scan->end && at[1] == '"' && next_mark(scan, cursor)))) {
        quoted.has_doubled |= *at == '"';
        lines += *at == '\n';
    }
    const char *after = at ? at + 1 : scan->end;
    while (lines && after < scan->end && *after == '\r')
        after++;
    bool is_too_long = after - open > MAX_RECORD && scan->is_lenient;
    if (after == scan->end && !scan->is_final && !is_too_long)
        return (struct quoted){.kind = QUOTE_MAY_CLOSE};
    if (!at || is_too_long ||
        (lines && scan->is_lenient && *after != delimiter && *after != '\n')) {
        *cursor = cursor_at(scan, open + 1);
        return (struct quoted){.kind = QUOTE_IS_STRAY};
    }
    scan->inner_lines += lines;
    quoted.close = at;
    return quoted;
}

const char *row_end_of_whole(struct scan scan, const char *start)
{
    const char delimiter = scan.dialect.delimiter;
    const char *at = scan.dialect.is_csv ? memchr(start, '"', (size_t)(scan.end - start)) : NULL;
    const char *last =
        memrchr(start, scan.dialect.terminator, (size_t)((at ? at : scan.end) - start));
    start = last ? last + 1 : start;
    if (!at)
        return start;
    /* Delimiters have no say in where a row ends, so the scan does not stop at them. */
    scan.dialect.delimiter = '"';
    row_seek(&scan, at);
    for (struct cursor cursor = scan.cursor; (at = next_mark(&scan, &cursor));) {
        if (*at != '"')
            start = at + 1;
        else if (follow_quote(&scan, &cursor, delimiter, start, at).kind == QUOTE_MAY_CLOSE)
            break;
    }
    return start;
}

static bool make_room(struct row *row)
{
    if (row->capacity == MAX_FIELDS) {
        row->state = ROW_TOO_WIDE;
        return false;
    }
    row->capacity = MIN(2 * row->capacity + 16, MAX_FIELDS);
    row->fields = resize_array(row->fields, row->capacity, sizeof *row->fields);
    return true;
}

INLINE void add_field(struct row *row, size_t *count, const char *start, size_t size)
{
    if (__builtin_expect(*count < row->capacity, 1) || make_room(row))
        row->fields[(*count)++] = (scalebloom_key){start, size};
}

static scalebloom_key undouble(struct row *row, scalebloom_key field, const char *end)
{
    /* The room is for all the rest, so that earlier fields never move. */
    const char *text = field.data;
    char *out = buffer_room(&row->unquoted, (size_t)(end - text));
    size_t size = 0;
    for (size_t at = 0; at < field.size; at += 1 + (size_t)(text[at] == '"'))
        out[size++] = text[at];
    row->unquoted.size += size;
    return (scalebloom_key){out, size};
}

/* After spaces the quotes protect delimiters but stay in the key, so that files of 1.2 keep their
 * keys. */
static inline scalebloom_key unquote(struct row *row, scalebloom_key field, struct quoted quoted,
                                     const char *end)
{
    const char *start = field.data;
    if (quoted.close + 1 != start + field.size &&
        (*start == '"' || memchr(start, '\n', field.size))) {
        row->stray = (char)(row->state ? row->stray : quoted.close[1]);
        row->state = ROW_GOES_ON;
    }
    if (*start != '"' || row->state)
        return field;
    field = (scalebloom_key){start + 1, field.size - 2};
    return quoted.has_doubled ? undouble(row, field, end) : field;
}

static const char *split_words(struct row *row, const struct scan *scan, const char *at,
                               size_t wanted)
{
    const char *ending = memchr(at, scan->dialect.terminator, (size_t)(scan->end - at));
    for (const char *end = ending ? at + row_size(at, ending) : at; at < end && row->count < wanted;
         at++) {
        const char *start = at;
        while (at < end && *at != ' ' && *at != '\t')
            at++;
        if (at > start)
            add_field(row, &row->count, start, (size_t)(at - start));
    }
    return ending;
}

/* `is_csv` is a constant. */
INLINE const char *split_fields(struct row *row, struct scan *scan, const char *start,
                                size_t wanted, bool is_csv)
{
    const char terminator = scan->dialect.terminator, *at = NULL;
    struct cursor cursor = scan->cursor;
    size_t count = 0;
    for (const char *field = start; (at = next_mark(scan, &cursor)); field = at + 1) {
        struct quoted quoted = {0};
        for (; is_csv && at && *at == '"'; at = next_mark(scan, &cursor)) {
            struct quoted found = follow_quote(scan, &cursor, scan->dialect.delimiter, start, at);
            if (found.kind == QUOTE_MAY_CLOSE)
                return NULL;
            row->state = found.kind == QUOTE_IS_STRAY ? ROW_UNCLOSED : row->state;
            quoted = found.close ? found : quoted;
        }
        if (!at)
            break;
        scalebloom_key value = {field,
                                *at == terminator ? row_size(field, at) : (size_t)(at - field)};
        value = quoted.close ? unquote(row, value, quoted, scan->end) : value;
        add_field(row, &count, value.data, value.size);
        if (*at == terminator)
            break;
        if (!is_csv && count >= wanted) {
            at = memchr(at, terminator, (size_t)(scan->end - at));
            if (at && at - cursor.window < 64)
                cursor.marks &= ~UINT64_C(1) << (at - cursor.window);
            else
                cursor = (struct cursor){at ? at - 63 : scan->end, 0};
            break;
        }
    }
    row->count = count;
    scan->cursor = cursor;
    return at;
}

const char *row_split(struct row *row, struct scan *scan, const char *start, size_t wanted)
{
    row->count = row->unquoted.size = 0;
    row->state = ROW_SOUND;
    if (scan->dialect.by_blanks)
        return split_words(row, scan, start, wanted);
    return scan->dialect.is_csv ? split_fields(row, scan, start, wanted, true)
                                : split_fields(row, scan, start, wanted, false);
}

void row_free(struct row *row)
{
    free(row->fields);
    free(row->unquoted.bytes);
}

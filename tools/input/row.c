#include "input/row.h"

#include <endian.h>
#include <stdlib.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    MAX_FIELDS = 1000000
};

static const char *find(const char *from, const char *end, char byte)
{
    return memchr(from, byte, (size_t)(end - from));
}

/* A doubled quote is text. */
static const char *closing_quote(const char *at, const char *end)
{
    while ((at = find(at, end, '"')) && at + 1 < end && at[1] == '"')
        at += 2;
    return at;
}

/* A quote opens only a field's start, or follows spaces there. Elsewhere, as in 5" pipe, it is
 * text. */
static bool opens_field(struct dialect dialect, const char *start, const char *quote)
{
    while (quote > start && quote[-1] == ' ' && dialect.delimiter != ' ')
        quote--;
    return quote == start || quote[-1] == dialect.delimiter;
}

static const char *end_after(struct dialect dialect, const char *start, const char *first,
                             struct stretch stretch)
{
    const char *newline = first;
    for (const char *at = start; dialect.is_csv && newline && (at = find(at, newline, '"')); at++) {
        if (!opens_field(dialect, start, at))
            continue;
        at = closing_quote(at + 1, stretch.end);
        if (!at)
            return !stretch.is_final ? NULL : stretch.is_lenient ? first : stretch.end - 1;
        if (at < newline)
            continue;
        newline = find(at, stretch.end, '\n');
        if (newline && stretch.is_lenient && at[1] != dialect.delimiter &&
            row_size(at + 1, newline))
            return first;
    }
    return newline;
}

const char *row_end(struct dialect dialect, const char *start, struct stretch stretch,
                    bool *is_tall)
{
    start = row_after_marks(start, stretch.end);
    const char *first = find(start, stretch.end, '\n'),
               *last = end_after(dialect, start, first, stretch);
    *is_tall = last != first;
    return last;
}

bool row_suggest_delimiter(struct dialect dialect, char delimiter, const char *more,
                           struct fault *fault)
{
    if (delimiter == '\t')
        return FAIL(fault, "its fields seem to be separated by tabs; pass -d '\\t'%s", more);
    if (delimiter == ',' && !dialect.is_csv)
        return FAIL(fault, "its fields seem to be separated by commas; pass --csv%s", more);
    return FAIL(fault, "its fields seem to be separated by '%c'; pass -d '%c'%s", delimiter,
                delimiter, more);
}

static scalebloom_key unquote(struct row *row, const char *at, const char *close)
{
    /* The room is for all the rest, so that earlier fields never move. */
    char *out = buffer_room(&row->unquoted, (size_t)(row->end - at));
    size_t size = 0;
    for (; at < close; at += 1 + (*at == '"'))
        out[size++] = *at;
    row->unquoted.size += size;
    return (scalebloom_key){out, size};
}

/* These three take the field at `*at`, and leave that at the delimiter or the end. */
static scalebloom_key take_plain(const struct row *row, char delimiter, const char **at,
                                 const char *from)
{
    const char *start = *at, *stop = find(from, row->end, delimiter);
    *at = stop ? stop : row->end;
    return (scalebloom_key){start, (size_t)(*at - start)};
}

static bool take_csv(struct row *row, struct dialect dialect, const char **at, struct fault *fault)
{
    scalebloom_key *field = &row->fields[row->count - 1];
    const char *open = *at;
    while (open < row->end && *open == ' ' && dialect.delimiter != ' ')
        open++;
    if (open == row->end || *open != '"') {
        *field = take_plain(row, dialect.delimiter, at, open);
        return true;
    }
    const char *quote = find(open + 1, row->end, '"');
    bool has_doubled = quote && quote + 1 < row->end && quote[1] == '"';
    const char *close = has_doubled ? closing_quote(quote, row->end) : quote;
    if (!close)
        return FAIL(fault, "it opens a quote that is never closed");
    /* After spaces the quotes protect delimiters, but stay in the key, as stored filters have it.
     */
    if (open > *at &&
        (close + 1 == row->end || close[1] == dialect.delimiter || !find(open, close, '\n'))) {
        *field = take_plain(row, dialect.delimiter, at, close);
        return true;
    }
    *field = has_doubled ? unquote(row, open + 1, close)
                         : (scalebloom_key){open + 1, (size_t)(close - open - 1)};
    *at = ++close;
    if (close == row->end || *close == dialect.delimiter)
        return true;
    if (row->count == 1 && *close && strchr(",;\t|", *close))
        return row_suggest_delimiter(dialect, *close, "", fault);
    return FAIL(fault,
                "field %zu goes on after its closing quote; a quote inside quotes must be doubled",
                row->count);
}

static const char *skip_while_blank(const char *at, const char *end, bool is_blank)
{
    while (at < end && (*at == ' ' || *at == '\t') == is_blank)
        at++;
    return at;
}

static scalebloom_key take_word(const struct row *row, const char **at)
{
    const char *start = skip_while_blank(*at, row->end, true);
    const char *stop = skip_while_blank(start, row->end, false);
    *at = skip_while_blank(stop, row->end, true) == row->end ? row->end : stop;
    return (scalebloom_key){start, (size_t)(stop - start)};
}

static bool make_room(struct row *row, struct fault *fault)
{
    if (row->count >= MAX_FIELDS)
        return FAIL(fault, "it has more than the limit of %d fields", MAX_FIELDS);
    row->capacity = row->count < MAX_FIELDS / 3 ? 2 * row->count + 16 : MAX_FIELDS;
    row->fields = resize_array(row->fields, row->capacity, sizeof *row->fields);
    return true;
}

bool row_split(struct row *row, struct dialect dialect, scalebloom_key text, size_t wanted,
               struct fault *fault)
{
    const char *at = text.data;
    row->end = at + text.size;
    row->count = row->unquoted.size = 0;
    for (; at <= row->end && row->count < wanted; at++) {
        if (row->count == row->capacity && !make_room(row, fault))
            return false;
        scalebloom_key *field = &row->fields[row->count++];
        if (dialect.is_csv) {
            if (!take_csv(row, dialect, &at, fault))
                return false;
        } else if (dialect.by_blanks) {
            *field = take_word(row, &at);
        } else if (*at == '"' && (dialect.delimiter == ',' || dialect.delimiter == ';')) {
            /* With other delimiters, such as the spaces of a log, a quote is more likely text. */
            return FAIL(fault, "field %zu is quoted; pass --csv", row->count);
        } else {
            *field = take_plain(row, dialect.delimiter, &at, at);
        }
    }
    row->rest = at <= row->end ? at : NULL;
    return true;
}

/* One bit for each of 64 bytes, which is set if it is this one. */
static inline uint64_t places_of(char byte, const char *at)
{
    uint64_t places = 0;
#ifdef __SSE2__
    for (int i = 0; i < 4; i++) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)at + i);
        places |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte))) << 16 * i;
    }
#else
    const uint64_t each = UINT64_C(0x0101010101010101), low = 0x7f * each;
    for (int i = 0; i < 64; i += 8) {
        uint64_t word;
        memcpy(&word, at + i, sizeof word);
        word = le64toh(word) ^ (unsigned char)byte * each;
        /* This leaves a 1 in each byte that was zero, and the product gathers them. */
        places |= ((~(((word & low) + low) | word | low) >> 7) * UINT64_C(0x0102040810204080) >> 56)
                  << i;
    }
#endif
    return places;
}

size_t row_split_plain(struct row *row, char delimiter, scalebloom_key text, size_t wanted,
                       bool counts_all)
{
    const char *start = text.data, *const end = start + text.size;
    scalebloom_key *const fields = row->fields;
    const size_t room = wanted < row->capacity ? wanted : row->capacity;
    size_t count = 0;
    for (const char *at = start; at <= end && (counts_all || count < room); at += 64) {
        uint64_t places = places_of(delimiter, at);
        /* The end closes the last field as a delimiter would. */
        if (end - at < 64)
            places = (places & ((UINT64_C(1) << (end - at)) - 1)) | UINT64_C(1) << (end - at);
        for (; places; places &= places - 1, count++) {
            if (count >= room)
                continue;
            const char *stop = at + __builtin_ctzll(places);
            fields[count] = (scalebloom_key){start, (size_t)(stop - start)};
            start = stop + 1;
        }
    }
    row->count = count < room ? count : room;
    row->rest = start <= end ? start : NULL;
    return row->rest && room < wanted ? 0 : count;
}

bool row_is_blank(struct dialect dialect, scalebloom_key text)
{
    for (const char *at = text.data, *end = at + text.size; at < end; at++)
        if (*at != dialect.delimiter && *at != ' ' && *at != '\t')
            return false;
    return true;
}

void row_free(struct row *row)
{
    free(row->fields);
    free(row->unquoted.bytes);
}

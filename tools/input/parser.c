#define _GNU_SOURCE /* memmem */
#include "input/parser.h"

#include "input/doubts.h"
#include "input/sniff.h"

#include <sys/param.h>

enum {
    MOST_WAITING = 256
};

/* What a chunk has anywhere in it. Most lack these, and their rows are spared the checks. */
struct contents {
    bool marks, quotes, other_delimiters;
};

static void hash_waiting(struct parser *parser, struct batch *batch)
{
    size_t count = parser->waiting, width = parser->row_size / sizeof(scalebloom_key);
    if (count && count == batch->count)
        batch->starts_with_number = width == 1 && keys_start_with_number(&parser->keys);
    int status =
        count ? keys_hash(&parser->keys, width, count, batch->digests + batch->count - count) : 0;
    parser->status = parser->status ? parser->status : status;
    parser->waiting = 0;
}

/* The record's fields are the last that were appended, and their structs take `size` bytes. */
static inline void keep(struct parser *parser, struct batch *batch, struct record record,
                        size_t size)
{
    if (size != parser->row_size)
        hash_waiting(parser, batch);
    if (batch->count == batch->capacity)
        batch_grow(batch);
    parser->row_size = size;
    batch->records[batch->count++] = record;
    if (++parser->waiting == parser->most_waiting)
        hash_waiting(parser, batch);
}

static bool check_marks(const struct parser *parser, const struct layout *layout,
                        scalebloom_key line, struct fault *fault)
{
    if (line.size > 2 && memcmp(line.data, "\xff\xfe", 2) == 0 &&
        memchr(line.data, '\0', line.size))
        return sniff_text(line.data, line.size, fault);
    /* The mark, U+FEFF, is also a rare kind of space. So it is suspect only in a file that began
     * with one or in a list, and not where the width of two joined rows would give them away. */
    return layout->width > 1 || layout->arguments->given & (OPTION(JSON_KEY) | OPTION(AS_IS)) ||
           !(layout->began_with_mark || parser->keys.skips_empty) ||
           !memmem(line.data, line.size, BYTE_ORDER_MARK, 3) ||
           FAIL(fault, "it has a byte order mark inside it, as when a file with no last newline is "
                       "joined to another; pass the files one by one, or --as-is");
}

/* A delimiter may end every row under a header. If it ends only some, an unquoted one earlier in
 * those rows has pushed their empty last field out. */
static bool check_padding(struct batch *batch, size_t width, uint64_t lines, struct fault *fault)
{
    if (!batch->first_row.width)
        batch->first_row = (struct first_row){width, lines, batch->keyless_count};
    return width == batch->first_row.width || batch_refuse_padding(fault);
}

static inline enum role take_row(struct parser *parser, struct batch *batch,
                                 struct contents contents, scalebloom_key text, uint64_t lines,
                                 struct fault *fault)
{
    const struct layout *layout = batch->layout;
    const struct row *row = &parser->row;
    if (row->state && !doubts_check_syntax(layout, row, fault))
        return ROLE_BAD_RECORD;
    enum role role = layout->has_header && doubts_starts_with_name(layout, *row->fields)
                         ? doubts_check_names(layout, row, fault)
                         : ROLE_KEY;
    if (role != ROLE_KEY)
        return role;
    if (((contents.other_delimiters || row->count == 1) &&
         !doubts_check_delimiter(layout, row, text, "", fault)) ||
        (contents.quotes && memchr(text.data, '"', text.size) &&
         !doubts_check_quotes(layout, row, text, &parser->trial, fault)))
        return doubts_role(layout, row);
    if (layout->width && row->count != layout->width && !doubts_check_width(layout, row, fault))
        return ROLE_BAD_RECORD;
    if (layout->width && MAX(row->count, layout->width) != batch->first_row.width &&
        !check_padding(batch, MAX(row->count, layout->width), lines, fault))
        return ROLE_BAD_FILE;
    return keys_take_row(&parser->keys, layout, row, fault);
}

static inline enum role take_record(struct parser *parser, struct batch *batch,
                                    struct contents contents, scalebloom_key text, uint64_t lines,
                                    struct fault *fault)
{
    const struct layout *layout = batch->layout;
    scalebloom_key line = {text.data, row_size(text.data, (const char *)text.data + text.size - 1)};
    if (line.size > MAX_RECORD)
        return REFUSE(ROLE_BAD_FILE, fault, "it is longer than the limit of %d MiB",
                      MAX_RECORD >> 20);
    if (contents.marks && !check_marks(parser, layout, line, fault))
        return ROLE_BAD_FILE;
    if (layout->by_columns)
        return row_is_blank(layout->dialect, line)
                   ? ROLE_BLANK
                   : take_row(parser, batch, contents, text, lines, fault);
    if (layout->has_header &&
        doubts_check_names(layout, &(struct row){.count = 1, .fields = &line}, fault) == ROLE_BLANK)
        return ROLE_BLANK;
    return keys_take_line(&parser->keys, layout->arguments, line, fault);
}

/* Returns false if the input ends here, with a fault. */
static inline bool place_record(struct parser *parser, struct batch *batch,
                                struct contents contents, struct record record, uint64_t lines)
{
    const struct arguments *arguments = batch->layout->arguments;
    struct keys *keys = &parser->keys;
    size_t fields = keys->fields.size, built = keys->built.size;
    struct fault fault;
    enum role role =
        take_record(parser, batch, contents,
                    (scalebloom_key){keys->text + record.start, record.size}, lines, &fault);
    if (role == ROLE_KEY) {
        keep(parser, batch, record, keys->fields.size - fields);
        if (arguments->time_key)
            batch->times[batch->count - 1] = keys->time;
        if (!parser->status || parser->most_waiting > 1)
            return true;
        batch->count--;
        role = parser->status == SCALEBLOOM_ENOMEM
                   ? REFUSE(ROLE_BAD_FILE, &fault, "out of memory")
                   : REFUSE(ROLE_BAD_RECORD, &fault,
                            "its key is not UTF-8, so -i could make different keys one; convert "
                            "the file with iconv");
        parser->status = 0;
    }
    keys->fields.size = fields;
    keys->built.size = built;
    if (role == ROLE_KEYLESS ? arguments->keyless != KEYLESS_FAIL
                             : role == ROLE_BAD_RECORD && is_lenient(arguments)) {
        batch_add_keyless(batch, record);
    } else if (role != ROLE_BLANK) {
        fault_note(&batch->fault, "%s", role == ROLE_KEYLESS ? "it has no key" : fault.message);
        batch->state = BATCH_BAD_LINE;
        return false;
    }
    return true;
}

static struct contents look_over(const struct layout *layout, const char *start, size_t size)
{
    bool is_csv = layout->dialect.is_csv;
    return (struct contents){
        .marks =
            layout->dialect.terminator && (memchr(start, 0xef, size) || memchr(start, 0xff, size)),
        .quotes = layout->by_columns && !is_csv && memchr(start, '"', size),
        .other_delimiters = is_csv && !layout->is_delimiter_said &&
                            (memchr(start, ';', size) || memchr(start, '\t', size)),
    };
}

static void split(struct parser *parser, struct batch *batch)
{
    const struct layout *layout = batch->layout;
    struct keys *keys = &parser->keys;
    const char *text = keys->text = batch->text.bytes, *start = text + batch->begin,
               *end = keys->end = text + batch->text.size;
    const struct contents contents = look_over(layout, start, (size_t)(end - start));
    const bool is_plain = !layout->by_columns && !layout->has_header &&
                          !layout->arguments->json_key_count && !contents.marks && !keys->trims &&
                          keys->settings.key_type <= SCALEBLOOM_KEYS_TEXT &&
                          end - start <= MAX_RECORD && parser->most_waiting > 1;
    /* Most rows that are not CSV need to be split only as far as their key. */
    const size_t wanted =
        layout->has_header || contents.quotes ? SIZE_MAX : MAX(layout->columns.last, 2);
    struct scan scan = {layout->dialect, end, .is_final = true,
                        .is_lenient = is_lenient(layout->arguments)};
    row_seek(&scan, start);
    uint64_t rows = 0, lines = 0;
    for (const char *ending = NULL; start < end;
         start = ending + 1, lines = ++rows + scan.inner_lines) {
        start = contents.marks ? row_after_marks(start, end) : start;
        ending = layout->by_columns ? row_split(&parser->row, &scan, start, wanted)
                                    : memchr(start, scan.dialect.terminator, (size_t)(end - start));
        struct record record = {(uint32_t)(start - text), (uint32_t)(ending + 1 - start)};
        if (is_plain && row_size(start, ending)) {
            keys_add_field(keys, (scalebloom_key){start, row_size(start, ending)});
            keep(parser, batch, record, sizeof(scalebloom_key));
        } else if (!place_record(parser, batch, contents, record, lines)) {
            break;
        }
    }
    hash_waiting(parser, batch);
    batch->lines = batch->opening_lines + lines;
}

void parser_parse(struct parser *parser, struct batch *batch)
{
    batch->lines = batch->opening_lines;
    if (batch->begin >= batch->text.size)
        return;
    size_t keyless = batch->keyless_count;
    parser->most_waiting = MOST_WAITING;
    split(parser, batch);
    /* The library does not say which key it refused, so they are hashed again one by one. */
    if (parser->status) {
        parser->status = 0;
        parser->most_waiting = 1;
        batch->count = batch->first_row.width = 0;
        batch->keyless_count = keyless;
        split(parser, batch);
    }
    if (parser->looks_up)
        batch->hits = scalebloom_has_digests(parser->keys.filter, batch->digests, batch->count,
                                             batch->answers);
    keys_reset(&parser->keys);
    buffer_reset(&parser->row.unquoted);
    buffer_reset(&parser->trial.unquoted);
}

#define _GNU_SOURCE /* memrchr */
#include "input/cutter.h"

#include "common/report.h"
#include "input/sniff.h"
#include "input/tuning.h"

enum {
    /* What may surround a record beyond its limit: a byte order mark, and CR CR LF. */
    MAX_TRIMMINGS = 6
};

static bool is_raw(const struct cutter *cutter)
{
    return GIVEN(cutter->arguments, ZERO);
}

static char terminator(const struct cutter *cutter)
{
    return is_raw(cutter) ? '\0' : '\n';
}

static void start_file(struct cutter *cutter)
{
    cutter->layout = layout_new(cutter->arguments);
    cutter->source = source_of(*cutter->paths);
    cutter->endings = (struct endings){.kind = is_raw(cutter) ? ENDINGS_NEWLINES : ENDINGS_UNKNOWN,
                                       .is_csv = GIVEN(cutter->arguments, CSV),
                                       .may_open = true};
    cutter->opening_lines = 0;
    cutter->has_begun = false;
}

static void end_last_line(const struct cutter *cutter, struct buffer *text)
{
    const char *end = text->bytes + text->size,
               *last = memrchr(text->bytes, terminator(cutter), text->size);
    last = last ? last + 1 : text->bytes;
    if ((is_raw(cutter) ? last : row_after_marks(last, end)) == end)
        text->size = (size_t)(last - text->bytes);
    else
        buffer_append(text, is_raw(cutter) ? "" : "\n", 1);
}

/* A long record is looked at again only once it has doubled, which keeps the work linear, or once
 * the wait is over. */
static bool read_more(struct cutter *cutter, struct batch *batch, int wait)
{
    struct buffer *text = &batch->text;
    size_t fresh = text->size, before = 0;
    buffer_room(text, chunk_size + BATCH_PADDING);
    double deadline = seconds_now() + wait * 1e-3;
    do {
        before = text->size;
        if (!source_read(&cutter->source, text, wait, &batch->fault))
            return false;
    } while (text->size > before && fresh > chunk_size && text->size < 2 * fresh &&
             text->size <= MAX_RECORD && (cutter->source.size || seconds_now() < deadline));
    if (!cutter->has_begun && !is_raw(cutter)) {
        if (!sniff_text(text->bytes, text->size, &batch->fault))
            return false;
        cutter->layout->began_with_mark =
            row_after_marks(text->bytes, text->bytes + text->size) > text->bytes;
    }
    endings_mend(&cutter->endings, text, fresh, cutter->source.has_ended);
    if (cutter->source.has_ended)
        end_last_line(cutter, text);
    memset(buffer_room(text, BATCH_PADDING), 0, BATCH_PADDING);
    return true;
}

/* Only the first file's is printed, so the others' rows must fit under it. */
static bool take_heading(struct cutter *cutter, struct batch *batch, const char *start,
                         const char *newline)
{
    if (!cutter->printed) {
        buffer_append(&batch->heading, start, (size_t)(newline + 1 - start));
        if (cutter->layout->is_settled)
            cutter->printed = cutter->layout;
        return true;
    }
    return !cutter->layout->is_settled || cutter->allows_other_headers ||
           layout_has_same_header(cutter->printed, cutter->layout) ||
           FAIL(&batch->fault, "its header differs from the first file's, so its rows would be "
                               "misread; give the files the same columns, or a run each");
}

/* Takes the lines that --skip leaves out, and the records up to the first row. */
static bool take_opening(struct cutter *cutter, struct batch *batch, struct stretch stretch)
{
    const char *text = batch->text.bytes;
    while (cutter->opening_lines < cutter->arguments->skip || !cutter->layout->is_settled) {
        const char *start = text + batch->begin,
                   *newline = memchr(start, terminator(cutter), (size_t)(stretch.end - start));
        enum opening opening = newline ? OPENING_BLANK : OPENING_UNFINISHED;
        start = is_raw(cutter) ? start : row_after_marks(start, stretch.end);
        if (cutter->opening_lines >= cutter->arguments->skip)
            opening = layout_take(cutter->layout, start, stretch, cutter->opening_lines + 1,
                                  &newline, &batch->fault);
        if (opening == OPENING_UNFINISHED || opening == OPENING_DATA)
            return opening == OPENING_DATA;
        if (opening == OPENING_BAD_FILE || (opening == OPENING_BAD_RECORD && !stretch.is_lenient) ||
            (opening == OPENING_HEADING && !take_heading(cutter, batch, start, newline))) {
            batch->state = BATCH_BAD_LINE;
            return false;
        }
        if (opening == OPENING_BAD_RECORD)
            batch_add_keyless(
                batch, (struct record){(uint32_t)(start - text), (uint32_t)(newline + 1 - start)});
        for (; start <= newline; start++) {
            batch->lines += *start == terminator(cutter);
            cutter->opening_lines += *start == terminator(cutter);
        }
        batch->begin = (size_t)(start - text);
    }
    return true;
}

static const char *after_last(const char *from, const char *end, char byte)
{
    const char *last = memrchr(from, byte, (size_t)(end - from));
    return last ? last + 1 : from;
}

/* Only a row with a quote in it can span lines. */
static const char *end_of_whole_records(const struct cutter *cutter, struct batch *batch,
                                        struct stretch stretch)
{
    struct dialect dialect = cutter->layout->dialect;
    const char *at = batch->text.bytes + batch->begin, *quote = NULL;
    while (dialect.is_csv && (quote = memchr(at, '"', (size_t)(stretch.end - at)))) {
        at = after_last(at, quote, '\n');
        bool is_tall = false;
        const char *newline = row_end(dialect, at, stretch, &is_tall);
        if (!newline)
            return at;
        struct record row = {(uint32_t)(at - batch->text.bytes), (uint32_t)(newline + 1 - at)};
        if (is_tall)
            buffer_append(&batch->tall_rows, &row, sizeof row);
        at = newline + 1;
    }
    return after_last(at, stretch.end, terminator(cutter));
}

static void swap(struct buffer *a, struct buffer *b)
{
    struct buffer kept = *a;
    *a = *b;
    *b = kept;
}

static void cut(struct cutter *cutter, struct batch *batch)
{
    struct buffer *text = &batch->text;
    struct stretch stretch = {text->bytes + text->size, cutter->source.has_ended,
                              is_lenient(cutter->arguments)};
    bool has_records =
        cutter->endings.kind != ENDINGS_UNKNOWN && take_opening(cutter, batch, stretch);
    size_t whole = has_records
                       ? (size_t)(end_of_whole_records(cutter, batch, stretch) - text->bytes)
                       : batch->begin;
    if (whole == 0)
        swap(&cutter->rest, text);
    else
        buffer_append(&cutter->rest, text->bytes + whole, text->size - whole);
    text->size = whole;
    cutter->has_begun |= whole > 0;
    if (!batch->state && cutter->rest.size > MAX_RECORD + MAX_TRIMMINGS) {
        batch->state = BATCH_BAD_LINE;
        fault_note(&batch->fault,
                   memchr(cutter->rest.bytes, terminator(cutter), cutter->rest.size)
                       ? "its quote is not closed within the limit of %d MiB"
                       : "it is longer than the limit of %d MiB",
                   MAX_RECORD >> 20);
    }
}

void cutter_cut(struct cutter *cutter, struct batch *batch, int wait)
{
    if (!cutter->layout)
        start_file(cutter);
    const struct source *source = &cutter->source;
    batch_reset(batch);
    batch->name = source_name(*cutter->paths);
    batch->layout = cutter->layout;
    swap(&cutter->rest, &batch->text);
    if (read_more(cutter, batch, wait)) {
        cut(cutter, batch);
    } else {
        batch->state = BATCH_BAD_FILE;
        batch->text.size = 0;
    }
    batch->fraction_read = source->size ? (double)source->offset / (double)source->size : -1;
    if (batch->state || !source->has_ended)
        return;
    batch->ends_file = true;
    batch->ends_input = !*++cutter->paths;
    batch->owns_layout = cutter->layout != cutter->printed;
    source_close(&cutter->source);
    cutter->layout = NULL;
}

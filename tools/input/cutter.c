#define _GNU_SOURCE /* memrchr */
#include "input/cutter.h"

#include "common/report.h"
#include "input/sniff.h"
#include "input/tuning.h"

#include <sys/param.h>

enum {
    /* What may surround a record beyond its limit: a byte order mark, and CR CR LF. */
    MAX_TRIMMINGS = 6,
    /* A first line this long with carriage returns inside it is taken for many. */
    DECIDING_BYTES = 1 << 20,
    /* UTF-16 without a byte order mark shows in this many bytes. */
    SNIFFED_BYTES = 8
};

static char terminator(const struct cutter *cutter)
{
    return cutter->layout->dialect.terminator;
}

static void start_file(struct cutter *cutter)
{
    cutter->layout = layout_new(cutter->arguments);
    cutter->source = source_of(*cutter->paths);
    cutter->endings = terminator(cutter) ? ENDINGS_UNKNOWN : ENDINGS_NEWLINES;
    cutter->opening_lines = 0;
    cutter->is_after_return = false;
}

/* A log's first line may have a progress bar in it. So carriage returns end lines only in a file
 * with no newline, or under --csv if one ends the first row. The text is all of the file so far. */
static bool decide_endings(struct cutter *cutter, const struct buffer *text, struct fault *fault)
{
    const char *start = text->bytes, *end = start + MIN(text->size, DECIDING_BYTES);
    const char *newline = memchr(start, '\n', (size_t)(end - start));
    const char *last = newline ? newline : end;
    while (last > start && last[-1] == '\r')
        last--;
    bool bare = memchr(start, '\r', (size_t)(last - start));
    bool is_all = cutter->source.has_ended || text->size >= DECIDING_BYTES;
    struct scan scan = {{cutter->layout->dialect.delimiter, '\r', true, false}, .end = last};
    if (!is_all && (!newline || (text->size < SNIFFED_BYTES && memchr(start, '\0', text->size)) ||
                    (bare && newline + 1 == end)))
        return true;
    if (bare && newline && cutter->layout->dialect.is_csv && row_end_of_whole(scan, start) > start)
        newline = NULL;
    cutter->endings = bare && !newline ? ENDINGS_RETURNS : ENDINGS_NEWLINES;
    bool is_in_doubt = bare && newline && !cutter->layout->dialect.is_csv &&
                       (newline + 1 == start + text->size || cutter->layout->has_header);
    return !is_in_doubt || GIVEN(cutter->arguments, AS_IS) ||
           FAIL(fault, "its first line has carriage returns inside it; pipe it through \"tr '\\r' "
                       "'\\n'\" if they end lines, or pass --as-is");
}

static void mend_returns(struct cutter *cutter, struct buffer *text, size_t fresh)
{
    size_t size = fresh;
    for (size_t at = fresh; at < text->size; at++) {
        char byte = text->bytes[at];
        if (byte != '\n' || !cutter->is_after_return)
            text->bytes[size++] = (char)(byte == '\r' ? '\n' : byte);
        cutter->is_after_return = byte == '\r';
    }
    text->size = size;
}

static void end_last_line(const struct cutter *cutter, struct buffer *text)
{
    const char *end = text->bytes + text->size,
               *last = memrchr(text->bytes, terminator(cutter), text->size);
    last = last ? last + 1 : text->bytes;
    if ((terminator(cutter) ? row_after_marks(last, end) : last) == end)
        text->size = (size_t)(last - text->bytes);
    else
        buffer_append(text, &cutter->layout->dialect.terminator, 1);
}

/* A long record is looked at again only once it has doubled, which keeps the work linear, or once
 * the wait is over. */
static bool read_more(struct cutter *cutter, struct batch *batch, int wait)
{
    struct buffer *text = &batch->text;
    size_t fresh = text->size, before = 0;
    buffer_room(text, chunk_size + ROW_PADDING);
    double deadline = seconds_now() + wait * 1e-3;
    do {
        before = text->size;
        if (!source_read(&cutter->source, text, wait, &batch->fault))
            return false;
    } while (text->size > before && fresh > chunk_size && text->size < 2 * fresh &&
             text->size <= MAX_RECORD + MAX_TRIMMINGS &&
             (cutter->source.size || seconds_now() < deadline));
    memset(buffer_room(text, ROW_PADDING), 0, ROW_PADDING);
    if (cutter->endings == ENDINGS_UNKNOWN) {
        if (!sniff_text(text->bytes, text->size, &batch->fault) ||
            !decide_endings(cutter, text, &batch->fault))
            return false;
        cutter->layout->began_with_mark =
            row_after_marks(text->bytes, text->bytes + text->size) > text->bytes;
        fresh = 0;
    }
    if (cutter->endings == ENDINGS_RETURNS)
        mend_returns(cutter, text, fresh);
    if (cutter->source.has_ended)
        end_last_line(cutter, text);
    memset(buffer_room(text, ROW_PADDING), 0, ROW_PADDING);
    return true;
}

/* Only the first file's header is printed, so the others' rows must fit under it. */
static bool take_heading(struct cutter *cutter, struct batch *batch, const char *start,
                         const char *ending)
{
    if (!cutter->printed) {
        buffer_append(&batch->heading, start, (size_t)(ending + 1 - start));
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
static bool take_opening(struct cutter *cutter, struct batch *batch, struct scan scan)
{
    const char *text = batch->text.bytes;
    while (cutter->opening_lines < cutter->arguments->skip || !cutter->layout->is_settled) {
        const char *start = text + batch->begin,
                   *ending = memchr(start, terminator(cutter), (size_t)(scan.end - start));
        enum role role = ending ? ROLE_BLANK : ROLE_UNFINISHED;
        start = terminator(cutter) ? row_after_marks(start, scan.end) : start;
        if (cutter->opening_lines >= cutter->arguments->skip)
            role = layout_take(cutter->layout, start, scan, cutter->opening_lines + 1, &ending,
                               &batch->fault);
        if (role == ROLE_UNFINISHED || role == ROLE_KEY)
            return role == ROLE_KEY;
        if (role == ROLE_BAD_FILE || (role == ROLE_BAD_RECORD && !scan.is_lenient) ||
            (role == ROLE_HEADING && !take_heading(cutter, batch, start, ending))) {
            batch->state = BATCH_BAD_LINE;
            return false;
        }
        if (role == ROLE_BAD_RECORD)
            batch_add_keyless(
                batch, (struct record){(uint32_t)(start - text), (uint32_t)(ending + 1 - start)});
        for (; start <= ending; start++) {
            batch->opening_lines += *start == terminator(cutter);
            cutter->opening_lines += *start == terminator(cutter);
        }
        batch->begin = (size_t)(start - text);
    }
    return true;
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
    struct scan scan = {.end = text->bytes + text->size,
                        .is_final = cutter->source.has_ended,
                        .is_lenient = is_lenient(cutter->arguments)};
    bool has_begun = cutter->endings != ENDINGS_UNKNOWN && text->size;
    if (cutter->prints_mark && has_begun && cutter->layout->began_with_mark)
        buffer_append(&batch->heading, BYTE_ORDER_MARK, sizeof BYTE_ORDER_MARK - 1);
    cutter->prints_mark &= !has_begun;
    bool has_records = cutter->endings != ENDINGS_UNKNOWN && take_opening(cutter, batch, scan);
    scan.dialect = cutter->layout->dialect;
    size_t whole = has_records
                       ? (size_t)(row_end_of_whole(scan, text->bytes + batch->begin) - text->bytes)
                       : batch->begin;
    if (whole == 0)
        swap(&cutter->rest, text);
    else
        buffer_append(&cutter->rest, text->bytes + whole, text->size - whole);
    text->size = whole;
    /* Under --lenient a quote is stray once it has been open for the limit. It may open at the end
     * of a line of that length, so twice the limit may have to be read. */
    bool is_quoted = cutter->rest.size > MAX_RECORD &&
                     memchr(cutter->rest.bytes, terminator(cutter), cutter->rest.size);
    if (!batch->state &&
        cutter->rest.size > (is_quoted && scan.is_lenient ? 2U : 1U) * MAX_RECORD + MAX_TRIMMINGS) {
        batch->state = BATCH_BAD_LINE;
        fault_note(&batch->fault,
                   is_quoted ? "its quote is not closed within the limit of %d MiB"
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

#include "input/layout.h"

#include "common/report.h"
#include "input/doubts.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const char usual_delimiters[] = ",;\t|";

static void check_options(const struct arguments *arguments)
{
    refuse_together(arguments, OPTION(JSON_KEY),
                    OPTION(KEY) | OPTION(DELIMITER) | OPTION(CSV) | OPTION(WORDS) | OPTION(HEADER) |
                        OPTION(ZERO));
    refuse_together(arguments, OPTION(CSV), OPTION(ZERO) | OPTION(WORDS));
    refuse_together(arguments, OPTION(WORDS), OPTION(DELIMITER));
    if (GIVEN(arguments, DELIMITER) && !arguments->key && !GIVEN(arguments, CSV))
        die("-d needs -k or --csv");
    if (GIVEN(arguments, WORDS) && !arguments->key)
        die("-w needs -k");
    if ((arguments->time_key || arguments->null_count) &&
        !(arguments->given & (OPTION(KEY) | OPTION(CSV) | OPTION(JSON_KEY))))
        die("--%s needs -k, --csv or --json-key", arguments->time_key ? "time-key" : "null");
    if (arguments->time_format && !arguments->time_key)
        die("--time-format needs --time-key");
    if (arguments->time_format && strstr(arguments->time_format, "%Z"))
        die("--time-format cannot tell a zone's offset from its name; write the name in place of "
            "%%Z");
    if (GIVEN(arguments, CSV) && arguments->delimiter == '"')
        die("-d cannot be the quote of --csv");
}

struct layout *layout_new(const struct arguments *arguments)
{
    check_options(arguments);
    struct layout *layout = resize_array(NULL, 1, sizeof *layout);
    *layout = (struct layout){
        .arguments = arguments,
        .by_columns = arguments->key || GIVEN(arguments, CSV),
        .is_delimiter_said = GIVEN(arguments, DELIMITER) || GIVEN(arguments, WORDS),
        .dialect = {GIVEN(arguments, CSV) ? ',' : '\t', GIVEN(arguments, ZERO) ? '\0' : '\n',
                    GIVEN(arguments, CSV), GIVEN(arguments, WORDS)},
        .columns = columns_parse(arguments->key ? arguments->key : "1-",
                                 arguments->json_key_count ? NULL : arguments->time_key),
    };
    if (GIVEN(arguments, DELIMITER))
        layout->dialect.delimiter = arguments->delimiter;
    if (!layout->by_columns)
        layout->dialect.delimiter = layout->dialect.terminator;
    layout->has_header = GIVEN(arguments, HEADER) || layout->columns.named;
    layout->is_settled = !layout->by_columns && !layout->has_header;
    return layout;
}

void layout_free(struct layout *layout)
{
    if (!layout)
        return;
    free(layout->columns.choices);
    free(layout->text.bytes);
    row_free(&layout->first_row);
    free(layout);
}

static const char *split_first(struct layout *layout, struct dialect dialect, const char *start,
                               struct scan scan)
{
    scan.dialect = dialect;
    row_seek(&scan, start);
    return row_split(&layout->first_row, &scan, start, SIZE_MAX);
}

static size_t count_names(const struct layout *layout)
{
    return layout->first_row.state ? 0 : columns_count_in(&layout->columns, &layout->first_row);
}

/* Takes the one dialect under which the header has the named columns, if the options' does not.
 * Where none has all, the one with the most gives the message. Returns false if that depends on
 * text that has not come yet. */
static bool follow_header(struct layout *layout, scalebloom_key line, struct scan scan)
{
    if (!split_first(layout, layout->dialect, line.data, scan))
        return false;
    size_t most = count_names(layout);
    if (most == layout->columns.named &&
        (layout->dialect.is_csv || !memchr(line.data, '"', line.size)))
        return true;
    struct dialect fitting = layout->dialect;
    int fits = 0;
    for (const char *delimiter = usual_delimiters; *delimiter; delimiter++) {
        struct dialect dialect = {*delimiter, '\n', true, false};
        if (!split_first(layout, dialect, line.data, scan))
            return false;
        size_t names = count_names(layout);
        fits = names > most ? 1 : fits + (names == most);
        fitting = names >= most ? dialect : fitting;
        most = names > most ? names : most;
    }
    layout->dialect = most && fits == 1 ? fitting : layout->dialect;
    return true;
}

/* Gives the delimiter of a line such as sep=; or "sep=;", or 0. */
static char noted_by_excel(const char *line, size_t size)
{
    size_t quotes = size == sizeof "\"sep=;" && line[0] == '"' && line[size - 1] == '"';
    bool is_note = size == sizeof "sep=" + 2 * quotes && memcmp(line + quotes, "sep=", 4) == 0;
    return (char)(is_note && line[quotes + 4] != '"' ? line[quotes + 4] : 0);
}

static enum role follow_note(struct layout *layout, char delimiter, uint64_t line,
                             struct fault *fault)
{
    if (layout->is_delimiter_said &&
        (delimiter != layout->dialect.delimiter || layout->dialect.by_blanks))
        return REFUSE(ROLE_BAD_FILE, fault,
                      "it names another delimiter than the options; leave out -d and -w, or pass "
                      "--skip %" PRIu64,
                      line);
    layout->dialect.is_csv |= !layout->is_delimiter_said;
    layout->dialect.delimiter = delimiter;
    layout->is_delimiter_said = true;
    return ROLE_HEADING;
}

static enum role take_first_row(struct layout *layout, scalebloom_key text, struct fault *fault)
{
    const struct row *row = &layout->first_row;
    layout->text.size = 0;
    buffer_append(&layout->text, text.data, text.size);
    memset(buffer_room(&layout->text, ROW_PADDING), 0, ROW_PADDING);
    split_first(layout, layout->dialect, layout->text.bytes,
                (struct scan){.end = layout->text.bytes + text.size, .is_final = true});
    if (!doubts_check_first(layout, fault) ||
        !columns_find(&layout->columns, row, layout->title_advice, fault))
        return layout->has_header ? ROLE_BAD_FILE : doubts_role(layout, row);
    if ((layout->has_header || layout->dialect.is_csv) && !GIVEN(layout->arguments, AS_IS))
        layout->width = row->count;
    for (size_t i = 0; layout->has_header && i < row->count; i++)
        layout->name_sizes[doubts_first_byte(row->fields[i])] |= UINT64_C(1)
                                                                 << row->fields[i].size % 64;
    layout->is_delimiter_said |= layout->has_header;
    layout->is_settled = true;
    return layout->has_header ? ROLE_HEADING : ROLE_KEY;
}

enum role layout_take(struct layout *layout, const char *start, struct scan scan, uint64_t line,
                      const char **ending, struct fault *fault)
{
    *ending = memchr(start, layout->dialect.terminator, (size_t)(scan.end - start));
    if (!*ending)
        return ROLE_UNFINISHED;
    scalebloom_key text = {start, row_size(start, *ending)};
    bool is_split = layout->by_columns && layout->dialect.terminator;
    bool header_may_say = is_split && layout->columns.named && !layout->is_delimiter_said;
    /* Until a header has said which delimiter the file has, an empty row may be of any. */
    if (!text.size || (is_split && row_is_blank(layout->dialect, text)) ||
        (header_may_say && strspn(start, " ,;\t|") >= text.size))
        return ROLE_BLANK;
    if (is_split && noted_by_excel(start, text.size))
        return follow_note(layout, noted_by_excel(start, text.size), line, fault);
    if (header_may_say && !follow_header(layout, text, scan))
        return ROLE_UNFINISHED;
    if (!(*ending = split_first(layout, layout->dialect, start, scan)))
        return ROLE_UNFINISHED;
    (void)snprintf(layout->title_advice, sizeof layout->title_advice,
                   "; pass --skip %" PRIu64 " if line %" PRIu64 " is a title", line, line);
    return take_first_row(layout, (scalebloom_key){start, (size_t)(*ending + 1 - start)}, fault);
}

bool layout_has_same_header(const struct layout *a, const struct layout *b)
{
    bool is_same =
        a->first_row.count == b->first_row.count && a->dialect.delimiter == b->dialect.delimiter;
    for (size_t i = 0; is_same && i < a->first_row.count; i++)
        is_same = columns_are_alike(a->first_row.fields[i], b->first_row.fields[i]);
    return is_same;
}

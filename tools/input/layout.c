#include "input/layout.h"

#include "common/report.h"

#include <ctype.h>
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
        .is_delimiter_named = GIVEN(arguments, DELIMITER) || GIVEN(arguments, WORDS),
        .dialect = {GIVEN(arguments, CSV) ? ',' : '\t', GIVEN(arguments, CSV),
                    GIVEN(arguments, WORDS)},
        .columns = columns_parse(arguments->key ? arguments->key : "1-"),
    };
    if (GIVEN(arguments, DELIMITER))
        layout->dialect.delimiter = arguments->delimiter;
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

/* How well the first row fits the columns when it is read in this way. Numbers leave no doubt only
 * if the row is a header, or could not have those fields as one. */
static enum fit fit_under(struct layout *layout, struct dialect dialect, const char *start,
                          struct stretch stretch)
{
    const struct columns *columns = &layout->columns;
    struct row *row = &layout->first_row;
    const char *newline = row_end(dialect, start, stretch, &(bool){false});
    if (!newline || !row_split(row, dialect, (scalebloom_key){start, row_size(start, newline)},
                               SIZE_MAX, &(struct fault){0}))
        return FIT_NONE;
    if (columns->named)
        return columns_fit(columns, row);
    /* A space after it marks it as the punctuation of a title or a name. */
    for (size_t i = 1; i < row->count; i++)
        if (row->fields[i].size && *(const char *)row->fields[i].data == ' ' &&
            dialect.delimiter != layout->dialect.delimiter)
            return FIT_NONE;
    return row->count > 1 && (layout->has_header || columns->needed > 1) ? FIT_EXACT : FIT_NONE;
}

/* Takes another delimiter if it alone fits better than the default. */
static void choose_dialect(struct layout *layout, const char *start, struct stretch stretch)
{
    enum fit own = fit_under(layout, layout->dialect, start, stretch), best = own;
    struct dialect chosen = layout->dialect;
    for (const char *other = usual_delimiters; *other; other++) {
        struct dialect dialect = {*other, true, false};
        enum fit fit = fit_under(layout, dialect, start, stretch);
        if (fit <= own || fit < best || layout->first_row.count < 2)
            continue;
        chosen = fit > best ? dialect : layout->dialect;
        best = fit;
    }
    /* A tab-separated header whose names are quoted is CSV. */
    if (own == FIT_ALIKE && best == own && *start == '"')
        chosen.is_csv = true;
    layout->is_delimiter_named = chosen.delimiter != layout->dialect.delimiter;
    layout->refuses_tabs =
        layout->is_delimiter_named && !layout->dialect.is_csv && !layout->columns.named;
    layout->dialect = chosen;
}

/* Gives a delimiter that the row seems to have in place of ours, or 0. One that follows a decimal
 * comma is in a later field than the first, where only a space after it marks it as prose. */
static char other_delimiter(const struct layout *layout)
{
    const struct row *row = &layout->first_row;
    const char *text = layout->text.bytes;
    bool is_csv = layout->dialect.is_csv;
    if (layout->is_delimiter_named || layout->columns.named || (!is_csv && row->count > 1))
        return 0;
    for (size_t i = 0; i < row->count; i++) {
        const char *field = row->fields[i].data, *end = field + row->fields[i].size;
        bool is_in_text = (uintptr_t)field - (uintptr_t)text < layout->text.size;
        if (is_csv && (!is_in_text || memchr(field, '"', row->fields[i].size) ||
                       (field > text && field[-1] == '"')))
            continue;
        for (const char *other = i ? ";\t" : is_csv ? ";\t|" : ";,| "; *other; other++) {
            const char *found = memchr(field, *other, row->fields[i].size);
            if (found &&
                (!i || found + 1 == end || found[1] != ' ' || isdigit((unsigned char)*field)))
                return *other;
        }
    }
    return 0;
}

static void note_names(struct layout *layout)
{
    for (size_t i = 0; i < layout->first_row.count; i++) {
        scalebloom_key name = columns_bare_name(layout->first_row.fields[i]);
        int first = name.size ? *(const unsigned char *)name.data : ' ';
        layout->starts_name[tolower(first)] = layout->starts_name[toupper(first)] = true;
        for (size_t size = name.size; size <= name.size + 2; size++)
            layout->name_sizes |= UINT64_C(1) << size % 64;
        layout->name_sizes |= UINT64_C(1) << layout->first_row.fields[i].size % 64;
    }
    layout->starts_name[' '] = true;
}

/* A spreadsheet pads a title with empty fields, so it can pass for a header. */
static bool check_title(const struct layout *layout, struct fault *fault)
{
    const struct row *row = &layout->first_row;
    bool is_title = layout->has_header && row->count > 1 && !layout->columns.named;
    for (size_t i = 1; i < row->count; i++)
        is_title &= !row->fields[i].size;
    return !is_title || (row->count == 2 && layout->columns.needed == 1) ||
           FAIL(fault, "it has a name only for its first column%s", layout->title_advice);
}

static enum opening take_first_row(struct layout *layout, scalebloom_key text, struct fault *fault)
{
    struct row *row = &layout->first_row;
    struct dialect dialect =
        layout->by_columns ? layout->dialect : (struct dialect){.delimiter = '\n'};
    enum opening bad = layout->has_header ? OPENING_BAD_FILE : OPENING_BAD_RECORD;
    layout->text.size = 0;
    buffer_append(&layout->text, text.data, text.size + 1);
    if (!row_split(row, dialect, (scalebloom_key){layout->text.bytes, text.size}, SIZE_MAX, fault))
        return bad;
    char other = '\0', more[160];
    if (layout->by_columns && (other = other_delimiter(layout))) {
        (void)snprintf(more, sizeof more, ", or -d '%s' if they are not%s",
                       dialect.is_csv ? "," : "\\t", layout->title_advice);
        row_suggest_delimiter(dialect, other, more, fault);
        return OPENING_BAD_FILE;
    }
    if (!check_title(layout, fault) ||
        !columns_find(&layout->columns, row, layout->title_advice, fault))
        return bad;
    if (dialect.is_csv || (layout->has_header && !dialect.by_blanks))
        layout->width = row->count;
    if (layout->has_header && row->count > 1)
        note_names(layout);
    layout->is_settled = true;
    return layout->has_header ? OPENING_HEADING : OPENING_DATA;
}

enum opening layout_take(struct layout *layout, const char *start, struct stretch stretch,
                         uint64_t line, const char **newline, struct fault *fault)
{
    static const char excel_note[] = "sep=";
    bool is_raw = GIVEN(layout->arguments, ZERO);
    *newline = memchr(start, is_raw ? '\0' : '\n', (size_t)(stretch.end - start));
    if (!*newline)
        return OPENING_UNFINISHED;
    scalebloom_key text = {start, is_raw ? (size_t)(*newline - start) : row_size(start, *newline)};
    if (layout->by_columns ? row_is_blank(layout->dialect, text) : !text.size)
        return OPENING_BLANK;
    if (layout->dialect.is_csv && text.size == sizeof excel_note &&
        memcmp(start, excel_note, sizeof excel_note - 1) == 0 && start[text.size - 1] != '"') {
        layout->dialect.delimiter = start[text.size - 1];
        layout->is_delimiter_named = true;
        return OPENING_HEADING;
    }
    if (!is_raw && !row_end(layout->dialect, start, stretch, &(bool){false}))
        return OPENING_UNFINISHED;
    if (!is_raw && layout->by_columns && !layout->is_delimiter_named) {
        if (row_is_blank((struct dialect){.delimiter = *start}, text) && *start &&
            strchr(usual_delimiters, *start))
            return OPENING_BLANK;
        choose_dialect(layout, start, stretch);
    }
    if (!is_raw) {
        *newline = row_end(layout->dialect, start, stretch, &(bool){false});
        if (!*newline)
            return OPENING_UNFINISHED;
        text.size = row_size(start, *newline);
    }
    (void)snprintf(layout->title_advice, sizeof layout->title_advice,
                   "; pass --skip %" PRIu64 " if line %" PRIu64 " is a title", line, line);
    return take_first_row(layout, text, fault);
}

bool layout_has_same_header(const struct layout *a, const struct layout *b)
{
    bool is_same =
        a->first_row.count == b->first_row.count && a->dialect.delimiter == b->dialect.delimiter;
    for (size_t i = 0; is_same && i < a->first_row.count; i++)
        is_same = columns_are_alike(a->first_row.fields[i], b->first_row.fields[i]);
    return is_same;
}

#include "input/doubts.h"

#include <sys/param.h>

static bool suggest_csv(char delimiter, struct fault *fault)
{
    return FAIL(fault,
                "it has a quoted field; pass --csv -d '%s', or --as-is if quotes are just text",
                delimiter == '\t' ? "\\t" : (char[]){delimiter, '\0'});
}

static bool suggest_delimiter(const struct layout *layout, char other, const char *advice,
                              struct fault *fault)
{
    return FAIL(fault,
                "its fields seem to be separated by %s; pass -d '%s', or -d '%c' if they are not%s",
                other == '\t' ? "tabs" : (char[]){'\'', other, '\'', '\0'},
                other == '\t' ? "\\t" : (char[]){other, '\0'}, layout->dialect.delimiter, advice);
}

bool doubts_check_syntax(const struct layout *layout, const struct row *row, struct fault *fault)
{
    if (row->state == ROW_TOO_WIDE)
        return FAIL(fault, "it has more than the limit of %d fields", MAX_FIELDS);
    if (row->state == ROW_UNCLOSED)
        return FAIL(fault, "it opens a quote that is never closed");
    if (row->state == ROW_GOES_ON && !layout->is_delimiter_said && row->stray &&
        strchr(";\t|", row->stray))
        return suggest_delimiter(layout, row->stray, "", fault);
    return !row->state ||
           FAIL(fault,
                "a field goes on after its closing quote; a quote inside quotes must be doubled");
}

/* Gives a character outside quotes that may be the row's true delimiter, or 0. The semicolon of
 * "1,50;2,25" is one, but that of "Lee; Kim" is prose, as its space shows. */
static char other_delimiter(const struct row *row, scalebloom_key text)
{
    for (size_t i = 0; i < row->count; i++) {
        const char *field = row->fields[i].data, *end = field + row->fields[i].size;
        bool is_bare = (uintptr_t)field - (uintptr_t)text.data < text.size &&
                       (field == text.data || field[-1] != '"');
        for (const char *at = field; is_bare && at < end && *at != '"'; at++)
            if (*at == '\t' || (*at == ';' && (at[1] != ' ' || row->count == 1)) ||
                (*at == '|' && row->count == 1))
                return *at;
    }
    return 0;
}

bool doubts_check_delimiter(const struct layout *layout, const struct row *row, scalebloom_key text,
                            const char *advice, struct fault *fault)
{
    if (layout->is_delimiter_said || GIVEN(layout->arguments, AS_IS))
        return true;
    if (layout->dialect.is_csv) {
        char other = other_delimiter(row, text);
        return !other || suggest_delimiter(layout, other, advice, fault);
    }
    for (const char *other = ",;| "; row->count == 1 && *other; other++)
        if (memchr(row->fields->data, *other, row->fields->size))
            return FAIL(fault,
                        "it has no tab; pass --csv for commas, -w for words, or -d with what "
                        "separates its fields%s%s",
                        layout->columns.needed == 1 ? ", which is -d '\\t' if it has only one" : "",
                        advice);
    return true;
}

/* With a delimiter such as the spaces of a log, or a tab that -d names, a quote is likely text. */
bool doubts_check_quotes(const struct layout *layout, const struct row *row, scalebloom_key text,
                         struct row *trial, struct fault *fault)
{
    const struct arguments *arguments = layout->arguments;
    char delimiter = layout->dialect.delimiter;
    if (arguments->given & (OPTION(AS_IS) | OPTION(WORDS) | OPTION(ZERO)) ||
        (GIVEN(arguments, DELIMITER) && !strchr(",;|", delimiter)))
        return true;
    struct scan scan = {
        {delimiter, '\n', true, false}, (const char *)text.data + text.size, .is_final = true};
    row_seek(&scan, text.data);
    row_split(trial, &scan, text.data, SIZE_MAX);
    bool differs = trial->state == ROW_UNCLOSED || trial->count != row->count;
    for (const struct choice *choice = layout->columns.choices;
         !trial->state && choice < layout->columns.choices + layout->columns.count; choice++)
        for (size_t i = choice->first; !differs && i <= MIN(choice->last, row->count); i++)
            differs = !row_are_same(row->fields[i - 1], trial->fields[i - 1]);
    return !differs || suggest_csv(delimiter, fault);
}

/* Under a header a row may leave out its last fields, or end with empty ones. */
bool doubts_check_width(const struct layout *layout, const struct row *row, struct fault *fault)
{
    bool is_shifted = !layout->has_header;
    for (size_t i = layout->width; i < row->count; i++)
        is_shifted |= row->fields[i].size > 0;
    bool may_be_from_r = layout->has_header && row->count == layout->width + 1;
    return !is_shifted ||
           FAIL(fault,
                "it has %zu fields, but the %s has %zu; quote any delimiter in a field%s%s, or "
                "--as-is if rows may differ",
                row->count, layout->has_header ? "header" : "first row", layout->width,
                layout->title_advice,
                may_be_from_r ? " or has no name for the first column, and choose columns by number"
                              : "");
}

bool doubts_check_first(const struct layout *layout, struct fault *fault)
{
    const struct row *row = &layout->first_row;
    scalebloom_key text = {layout->text.bytes, layout->text.size};
    if (!doubts_check_syntax(layout, row, fault))
        return false;
    if (!layout->by_columns || GIVEN(layout->arguments, AS_IS))
        return true;
    /* A name is found with its quotes too, but the values under it would keep theirs. */
    if (layout->columns.named)
        return layout->dialect.is_csv || layout->dialect.by_blanks ||
               doubts_first_byte(*row->fields) != '"' ||
               suggest_csv(layout->dialect.delimiter, fault);
    /* A spreadsheet pads a title with empty fields, so it can pass for a header. */
    bool is_title = layout->has_header && row->count > 1 + (layout->columns.needed == 1);
    for (size_t i = 1; i < row->count; i++)
        is_title &= !row->fields[i].size;
    if (is_title)
        return FAIL(fault, "it has a name only for its first column%s, or --as-is",
                    layout->title_advice);
    return doubts_check_delimiter(layout, row, text, layout->title_advice, fault);
}

static size_t count_of(scalebloom_key field, const struct row *row)
{
    size_t count = 0;
    for (size_t i = 0; i < row->count; i++)
        count += row_are_same(field, row->fields[i]);
    return count;
}

/* Files that were joined with cat keep their headers. */
enum role doubts_check_names(const struct layout *layout, const struct row *row,
                             struct fault *fault)
{
    const struct row *header = &layout->first_row;
    bool is_same = row->count == header->count,
         has_all = is_same && !GIVEN(layout->arguments, AS_IS);
    for (size_t i = 0; is_same && i < row->count; i++)
        is_same = row_are_same(row->fields[i], header->fields[i]);
    for (size_t i = 0; !is_same && has_all && i < row->count; i++)
        has_all = count_of(header->fields[i], row) == count_of(header->fields[i], header);
    if (is_same || !has_all)
        return is_same ? ROLE_BLANK : ROLE_KEY;
    return REFUSE(ROLE_BAD_FILE, fault,
                  "it is the header of a file with other columns, so the rows after it would be "
                  "misread; give each file a run of its own, or pass --as-is if it is data");
}

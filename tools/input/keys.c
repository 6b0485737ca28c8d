#include "input/keys.h"

#include "common/report.h"
#include "input/folding.h"
#include "input/json_key.h"

#include <inttypes.h>
#include <stdio.h>

struct keys keys_choose(const struct arguments *arguments, bool skips_empty)
{
    refuse_together(arguments, OPTION(JSON_KEY),
                    OPTION(KEY) | OPTION(DELIMITER) | OPTION(CSV) | OPTION(HEADER) | OPTION(ZERO));
    refuse_together(arguments, OPTION(CSV), OPTION(ZERO));
    if (arguments->json_key)
        need_interop("--json-key");
    struct keys keys = {
        .arguments = arguments,
        .skips_empty = skips_empty && !GIVEN(arguments, ZERO),
        .by_columns = arguments->key || GIVEN(arguments, CSV),
        .row.is_csv = GIVEN(arguments, CSV),
    };
    if (GIVEN(arguments, DELIMITER) && !keys.by_columns)
        die("-d needs -k or --csv");
    if (keys.row.is_csv && arguments->delimiter == '"')
        die("-d cannot be the quote of --csv");
    if (keys.by_columns)
        keys.columns = columns_parse(arguments->key ? arguments->key : "1-");
    keys.has_header = GIVEN(arguments, HEADER) || keys.columns.has_names;
    return keys;
}

void keys_start_file(struct keys *keys)
{
    keys->before_first_row = true;
    keys->header_fields = 0;
    keys->delimiter_is_named = GIVEN(keys->arguments, DELIMITER);
    keys->row.delimiter = keys->row.is_csv ? ',' : '\t';
    if (keys->delimiter_is_named)
        keys->row.delimiter = keys->arguments->delimiter;
}

/* Read with the wrong delimiter, a row's first field has the right one in it. That is so even where
 * numbers have decimal commas. */
static void refuse_other_delimiter(const struct keys *keys, const char *text)
{
    const struct row *row = &keys->row;
    if (keys->delimiter_is_named || (row->is_csv ? *text == '"' : row->count > 1))
        return;
    char more[160];
    (void)snprintf(more, sizeof more, ", or -d '%s' if they are not%s", row->is_csv ? "," : "\\t",
                   keys->title_advice);
    for (const char *other = row->is_csv ? ";\t|" : ";,| "; *other; other++)
        if (memchr(row->fields[0].data, *other, row->fields[0].size))
            row_suggest_delimiter(row, *other, more);
}

static enum record_role take_first_row(struct keys *keys, scalebloom_key *key, uint64_t line)
{
    static const char excel_note[] = "sep=";
    const char *text = key->data;
    struct row *row = &keys->row;
    if (row->is_csv && key->size == sizeof excel_note &&
        memcmp(text, excel_note, sizeof excel_note - 1) == 0 && text[key->size - 1] != '"') {
        row->delimiter = text[key->size - 1];
        keys->delimiter_is_named = true;
        return ROLE_HEADING;
    }
    keys->before_first_row = false;
    (void)snprintf(keys->title_advice, sizeof keys->title_advice,
                   "; pass --skip %" PRIu64 " if line %" PRIu64 " is a title", line, line);
    row_split(row, text, key->size, SIZE_MAX);
    refuse_other_delimiter(keys, text);
    columns_find_names(&keys->columns, row, keys->title_advice);
    *key = columns_key(&keys->columns, row, keys->folding, keys->title_advice);
    keys->header_fields = keys->has_header ? row->count : 0;
    return keys->has_header ? ROLE_HEADING : ROLE_DATA;
}

/* A row may leave out its last fields or end with empty ones. One with more has been shifted. */
static void check_width(const struct keys *keys)
{
    const struct row *row = &keys->row;
    for (size_t i = 0; i < row->count && !row->is_csv; i++) {
        const char *field = row->fields[i].data;
        if (row->fields[i].size && *field == '"' &&
            !memchr(field + 1, '"', row->fields[i].size - 1))
            die("field %zu opens a quote and does not close it; pass --csv, and -d for a delimiter "
                "other than a comma",
                i + 1);
    }
    for (size_t i = keys->header_fields; i < row->count; i++)
        if (row->fields[i].size)
            die("it has %zu fields, but the header has %zu%s", row->count, keys->header_fields,
                keys->title_advice);
}

static enum record_role take_row(struct keys *keys, scalebloom_key *key, uint64_t line)
{
    if (row_is_blank(&keys->row, key->data, key->size))
        return ROLE_BLANK;
    if (keys->before_first_row)
        return take_first_row(keys, key, line);
    row_split(&keys->row, key->data, key->size, keys->has_header ? SIZE_MAX : keys->columns.last);
    if (keys->has_header && keys->row.count != keys->header_fields)
        check_width(keys);
    *key = columns_key(&keys->columns, &keys->row, keys->folding, "");
    return ROLE_DATA;
}

enum record_role keys_find(struct keys *keys, scalebloom_key *key, uint64_t line)
{
    if (keys->by_columns)
        return take_row(keys, key, line);
    if (keys->arguments->json_key) {
        if (row_is_blank(&keys->row, key->data, key->size))
            return ROLE_BLANK;
        *key = fold(json_key(keys->arguments->json_key, key->data, key->size), keys->folding);
        return ROLE_DATA;
    }
    if (keys->has_header && keys->before_first_row) {
        keys->before_first_row = key->size == 0;
        return key->size ? ROLE_HEADING : ROLE_BLANK;
    }
    *key = fold(*key, keys->folding);
    return key->size || !keys->skips_empty ? ROLE_DATA : ROLE_BLANK;
}

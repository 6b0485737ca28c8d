#include "input/keys.h"

#include "input/folding.h"
#include "input/json.h"

#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

bool keys_are_whole_records(const struct keys *keys)
{
    const struct arguments *arguments = keys->layout->arguments;
    return !keys->layout->by_columns && !arguments->json_key_count && !keys->folding &&
           !arguments->key_width;
}

static bool take_integer(struct keys *keys, scalebloom_key *value, struct fault *fault)
{
    size_t width = keys->layout->arguments->key_width;
    char text[32] = "", *end = text;
    if (value->size < sizeof text)
        memcpy(text, value->data, value->size);
    errno = 0;
    long long number = *text > ' ' ? strtoll(text, &end, 10) : 0;
    if (errno && width == 8 && *text != '-') {
        errno = 0;
        number = (long long)strtoull(text, &end, 10);
    }
    if (errno || end != text + value->size || (width == 4 && number != (int32_t)number))
        return FAIL(fault, "'%.*s' is not an int%zu", (int)MIN(value->size, 40),
                    (const char *)value->data, 8 * width);
    keys->number = htole64((uint64_t)number);
    *value = (scalebloom_key){&keys->number, width};
    return true;
}

/* Turns one value's text into the bytes that are hashed. */
static inline bool prepare(struct keys *keys, scalebloom_key *value, struct fault *fault)
{
    if (keys->folding && !fold(value, keys->folding, &keys->folded))
        return FAIL(fault, "its key is not UTF-8, so -i could make different keys one; convert the "
                           "file with iconv");
    return !keys->layout->arguments->key_width || !value->size || take_integer(keys, value, fault);
}

/* Several values make one key, each after its length. JSON's null has the highest, and no bytes. */
static void join(struct keys *keys, scalebloom_key value, bool is_null)
{
    uint32_t length = is_null ? UINT32_MAX : htole32((uint32_t)value.size);
    buffer_append(&keys->joined, &length, sizeof length);
    buffer_append(&keys->joined, value.data, value.size);
}

static enum role take_joined(const struct keys *keys, bool has_value, scalebloom_key *key)
{
    *key = (scalebloom_key){keys->joined.bytes, keys->joined.size};
    return has_value ? ROLE_KEY : ROLE_KEYLESS;
}

/* A tab-separated file whose every field is quoted has two quotes for an empty one. */
static bool is_empty(const struct keys *keys, scalebloom_key value)
{
    return !value.size ||
           (value.size == 2 && !keys->layout->dialect.is_csv && memcmp(value.data, "\"\"", 2) == 0);
}

static enum role take_columns(struct keys *keys, scalebloom_key *key, struct fault *fault)
{
    const struct columns *columns = &keys->layout->columns;
    const struct choice *choice = columns->choices;
    const struct row *row = &keys->row;
    if (row->count < columns->needed) {
        columns_refuse_short(columns, row, "", fault);
        return ROLE_BAD_RECORD;
    }
    if (columns->count == 1 && MIN(choice->last, row->count) == choice->first) {
        *key = row->fields[choice->first - 1];
        return !prepare(keys, key, fault) ? ROLE_BAD_RECORD
               : is_empty(keys, *key)     ? ROLE_KEYLESS
                                          : ROLE_KEY;
    }
    bool has_value = false;
    keys->joined.size = 0;
    for (; choice < columns->choices + columns->count; choice++) {
        for (size_t i = choice->first; i <= MIN(choice->last, row->count); i++) {
            scalebloom_key value = row->fields[i - 1];
            if (!prepare(keys, &value, fault))
                return ROLE_BAD_RECORD;
            has_value |= !is_empty(keys, value);
            join(keys, value, false);
        }
    }
    return take_joined(keys, has_value, key);
}

/* A quote that opens a field and does not close it is the start of a field with a tab or a newline
 * in it. */
static bool check_quotes(const struct row *row, struct fault *fault)
{
    for (size_t i = 0; i < row->count; i++) {
        const char *field = row->fields[i].data;
        bool is_open = false;
        for (size_t at = 0; at < row->fields[i].size && *field == '"'; at++)
            is_open ^= field[at] == '"';
        if (is_open)
            return FAIL(fault,
                        "field %zu opens a quote and does not close it; pass --csv, and -d for a "
                        "delimiter other than a comma, or --lenient to keep such rows",
                        i + 1);
    }
    return true;
}

/* A row may leave out its last fields or end with empty ones. One with more has been shifted. */
static bool check_width(const struct layout *layout, const struct row *row, struct fault *fault)
{
    for (size_t i = layout->width; i < row->count && layout->width; i++)
        if (row->fields[i].size)
            return FAIL(fault, "it has %zu fields, but the %s has %zu%s", row->count,
                        layout->has_header ? "header" : "first row", layout->width,
                        layout->title_advice);
    return true;
}

static bool is_among_names(const struct layout *layout, scalebloom_key field)
{
    for (size_t i = 0; i < layout->first_row.count; i++)
        if (columns_are_alike(field, layout->first_row.fields[i]))
            return true;
    return false;
}

static inline bool is_name(const struct layout *layout, const struct row *row, size_t index)
{
    return index < row->count && row->fields[index].size &&
           layout->starts_name[*(const unsigned char *)row->fields[index].data] &&
           layout->name_sizes >> row->fields[index].size % 64 & 1 &&
           is_among_names(layout, row->fields[index]);
}

/* Files that were joined with cat keep their headers. A row that is mostly the header's names, but
 * in other places, is that of a file with other columns. */
static enum role role_among_names(const struct layout *layout, const struct row *row,
                                  struct fault *fault)
{
    const struct row *header = &layout->first_row;
    bool is_same = row->count == header->count, has_moved = false;
    size_t names = 0, filled = 0;
    for (size_t i = 0; i < row->count; i++) {
        scalebloom_key field = row->fields[i];
        is_same = is_same && field.size == header->fields[i].size &&
                  memcmp(field.data, header->fields[i].data, field.size) == 0;
        bool counts = is_name(layout, row, i);
        for (size_t earlier = 0; counts && earlier < i; earlier++)
            counts = !columns_are_alike(field, row->fields[earlier]);
        filled += field.size > 0;
        names += counts;
        has_moved |= counts && (i >= header->count || !columns_are_alike(field, header->fields[i]));
    }
    if (is_same)
        return ROLE_BLANK;
    if (!has_moved || names < 2 || 2 * names <= filled)
        return ROLE_KEY;
    fault_note(fault, "it is the header of a file with other columns, so the rows after it would "
                      "be misread; give the files the same columns, or a run each");
    return ROLE_BAD_FILE;
}

static bool has_quote(struct keys *keys, scalebloom_key row)
{
    const char *start = row.data;
    if (!keys->next_quote || keys->next_quote < start) {
        const char *quote = memchr(start, '"', (size_t)(keys->end - start));
        keys->next_quote = quote ? quote : keys->end;
    }
    return keys->next_quote < start + row.size;
}

static enum role take_row(struct keys *keys, scalebloom_key *key, struct fault *fault)
{
    const struct layout *layout = keys->layout;
    struct dialect dialect = layout->dialect;
    struct row *row = &keys->row;
    bool is_tabbed = dialect.delimiter == '\t' && !dialect.is_csv && !dialect.by_blanks;
    bool has_quotes = (dialect.is_csv || is_tabbed) && has_quote(keys, *key);
    if (layout->refuses_tabs && memchr(key->data, '\t', key->size)) {
        fault_note(fault, "it has tabs, but the first row had none; pass -d%s",
                   layout->title_advice);
        return ROLE_BAD_FILE;
    }
    /* Most rows need to be split only as far as their key. */
    size_t wanted = has_quotes ? SIZE_MAX : MAX(layout->columns.last, 1U + layout->has_header);
    size_t width = (dialect.is_csv || is_tabbed) && !has_quotes
                       ? row_split_plain(row, dialect.delimiter, *key, wanted, layout->width)
                       : 0;
    if (!width && !row_split(row, dialect, *key, layout->width ? SIZE_MAX : wanted, fault))
        return ROLE_BAD_RECORD;
    bool has_name = layout->has_header && (is_name(layout, row, 0) || is_name(layout, row, 1));
    bool is_ragged = layout->width && (width ? width : row->count) != layout->width;
    if ((has_name || is_ragged) && row->rest && !row_split(row, dialect, *key, SIZE_MAX, fault))
        return ROLE_BAD_RECORD;
    enum role role = has_name ? role_among_names(layout, row, fault) : ROLE_KEY;
    if (role != ROLE_KEY)
        return role;
    if ((!dialect.is_csv && (has_quotes || is_ragged) && !check_quotes(row, fault)) ||
        (is_ragged && !check_width(layout, row, fault)))
        return ROLE_BAD_RECORD;
    return take_columns(keys, key, fault);
}

#ifdef WITH_SIMDJSON
static enum role refuse_member(struct json_member member, const char *path, scalebloom_key line,
                               struct fault *fault)
{
    if (member.outcome == JSON_BAD)
        fault_note(fault,
                   "bad JSON: %s; JSON Lines has one value on each line, as \"jq -c\" writes it",
                   member.text);
    else if (member.outcome == JSON_MISSING)
        fault_note(fault, "it has no member '%s'%s", path,
                   *(const char *)line.data == '['
                       ? "; give each element of an array its own line with \"jq -c '.[]'\""
                       : "");
    else if (member.outcome == JSON_NO_MEMORY)
        fault_note(fault, "out of memory");
    else
        fault_note(fault, "its '%s' %s", path,
                   member.outcome == JSON_NESTED
                       ? "is an object or an array; name a value inside it"
                       : "has a bad escape, such as half of a surrogate pair");
    return member.outcome == JSON_NO_MEMORY ? ROLE_BAD_FILE : ROLE_BAD_RECORD;
}

static enum role take_members(struct keys *keys, scalebloom_key *key, struct fault *fault)
{
    const struct arguments *arguments = keys->layout->arguments;
    const scalebloom_key line = *key;
    bool has_value = false;
    keys->joined.size = 0;
    for (size_t i = 0; i < arguments->json_key_count; i++) {
        const char *path = arguments->json_keys[i];
        struct json_member member = json_find(&keys->json, path, line.data, line.size);
        if (member.outcome > JSON_NULL)
            return refuse_member(member, path, line, fault);
        bool is_null = member.outcome == JSON_NULL;
        *key = is_null ? (scalebloom_key){"", 0} : (scalebloom_key){member.text, member.size};
        if (!prepare(keys, key, fault))
            return ROLE_BAD_RECORD;
        if (arguments->json_key_count == 1)
            return key->size ? ROLE_KEY : ROLE_KEYLESS;
        has_value |= key->size > 0;
        join(keys, *key, is_null);
    }
    return take_joined(keys, has_value, key);
}
#endif

enum role keys_find(struct keys *keys, scalebloom_key *key, struct fault *fault)
{
    const struct layout *layout = keys->layout;
    if (layout->by_columns)
        return row_is_blank(layout->dialect, *key) ? ROLE_BLANK : take_row(keys, key, fault);
#ifdef WITH_SIMDJSON
    if (layout->arguments->json_key_count)
        return row_is_blank(layout->dialect, *key) ? ROLE_BLANK : take_members(keys, key, fault);
#endif
    if (!prepare(keys, key, fault))
        return ROLE_BAD_RECORD;
    return key->size || !keys->skips_empty ? ROLE_KEY : ROLE_BLANK;
}

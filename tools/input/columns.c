#include "input/columns.h"

#include "common/report.h"
#include "input/folding.h"

#include <endian.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum {
    SHOWN_NAME = 60,
    SHOWN_NAMES = 600
};

static struct choice parse_choice(const char *list, const char *text, size_t size)
{
    if (strspn(text, "0123456789-") < size)
        return (struct choice){.name = text, .name_size = size};
    char *end = NULL;
    struct choice choice = {.first = 1};
    const char *at = text;
    if (*at != '-') {
        choice.first = choice.last = strtoul(at, &end, 10);
        at = end;
    }
    if (*at == '-' && ++at < text + size && *at != '-') {
        choice.last = strtoul(at, &end, 10);
        at = end;
    } else if (at > text + 1 && at[-1] == '-') {
        choice.last = SIZE_MAX;
    }
    if (at != text + size || choice.first == 0 || choice.last < choice.first)
        die("-k (--key): '%s' is not a list such as 2, 1,3-5, 4- or id,email; fields count from 1",
            list);
    return choice;
}

static void find_last(struct columns *columns)
{
    columns->last = 0;
    for (size_t i = 0; i < columns->count; i++)
        if (columns->choices[i].last > columns->last)
            columns->last = columns->choices[i].last;
}

struct columns columns_parse(const char *list)
{
    struct columns columns = {.choices =
                                  resize_array(NULL, strlen(list) + 1, sizeof *columns.choices)};
    for (const char *at = list;; at++) {
        size_t size = strcspn(at, ",");
        columns.choices[columns.count] = parse_choice(list, at, size);
        columns.has_names |= columns.choices[columns.count++].name != NULL;
        at += size;
        if (!*at)
            break;
    }
    find_last(&columns);
    return columns;
}

/* Whether a column's name is the one asked for, but for its case and the spaces around it. */
static bool is_near(const struct choice *choice, scalebloom_key name)
{
    const char *start = name.data, *end = start + name.size;
    while (start < end && *start == ' ')
        start++;
    while (start < end && end[-1] == ' ')
        end--;
    return (size_t)(end - start) == choice->name_size &&
           strncasecmp(start, choice->name, choice->name_size) == 0;
}

static _Noreturn void refuse_name(const struct choice *choice, const struct row *header,
                                  const char *advice)
{
    char names[SHOWN_NAMES + SHOWN_NAME + 8] = "";
    size_t shown = 0;
    for (size_t size = 0; shown < header->count && size < SHOWN_NAMES; size = strlen(names)) {
        scalebloom_key name = header->fields[shown++];
        (void)snprintf(names + size, sizeof names - size, "%s'%.*s'", size ? ", " : "",
                       name.size < SHOWN_NAME ? (int)name.size : SHOWN_NAME,
                       (const char *)name.data);
    }
    for (size_t i = 0; i < header->count; i++)
        if (is_near(choice, header->fields[i]))
            advice = "; a name's case and spaces count";
    die("no column is named '%.*s'; the header has %s%s%s", (int)choice->name_size, choice->name,
        names, shown < header->count ? " and more" : "",
        !header->is_csv && names[1] == '"' ? "; pass --csv if its fields are quoted" : advice);
}

static size_t find_name(const struct choice *choice, const struct row *header, const char *advice)
{
    size_t found = 0;
    for (size_t i = 0; i < header->count; i++) {
        scalebloom_key name = header->fields[i];
        if (name.size != choice->name_size || memcmp(name.data, choice->name, name.size) != 0)
            continue;
        if (found)
            die("columns %zu and %zu are both named '%.*s'; pass a number", found, i + 1,
                (int)name.size, choice->name);
        found = i + 1;
    }
    if (!found)
        refuse_name(choice, header, advice);
    return found;
}

void columns_find_names(struct columns *columns, const struct row *header, const char *advice)
{
    for (struct choice *choice = columns->choices; choice < columns->choices + columns->count;
         choice++)
        if (choice->name)
            choice->first = choice->last = find_name(choice, header, advice);
    find_last(columns);
}

static size_t last_in(const struct choice *choice, const struct row *row, const char *advice)
{
    size_t needed = choice->last == SIZE_MAX ? choice->first : choice->last;
    if (needed > row->count)
        die("it has no field %zu, only %zu%s", needed, row->count, advice);
    return choice->last == SIZE_MAX ? row->count : needed;
}

scalebloom_key columns_key(struct columns *columns, const struct row *row, unsigned folding,
                           const char *advice)
{
    const struct choice *choice = columns->choices;
    if (columns->count == 1 && last_in(choice, row, advice) == choice->first)
        return fold(row->fields[choice->first - 1], folding);
    columns->key.size = 0;
    for (; choice < columns->choices + columns->count; choice++) {
        for (size_t i = choice->first, last = last_in(choice, row, advice); i <= last; i++) {
            scalebloom_key field = fold(row->fields[i - 1], folding);
            uint32_t length = htole32((uint32_t)field.size);
            buffer_append(&columns->key, &length, sizeof length);
            buffer_append(&columns->key, field.data, field.size);
        }
    }
    return (scalebloom_key){columns->key.bytes, columns->key.size};
}

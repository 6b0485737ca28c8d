#include "input/columns.h"

#include "common/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>

enum {
    SHOWN_NAME = 60,
    SHOWN_NAMES = 600
};

static struct choice parse_choice(const char *list, const char *text, size_t size)
{
    if (strspn(text, "0123456789-") < size)
        return (struct choice){.name = {text, size}};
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
        die("'%s' is not a list such as 2, 1,3-5, 4- or id,email; fields count from 1", list);
    return choice;
}

static void find_last(struct columns *columns)
{
    columns->last = columns->needed = 0;
    for (size_t i = 0; i < columns->count; i++) {
        const struct choice *choice = &columns->choices[i];
        columns->last = MAX(columns->last, choice->last);
        columns->needed =
            MAX(columns->needed, choice->last == SIZE_MAX ? choice->first : choice->last);
    }
}

struct columns columns_parse(const char *list, const char *time)
{
    struct columns columns = {
        .list = list, .choices = resize_array(NULL, strlen(list) + 2, sizeof *columns.choices)};
    for (const char *at = list;; at++) {
        size_t size = strcspn(at, ",");
        columns.choices[columns.count++] = parse_choice(list, at, size);
        at += size;
        if (!*at)
            break;
    }
    columns.of_key = columns.count;
    if (time)
        columns.choices[columns.count++] = parse_choice(time, time, strlen(time));
    for (size_t i = 0; i < columns.count; i++)
        columns.named += columns.choices[i].name.data != NULL;
    find_last(&columns);
    return columns;
}

static scalebloom_key bare(scalebloom_key name)
{
    const char *start = name.data, *end = start + name.size;
    while (start < end && (*start == ' ' || *start == '"'))
        start++;
    while (start < end && (end[-1] == ' ' || end[-1] == '"'))
        end--;
    return (scalebloom_key){start, (size_t)(end - start)};
}

bool columns_are_alike(scalebloom_key a, scalebloom_key b)
{
    a = bare(a);
    b = bare(b);
    return a.size == b.size && strncasecmp(a.data, b.data, a.size) == 0;
}

/* Gives the first column after `after` that has the name, or 0. */
static size_t find_name(scalebloom_key name, const struct row *header, bool exactly, size_t after)
{
    for (size_t i = after; i < header->count; i++) {
        scalebloom_key field = header->fields[i];
        if (exactly ? row_are_same(field, name) : columns_are_alike(field, name))
            return i + 1;
    }
    return 0;
}

size_t columns_count_in(const struct columns *columns, const struct row *header)
{
    size_t count = 0;
    for (size_t i = 0; i < columns->count; i++)
        count +=
            columns->choices[i].name.data && find_name(columns->choices[i].name, header, false, 0);
    return count;
}

/* A name such as 2024, or one with a comma, is taken for something else. */
static bool check_unnameable(const struct columns *columns, const struct row *header,
                             struct fault *fault)
{
    size_t found =
        find_name((scalebloom_key){columns->list, strlen(columns->list)}, header, true, 0);
    return !found || (columns->of_key == 1 && columns->choices->name.data) ||
           FAIL(fault,
                "-k takes '%s' for numbers or a list; for the column of that name, pass --header "
                "-k %zu",
                columns->list, found);
}

static bool refuse_name(scalebloom_key wanted, const struct row *header, const char *advice,
                        struct fault *fault)
{
    char names[SHOWN_NAMES + SHOWN_NAME + 8] = "";
    size_t shown = 0;
    for (size_t size = 0; shown < header->count && size < SHOWN_NAMES; size = strlen(names)) {
        scalebloom_key name = header->fields[shown++];
        (void)snprintf(names + size, sizeof names - size, "%s'%.*s'", size ? ", " : "",
                       (int)MIN(name.size, SHOWN_NAME), (const char *)name.data);
    }
    return FAIL(fault, "no column is named '%.*s'; the header has %s%s%s", (int)wanted.size,
                (const char *)wanted.data, names, shown < header->count ? " and more" : "", advice);
}

bool columns_find(struct columns *columns, const struct row *first_row, const char *advice,
                  struct fault *fault)
{
    for (struct choice *choice = columns->choices; choice < columns->choices + columns->count;
         choice++) {
        if (!choice->name.data)
            continue;
        bool exactly = find_name(choice->name, first_row, true, 0);
        choice->first = choice->last = find_name(choice->name, first_row, exactly, 0);
        if (!choice->first)
            return check_unnameable(columns, first_row, fault) &&
                   refuse_name(choice->name, first_row, advice, fault);
        size_t again = find_name(choice->name, first_row, exactly, choice->first);
        if (again)
            return FAIL(fault, "columns %zu and %zu are both named '%.*s'; pass a number",
                        choice->first, again, (int)choice->name.size,
                        (const char *)choice->name.data);
    }
    find_last(columns);
    return columns->needed <= first_row->count || (check_unnameable(columns, first_row, fault) &&
                                                   FAIL(fault, "it has no field %zu, only %zu%s",
                                                        columns->needed, first_row->count, advice));
}

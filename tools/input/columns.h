/* The columns that -k chooses. */
#ifndef INPUT_COLUMNS_H
#define INPUT_COLUMNS_H

#include "input/row.h"

struct columns {
    const char *list;
    struct choice {
        scalebloom_key name; /* its data is NULL for a number or a range */
        size_t first, last;  /* from 1; `last` is SIZE_MAX for a range with no end */
    } * choices;
    size_t count, named;
    size_t last, needed; /* the highest that is chosen, and that a row must have */
};

/* Reads a list such as "2", "1,3-5", "4-" or "id,email". A bad one ends the program. */
struct columns columns_parse(const char *list);

enum fit {
    FIT_NONE,
    FIT_ALIKE,
    FIT_EXACT
};

/* How well a header has the worst-fitting of the names. */
enum fit columns_fit(const struct columns *columns, const struct row *header);

/* A name without the spaces and quotes around it, and whether two such differ only in case. */
scalebloom_key columns_bare_name(scalebloom_key name);
bool columns_are_alike(scalebloom_key a, scalebloom_key b);

/* Finds the columns in a file's first row. `advice` ends the message if one is not there. */
bool columns_find(struct columns *columns, const struct row *first_row, const char *advice,
                  struct fault *fault);

/* Fails, for a row with fewer fields than are needed. */
bool columns_refuse_short(const struct columns *columns, const struct row *row, const char *advice,
                          struct fault *fault);

#endif

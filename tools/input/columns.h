/* The columns that -k chooses. */
#ifndef INPUT_COLUMNS_H
#define INPUT_COLUMNS_H

#include "input/fault.h"
#include "input/row.h"

struct columns {
    const char *list;
    struct choice {
        scalebloom_key name; /* its data is NULL for a number or a range */
        size_t first, last;  /* from 1; `last` is SIZE_MAX for a range with no end */
    } * choices;
    size_t count, named;
    size_t of_key;       /* the choices that make the key; the one after them is the time's */
    size_t last, needed; /* the highest that is chosen, and that a row must have */
};

/* Reads a list such as "2", "1,3-5", "4-" or "id,email". A bad one ends the program. */
struct columns columns_parse(const char *list, const char *time);

/* How many of the columns that are chosen by name a header has. */
size_t columns_count_in(const struct columns *columns, const struct row *header);

/* Whether two names differ only in case, and in the spaces and quotes around them. */
bool columns_are_alike(scalebloom_key a, scalebloom_key b);

/* Finds the columns in a file's first row. `advice` ends the message if one is not there. */
bool columns_find(struct columns *columns, const struct row *first_row, const char *advice,
                  struct fault *fault);

#endif

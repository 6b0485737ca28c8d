/* The columns that -k chooses, and the key that they make of a row. Bad input ends the program. */
#ifndef COLUMNS_H
#define COLUMNS_H

#include "input/row.h"

struct columns {
    struct choice {
        const char *name; /* or NULL for a number or a range */
        size_t name_size;
        size_t first, last; /* from 1; `last` is SIZE_MAX for a range with no end */
    } * choices;
    size_t count;
    bool has_names;
    size_t last; /* the highest that is chosen */
    struct buffer key;
};

/* Reads a list such as "2", "1,3-5", "4-" or "id,email". */
struct columns columns_parse(const char *list);

/* Finds the named columns in a file's header. `advice` ends the message if one is not there. */
void columns_find_names(struct columns *columns, const struct row *header, const char *advice);

/* One field's key is its value. Several are joined in the order of the list, each after its length.
 * The result lasts until the next call. */
scalebloom_key columns_key(struct columns *columns, const struct row *row, unsigned folding,
                           const char *advice);

#endif

/* New filters, as the options describe them. A failure ends the program. */
#ifndef MAKING_H
#define MAKING_H

#include "common/arguments.h"

enum {
    /* The keys that `create` starts with room for. */
    DEFAULT_KEYS = 100000
};
#define DEFAULT_RATE 0.01

/* The scheme that --scheme names or --format implies, or 0. */
uint32_t making_scheme(const struct arguments *arguments);

scalebloom_scheme_info making_scheme_info(const struct arguments *arguments);

/* Whether it is to be fixed, and nothing says for how many keys. */
bool making_lacks_size(const struct arguments *arguments);

/* `keys` and `rate` stand in for -n and -e where those were not given. */
scalebloom *making_filter(const struct arguments *arguments, uint64_t keys, double rate);

/* Frees the table. For --sealed, making_filter gives one that is much tighter than the rate. */
scalebloom *making_sealed(scalebloom *table, const char *path, double rate);

#endif

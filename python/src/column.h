/* Keys that lie in arrays of NumPy's or Arrow's, and can be read without the GIL. */
#ifndef SRC_COLUMN_H
#define SRC_COLUMN_H

#include "run.h"

/* The status for a value that cannot be a key. It lies below the library's own. */
#define NO_SUCH_KEY (-1000)

enum {
    /* A piece of this many rows takes far longer than starting a thread, and stays in the cache. */
    AHEAD_ROWS = 1 << 15
};

struct validity {
    const uint8_t *bits; /* or NULL if none is null */
    size_t first;
};

struct column {
    enum {
        INTEGERS,
        FLOATS,
        TIMES,        /* integers that are multiplied by `scale`, or divided by its negative */
        BINARY,       /* of one width */
        PADDED_BYTES, /* with NULs, as NumPy's are */
        PADDED_UCS4,  /* the same, with four bytes a character */
        OFFSETS,      /* into `data`, of `width` bytes each */
        VIEWS,        /* Arrow's, of 16 bytes each */
        NULLS
    } type;
    size_t count, width;
    const char *items; /* the first */
    ptrdiff_t stride;
    int64_t scale;
    bool is_signed, is_swapped;
    const void *const *data;
    struct validity own, of_row;
    struct column *dictionary; /* which the integers index, or NULL */
    Py_buffer buffer;          /* if it is not Arrow's */
};

struct columns {
    struct column *all;
    size_t count;
};

/* These two set an exception when they fail. */
struct column *columns_add(struct columns *columns);
int columns_add_buffer(struct columns *columns, PyObject *array, int64_t scale);
void columns_free(struct columns *columns);

/* Acts on `count` rows from the `first`, in a visit. */
int columns_act(const struct columns *columns, size_t first, size_t count, struct batch *batch,
                scalebloom_error *error);

/* Two of the ways in which it does that: a run at a time, or with a thread that hashes ahead. */
int columns_act_in_runs(const struct columns *columns, size_t first, size_t count,
                        struct batch *batch, scalebloom_error *error);
int columns_act_ahead(const struct columns *columns, size_t first, size_t count,
                      struct batch *batch, scalebloom_error *error);

#endif

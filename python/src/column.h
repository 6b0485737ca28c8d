/* Keys that lie in an array of NumPy's or Arrow's, and can be read without the GIL. */
#ifndef SRC_COLUMN_H
#define SRC_COLUMN_H

#include <scalebloom.h>

enum action {
    ADD,
    ASK,
    REMOVE
};

struct column {
    enum {
        INTEGERS,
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
    bool is_signed, is_swapped;
    const void *const *data;
    const uint8_t *validity; /* or NULL if none is null */
    size_t first_bit;
    const struct column *dictionary; /* which the integers index, or NULL */
};

int act_on_digests(scalebloom *filter, enum action action, const scalebloom_digest *digests,
                   size_t count, bool *answers);

/* Acts on `count` keys from the `first`. `answers` may be NULL, and gets false for a null. */
int act_on_column(scalebloom *filter, enum action action, const struct column *column, size_t first,
                  size_t count, bool *answers, scalebloom_error *error);

#endif

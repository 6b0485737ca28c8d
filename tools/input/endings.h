/* Files whose lines end in a bare carriage return, as old Macintosh programs save them. */
#ifndef INPUT_ENDINGS_H
#define INPUT_ENDINGS_H

#include "common/buffer.h"

#include <stdbool.h>

struct endings {
    enum {
        ENDINGS_UNKNOWN,
        ENDINGS_NEWLINES,
        ENDINGS_RETURNS
    } kind;
    bool is_csv, in_quotes, after_return;
    bool may_open; /* a quote here would open a field; true at the start */
};

/* Turns such endings into newlines, in the text from `fresh` on. While the kind is unknown, the
 * text must be all of the file so far. */
void endings_mend(struct endings *endings, struct buffer *text, size_t fresh, bool is_final);

#endif

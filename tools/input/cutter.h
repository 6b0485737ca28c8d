/* Cuts the files, in turn, into chunks of whole records. This is the part of reading that only one
 * thread at a time can do, so it looks at as little of the text as it can. */
#ifndef INPUT_CUTTER_H
#define INPUT_CUTTER_H

#include "input/batch.h"
#include "input/layout.h"
#include "input/source.h"

struct cutter {
    const struct arguments *arguments;
    char *const *paths;        /* from the one that is being read */
    bool allows_other_headers; /* no row is printed, and every column is found by name */
    bool prints_mark; /* the first file's byte order mark is yet to be copied to the heading */
    const struct layout *printed; /* of the first file with a header, which is never freed */

    /* Of the file that is being read. Its last batch takes the layout. */
    struct layout *layout;
    struct source source;
    /* Old Macintosh programs end lines with bare carriage returns, which are made newlines. */
    enum {
        ENDINGS_UNKNOWN,
        ENDINGS_NEWLINES,
        ENDINGS_RETURNS
    } endings;
    bool is_after_return;
    uint64_t opening_lines; /* that were taken before the layout was settled */
    struct buffer rest;     /* the unfinished record */
};

/* Reads once, waiting so many milliseconds at most, and puts what is now whole in the batch. It is
 * not called again after a batch that ends the input or has a fault. */
void cutter_cut(struct cutter *cutter, struct batch *batch, int wait);

#endif

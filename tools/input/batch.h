/* Records that have come in together, each with the digest of its key. A record is a line, or a
 * row of CSV, which may span lines. */
#ifndef BATCH_H
#define BATCH_H

#include "common/buffer.h"

#include <scalebloom.h>

/* Where a record lies in the text, with its ending. A last record without one has been given one.
 */
struct record {
    uint32_t start, size;
};

struct batch {
    const char *name; /* the file's, for messages */
    bool ends_file;
    uint64_t lines_read;
    double fraction_read; /* or a negative number if the file's size is unknown */

    struct buffer heading;  /* a header row, to be printed first */
    bool has_other_heading; /* the file's differs from the one that was printed */
    struct buffer text;
    size_t count, capacity;
    struct record *records;
    scalebloom_digest *digests;
    bool *marks; /* room for the filter's answers */
};

#endif

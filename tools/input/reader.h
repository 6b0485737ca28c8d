/* One file, read as batches of records. Bad input ends the program, with a message that lacks the
 * file's name and the line. */
#ifndef READER_H
#define READER_H

#include "input/batch.h"
#include "input/keys.h"

enum {
    MOST_WAITING = 256
};

struct reader {
    struct keys keys;
    const scalebloom *hashing; /* a filter that gives the digests */
    struct buffer first_heading;

    struct reader_file {
        const char *name;
        int descriptor;
        uint64_t offset, size; /* the size is 0 if it is unknown */
        uint64_t lines;        /* that have been read whole */
        uint64_t failed_line;  /* to which a failure belongs, or 0 for the file as a whole */
        uint64_t record_lines; /* of an unfinished row of CSV */
        bool began_with_mark, has_odd_bytes, gives_heading;
        size_t line_start, scanned; /* the unfinished line, and how far it has no ending */
    } file;
    struct buffer text; /* from the start of the unfinished record */

    /* The keys of the batch's last records, which are hashed together because that is faster. */
    scalebloom_key waiting[MOST_WAITING];
    size_t waiting_count;
};

/* The name of a path in messages. */
const char *reader_name(const char *path);

void reader_open(struct reader *reader, const char *path);

/* Reads once, waiting for a tenth of a second at most, and adds the records that are now whole to
 * the batch. At the end of the file it closes it. */
void reader_read(struct reader *reader, struct batch *batch);

/* Gives the last records their digests. It must follow reader_read, even one that failed. */
void reader_hash_waiting(struct reader *reader, struct batch *batch);

#endif

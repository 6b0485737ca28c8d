/* Files of keys, read as batches of lines. Bad input ends the program. */
#ifndef LINES_H
#define LINES_H

#include <scalebloom.h>

enum {
    BATCH = 2048
};

struct batch {
    size_t count;
    scalebloom_key keys[BATCH];
    /* Each line's length with its ending, which follows the key in memory. A last line without
     * one has been given one. */
    uint32_t lengths[BATCH];
};

struct lines {
    const char *name; /* for messages */
    int file;
    bool raw, skip_empty, ended;
    uint64_t number;       /* of lines taken */
    uint64_t offset, size; /* for progress; the size is 0 if it is unknown */
    char *buffer;
    size_t capacity;
    size_t start, scanned, end; /* the next line, how far it has no ending, and the data's end */
};

/* The paths to read: these, or standard input if there are none. Any that cannot be read is
 * refused now, before anything is printed. */
char *const *lines_inputs(char *const *operands);

/* `raw` takes NUL-ended records as they are; `skip_empty` applies only to lines. */
struct lines lines_open(const char *path, bool raw, bool skip_empty);

/* Gives the lines that have come in, which stay valid until the next call, or false at the end. It
 * waits only when there are none, and a signal ends the wait with an empty batch. */
bool lines_next(struct lines *lines, struct batch *batch);

void lines_close(struct lines *lines);

#endif

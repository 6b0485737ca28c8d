/* A chunk of the input, and its records with the digests of their keys. A record is a line, or a
 * row of CSV, which may span lines. */
#ifndef INPUT_BATCH_H
#define INPUT_BATCH_H

#include "common/buffer.h"
#include "input/fault.h"

#include <scalebloom.h>

/* Where a record lies in the text, with its ending. A last record without one has been given one.
 */
struct record {
    uint32_t start, size;
};

struct keyless {
    struct record record;
    size_t before; /* how many of the batch's records with a key come before it */
};

struct batch {
    /* The cutter sets these. */
    const char *name; /* the file's, for messages */
    struct layout *layout;
    bool ends_file, ends_input, owns_layout;
    double fraction_read;  /* or a negative number if the file's size is unknown */
    struct buffer heading; /* a header row, to be printed first */
    struct buffer text;
    size_t begin;           /* of the records in the text */
    uint64_t opening_lines; /* before them */

    /* The parser sets these. */
    size_t count, capacity; /* of the records that have a key */
    struct record *records;
    scalebloom_digest *digests;
    uint64_t *times; /* under --time-key */
    bool starts_with_number;
    /* The first of its rows that was held to a width, and the lines and keyless rows before it. */
    struct first_row {
        size_t width;
        uint64_t lines;
        size_t keyless;
    } first_row;
    uint64_t lines; /* that were read without a fault */
    bool *answers;  /* the filter's */
    size_t hits;    /* the answers that are yes, if the feed looks keys up */
    size_t keyless_count, keyless_capacity;
    struct keyless *keyless;

    /* Either may set these. */
    enum {
        BATCH_SOUND,
        BATCH_BAD_LINE,
        BATCH_BAD_FILE
    } state;
    struct fault fault;
};

/* Makes it empty, and keeps its memory. */
void batch_reset(struct batch *batch);
void batch_grow(struct batch *batch);
void batch_add_keyless(struct batch *batch, struct record record);

/* Puts the keyless records in the order of the text, and finds each one's place among the others.
 */
void batch_sort_keyless(struct batch *batch);

/* Fails, for a row that ends with more or fewer empty fields than an earlier one. */
bool batch_refuse_padding(struct fault *fault);

/* The index of the first keyless record that comes after this many with a key. */
size_t batch_keyless_from(const struct batch *batch, size_t before);

/* The index after the last that goes with the records up to `end`. The batch's last record takes
 * those that follow it. */
static inline size_t batch_keyless_until(const struct batch *batch, size_t end)
{
    return end == batch->count ? batch->keyless_count : batch_keyless_from(batch, end);
}

#endif

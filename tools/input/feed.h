/* The command's input: the records of its files in turn, with their digests. */
#ifndef INPUT_FEED_H
#define INPUT_FEED_H

#include "common/arguments.h"
#include "input/batch.h"

enum feed_use {
    FEED_LISTS = 1,  /* an empty line is no record */
    FEED_PRINTS = 2, /* records are printed, under the first file's header */
    FEED_LOOKS_UP =
        4, /* the filter does not change, and without a window each batch has its answers */
    FEED_KEEPS_MARK = 8 /* the output starts with a byte order mark if the input does */
};

/* Takes the options that choose keys, and the paths to read; none means standard input. What is
 * wrong with either is refused now, before anything is printed or changed. */
void feed_prepare(const struct arguments *arguments, char *const *given, unsigned use);

/* Whether `path` is one of the files that will be read. */
bool feed_reads(const char *path);

/* The bytes of all the inputs as they lie, or UINT64_MAX if that is unknown. */
uint64_t feed_size(void);

/* Hashes keys as the filter at `path` needs them, or with NULL as one that is yet to be made in
 * this scheme. The filter must last until the input ends, the program does, or feed_stop is called.
 */
void feed_start(const scalebloom *filter, uint32_t scheme, const char *path);

/* Gives the next batch, which lasts until the next call, or NULL at the end. While no input comes
 * it gives an empty one ten times a second. Bad input or a stop signal ends the program here, after
 * the records that came before. */
struct batch *feed_next(void);

void feed_stop(void);

/* The records so far. */
struct tally {
    uint64_t keyed, keyless;
};
struct tally feed_tally(void);

#endif

/* The command's input: the records of its files in turn, with their digests. On a long input a
 * second thread reads, splits and hashes, beside the filter's work and the printing. */
#ifndef FEED_H
#define FEED_H

#include "common/arguments.h"
#include "input/batch.h"

/* Takes the options that choose keys, and the paths to read; none means standard input. What is
 * wrong with either is refused now, before anything is printed or changed. */
void feed_prepare(const struct arguments *arguments, char *const *given, bool skips_empty_lines);

/* Whether `path` is one of the files that will be read. */
bool feed_reads(const char *path);

/* Hashes keys as the filter at `path` needs them, folded if it was made so. */
void feed_start(const scalebloom *filter, const char *path);

/* Gives the next batch, which lasts until the next call, or NULL at the end. While no input comes
 * it gives an empty one ten times a second. Bad input or a stop signal ends the program here, after
 * the records that came before. */
struct batch *feed_next(void);

/* The bytes of all the inputs, or UINT64_MAX if that is unknown. */
uint64_t feed_size(void);

#endif

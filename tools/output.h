/* Standard output. Lines go through a buffer of our own, because `dedup -f` must know exactly
 * which bytes were accepted, and stdio does not tell. */
#ifndef OUTPUT_H
#define OUTPUT_H

#include "lines.h"

/* After a failure or a stop signal, these two write nothing more. */
void output_put(const void *data, size_t size);
void output_flush(void);

/* Prints and flushes the first `count` lines whose mark is `wanted`, each after "prefix:" if that
 * is not NULL. */
void output_lines(const struct batch *batch, size_t count, const bool *marks, bool wanted,
                  const char *prefix);

/* The bytes that have been accepted so far. */
uint64_t output_accepted(void);

/* Ends the program if a write has failed: quietly if the reader has gone. */
void output_check(void);

/* Flushes stdio too, checks both, and returns `status`. */
int output_finish(int status);

/* A scalebloom_write_fn. */
int output_write(void *context, const void *data, size_t size);

#endif

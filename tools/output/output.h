/* Standard output. Records are written without stdio, because `dedup -f` must know exactly which
 * bytes were accepted. A failed write ends the program: quietly if the reader has gone. */
#ifndef OUTPUT_H
#define OUTPUT_H

#include "input/batch.h"

/* Prints the batch's heading, unless that was done. */
void output_heading(struct batch *batch, const char *prefix);

/* Prints those of the records from `first` up to `end` whose mark is `wanted`, each after "prefix:"
 * if that is not NULL. Neither a stop signal nor a full disk leaves half a record. */
void output_records(const struct batch *batch, size_t first, size_t end, bool wanted,
                    const char *prefix);

/* The bytes that the system has accepted so far. */
uint64_t output_accepted(void);

/* Has `task` called ten times a second while a write waits for its reader. */
void output_while_waiting(void (*task)(void));

/* Ends the program as a write that failed with this errno does. */
_Noreturn void output_fail(int failure);

/* Flushes and checks stdio. */
void output_finish(void);

/* A scalebloom_write_fn, through stdio. */
int output_write(void *context, const void *data, size_t size);

#endif

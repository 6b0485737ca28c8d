/* Standard output. Records are written without stdio, because `dedup -f` must know exactly which
 * bytes were accepted. A failed write ends the program: quietly if the reader has gone. */
#ifndef OUTPUT_H
#define OUTPUT_H

#include "input/batch.h"

/* Prints the batch's heading, unless that was done. */
void output_heading(struct batch *batch, const char *prefix);

struct selection {
    bool answer;  /* of the records with a key that are wanted */
    bool keyless; /* whether those without are */
};

/* Prints the selected records from `first` up to `end`, each after "prefix:" if that is not NULL.
 * Neither a stop signal nor a full disk leaves half a record. */
void output_records(const struct batch *batch, size_t first, size_t end, struct selection selection,
                    const char *prefix);

/* If the output is appended to a file whose last line lacks this ending, it is given one first. */
void output_start_own_line(char ending);

/* Whether the last write took less than it was given. */
bool output_was_cut_short(void);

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

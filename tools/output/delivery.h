/* How much of what was printed has really arrived. Bytes that sit in a pipe are lost if its reader
 * stops, and those in a file if the power fails before it is synced. */
#ifndef DELIVERY_H
#define DELIVERY_H

#include <stdbool.h>
#include <stdint.h>

/* The bytes of output_accepted that are not still waiting for a reader. */
uint64_t delivery_taken(void);

/* Waits a little for the reader to take more. Returns false if it has gone. */
bool delivery_wait(int milliseconds);

/* Syncs the output if it is a regular file. Returns 0 or an errno, and after one failure always
 * that, since a second sync would pass without the lost bytes. */
int delivery_sync(void);

#endif

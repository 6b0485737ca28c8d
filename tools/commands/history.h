/* What `dedup` remembers with -f. A record goes into the filter only once it has been
 * delivered, so however a run ends, the next may repeat a record but never drops one that nobody
 * got. Whatever ends the program, what was delivered is saved first. */
#ifndef HISTORY_H
#define HISTORY_H

#include "common/arguments.h"
#include "input/batch.h"

/* The filter is of claim_filter. `rate` is the share of new records that may be
 * dropped. */
void history_start(scalebloom *given, const struct arguments *arguments, double rate);

/* Marks the records that are new, from `first` on and as far as the filter has room, and gives
 * where it stopped. The caller prints them next. */
size_t history_mark_new(struct batch *batch, size_t first);

/* Adds what has been delivered to the filter, and syncs the file if that is due. */
void history_advance(void);

/* Waits until everything is delivered, and syncs. */
void history_finish(void);

#endif

/* Filter files, as the commands read and write them. A failure ends the program. */
#ifndef STORE_H
#define STORE_H

#include "common/arguments.h"
#include "input/batch.h"

/* The options of every filter that is read. Any hash is taken, since not every command hashes. */
scalebloom_options store_options(const struct arguments *arguments);

scalebloom *store_load(const char *path, const struct arguments *arguments);
/* The same for a filter that is only read, which is mapped if it can be. */
scalebloom *store_map(const char *path, const struct arguments *arguments);
void store_save(const scalebloom *filter, const char *path, int format);

/* Brings a window in Unix time up to the clock, and leaves any other filter alone. */
void store_set_time(scalebloom *filter, const char *path);

/* Moves the filter's time on for the batch's records from `first`, by the clock or by their own
 * times, and gives the end of those that it is right for. */
size_t store_follow(scalebloom *filter, const char *path, const struct batch *batch, size_t first);

/* Adds them all so, and gives how many are in. `*status` says why the rest are not. */
size_t store_add(scalebloom *filter, const char *path, struct batch *batch, size_t first,
                 int *status);

scalebloom_info store_info(const scalebloom *filter);

/* Ends the program with the reason that an add failed. */
_Noreturn void store_refuse_add(const scalebloom *filter, const char *name, int status);

#endif

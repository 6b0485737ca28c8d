/* Filter files, as the commands read and write them. A failure ends the program. */
#ifndef STORE_H
#define STORE_H

#include "common/arguments.h"

/* The options of every filter that is read. Any hash is taken, and the feed looks at its name. */
scalebloom_options store_options(const struct arguments *arguments);

scalebloom *store_load(const char *path, const struct arguments *arguments);
/* The same for a filter that is only read, which is mapped if it can be. */
scalebloom *store_map(const char *path, const struct arguments *arguments);
void store_save(const scalebloom *filter, const char *path, int format);

/* Brings a window in Unix time up to the clock, and leaves any other filter alone. */
void store_set_time(scalebloom *filter, const char *path);

scalebloom_info store_info(const scalebloom *filter);

/* Ends the program with the reason that an add failed. */
_Noreturn void store_refuse_add(const scalebloom *filter, const char *name, int status);

#endif

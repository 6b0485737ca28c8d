/* Filter files, as the commands make, open and save them. A failure ends the program. "-" is
 * standard input or output. */
#ifndef STORE_H
#define STORE_H

#include "arguments.h"

/* A new filter with the settings given, and these where none were. It fits `--format`. */
scalebloom *store_create(const struct arguments *arguments, uint64_t default_keys,
                         double default_rate);

scalebloom *store_load(const char *path, int format, uint32_t flags);
void store_save(const scalebloom *filter, const char *path, int format);

/* Waits for the turn to write `path`, and tells whether a file is there. */
bool store_claim(const char *path);

/* The same for a file that is to be read and saved again, which "-" and a pipe cannot be. */
bool store_claim_to_update(const char *path);

scalebloom_info store_info(const scalebloom *filter);

/* Ends the program with the reason that an add failed. */
_Noreturn void store_refuse_add(const scalebloom *filter, const char *name, int status);

#endif

/* What the paths on the command line lead to. "-" is standard input or output. */
#ifndef PATHS_H
#define PATHS_H

#include <stdbool.h>
#include <sys/stat.h>

bool is_standard(const char *path);

/* As stat, for a path that is to be read. */
bool stat_input(const char *path, struct stat *status);

/* Whether the regular file at `path` is one of `inputs`, which end with NULL, under any name. */
bool is_among(const char *path, char *const *inputs);

/* Whether standard output goes to the regular file that `input` names. */
bool is_standard_output(const char *input);

/* Whether writing to `path` goes to something that is open already or cannot be replaced, such as
 * /dev/stdout or a pipe. A folder ends the program. */
bool is_stream(const char *path);

/* Whether there is a file with something in it. An empty one, as from mktemp, counts as missing. */
bool has_contents(const char *path);

#endif

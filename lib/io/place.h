/* Where a path leads: a folder, held open, and a name in it. The file need not exist. */
#ifndef SBF_PLACE_H
#define SBF_PLACE_H

#include "scalebloom.h"

#include <limits.h>

struct sbf_place {
    int folder;
    /* The path leads through /proc to a file that is already open, as /dev/stdout does. `name` is
     * then the number of its descriptor. */
    bool is_open_file;
    char name[NAME_MAX + 1];
};

/* Follows symbolic links. On success the caller closes `folder`. */
int sbf_place_find(struct sbf_place *place, const char *path, scalebloom_error *error);

/* Whether `name` in the folder is still the file that is open as `file`. */
bool sbf_place_holds(int folder, const char *name, int file);

#endif

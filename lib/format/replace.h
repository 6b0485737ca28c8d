/* Replacing a file so that it is always whole. */
#ifndef SBF_REPLACE_H
#define SBF_REPLACE_H

#include "format/sink.h"

#include <limits.h>

struct sbf_replacement {
    struct sbf_sink sink;
    int file;
    int folder;       /* -1 when the target cannot be replaced, and is written directly */
    const char *name; /* the target's, in that folder */
    char temporary[48];
    char path[PATH_MAX];
};

int sbf_replacement_begin(struct sbf_replacement *replacement, const char *path,
                          scalebloom_error *error);

/* Puts the new file in place if `status` is 0, and removes it otherwise. */
int sbf_replacement_end(struct sbf_replacement *replacement, int status, scalebloom_error *error);

#endif

/* Opening a file by its path, to read it or to map it. */
#ifndef SBF_FILE_H
#define SBF_FILE_H

#include "format/source.h"

/* The most bytes in one read or write; some systems refuse 2 GiB. */
enum {
    SBF_MAX_TRANSFER = 1 << 30
};

/* As open(2). */
int sbf_file_open(const char *path, int flags);

/* The source reads through `*descriptor`, which the caller closes. */
int sbf_file_open_source(struct sbf_source *source, int *descriptor, const char *path,
                         scalebloom_error *error);

/* An empty file gives NULL. */
int sbf_file_map(void **mapping, size_t *size, const char *path, scalebloom_error *error);

#endif

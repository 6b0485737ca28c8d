/* The system calls on files, made to finish when a signal cuts in. */
#ifndef SBF_FILE_H
#define SBF_FILE_H

#include "io/source.h"

enum {
    SBF_AT_OWN_OFFSET = -1
};

/* As openat(2). */
int sbf_file_open(int folder, const char *path, int flags);

/* Writes all the bytes, at `offset` or at SBF_AT_OWN_OFFSET. Returns an errno. */
int sbf_file_write(int file, const void *data, size_t size, int64_t offset);

/* As fsync(2). `doing` names the step in an error. */
int sbf_file_sync(int file, const char *doing, scalebloom_error *error);

/* The source reads through `*descriptor`, which the caller closes. */
int sbf_file_open_source(struct sbf_source *source, int *descriptor, const char *path,
                         scalebloom_error *error);

/* An empty file gives NULL. */
int sbf_file_map(void **mapping, size_t *size, const char *path, scalebloom_error *error);

#endif

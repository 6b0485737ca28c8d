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

/* Reads exactly these bytes. Returns an errno. */
int sbf_file_read(int file, void *buffer, size_t size, int64_t offset);

/* A scalebloom_read_fn for one of these. It leaves alone the offset that a forked child shares. */
struct sbf_file_place {
    int file;
    uint64_t offset;
};
int sbf_file_read_on(void *place, void *buffer, size_t capacity, size_t *got);

/* A source that reads through `*file` from where that stands. */
struct sbf_source sbf_file_source(int *file);

/* Maps all of a file's source. An empty one gives NULL. A draft may be written to, which copies the
 * pages that are touched and leaves the file alone. */
int sbf_file_map(void **mapping, const struct sbf_source *source, bool as_draft,
                 scalebloom_error *error);

#endif

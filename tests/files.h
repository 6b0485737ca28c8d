/* Bytes and files, for the tests of the formats and of the command. */
#ifndef FILES_H
#define FILES_H

#include "support.h"

struct bytes {
    unsigned char *data; /* followed by a NUL; the caller frees it */
    size_t size;
};

struct bytes bytes_of(const scalebloom *filter, int format);
scalebloom *from_bytes(struct bytes bytes, int format);
scalebloom *loaded(const char *path, int format);

struct bytes read_file(const char *path);
void write_file(const char *path, const void *data, size_t size);
void assert_same_bytes(struct bytes a, struct bytes b);

/* Moves into an empty folder, which is removed when the test passes. */
void enter_scratch(void);
size_t files_in_scratch(void);

/* A path under the source tree, in a buffer that the next call reuses. */
const char *source_path(const char *folder, const char *name);

/* Reads through the callback, a few bytes at a time, and leaves `*bytes` at what was not read. */
int read_in_dribbles(scalebloom **out, struct bytes *bytes, int format,
                     const scalebloom_options *options);

/* A few stages' worth of keys in a scheme that the format holds. */
scalebloom *sample_for(int format, const scalebloom_options *handle_options);

#endif

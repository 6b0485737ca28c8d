/* The bytes of one file, unpacked if it is compressed. No call waits for longer than it is told to.
 */
#ifndef INPUT_SOURCE_H
#define INPUT_SOURCE_H

#include "common/buffer.h"
#include "input/fault.h"
#include "input/unpack.h"

#include <stdint.h>

struct source {
    const char *path;
    int descriptor;        /* or -1 until it is open */
    uint64_t offset, size; /* in the file as it lies; the size is 0 if it is unknown */
    bool is_sniffed, is_drained;
    bool has_ended; /* all of its bytes have been given */
    const struct codec *codec;
    void *stream;      /* the codec's, or NULL between streams */
    bool is_backed_up; /* the stream may have more to give without more input */
    struct buffer raw; /* what was read, of which `used` bytes have been taken */
    size_t used;
};

/* The name of a path in messages. */
const char *source_name(const char *path);

struct source source_of(const char *path);

/* Appends a chunk or less to `text`, and nothing if nothing came within the milliseconds. */
bool source_read(struct source *source, struct buffer *text, int wait, struct fault *fault);

void source_close(struct source *source);

#endif

/* A value's bytes in snapshots, logs and dumps. doc/format.md specifies them. */
#ifndef SERVER_STORED_H
#define SERVER_STORED_H

#include "value.h"

enum {
    STORED_VERSION = 1
};

/* A chunk's cursor has the offset of its end in the lowest bits, and then these. */
#define CURSOR_OFFSET ((1LL << 40) - 1)
#define CURSOR_NO_RENEWAL (1LL << 40)
/* The number of its dump, which is 0 in the last chunk. A cursor stays exact as a double. */
#define CURSOR_DUMP (1LL << 41)
#define MAX_DUMP_NUMBER 4095

/* Where a filter's bytes come from: chunks, and then a last piece or a stream. */
struct source {
    const struct chunk *chunks; /* the latest first */
    const char *piece;
    size_t size;
    stream *rest;
};

int stored_read(scalebloom **out, struct source source, uint32_t flags, scalebloom_error *error);

/* The server calls these, as the methods of the value's type. */
void *stored_load(stream *from, int version);
void stored_save(stream *to, void *value);
void stored_rewrite(stream *to, string *name, void *opaque);
void stored_digest(digest *to, void *value);

#endif

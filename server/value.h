/* What a key holds, and how the server saves, copies and frees it. doc/format.md has its bytes. */
#ifndef SERVER_VALUE_H
#define SERVER_VALUE_H

#include "memory.h"

/* A chunk's cursor has the offset of its end in the lowest bits, and then these. */
#define CURSOR_OFFSET ((1LL << 40) - 1)
#define CURSOR_NO_RENEWAL (1LL << 40)
/* The number of its dump, which is 0 in the last chunk. A cursor stays exact as a double. */
#define CURSOR_DUMP (1LL << 41)
#define MAX_DUMP_NUMBER 4095

struct chunk {
    struct chunk *next;
    size_t size;
    char bytes[];
};

struct value {
    scalebloom *filter;   /* NULL while it is being loaded */
    struct chunk *chunks; /* of such a load, the latest first */
    size_t bytes;         /* of either */
    uint16_t flags;       /* the filter's, or only SCALEBLOOM_NO_RENEWAL for a load */
    uint8_t key_type;
    bool is_table, is_fixed, has_window;
    bool may_grow; /* the limits allowed a step when it had its present size */
};

/* Where a filter's bytes come from: chunks, and then a last piece or a stream. */
struct source {
    const struct chunk *chunks; /* the latest first */
    const char *piece;
    size_t size;
    stream *rest;
};

bool value_register(context *call);

/* The commands that the module writes itself, under the prefix that it was given. */
enum {
    MAX_PREFIX = 16
};
extern char prefix[MAX_PREFIX + 1];
struct name {
    char text[MAX_PREFIX + 16];
};
struct name name_of(const char *command);

/* Gives the filter's value in `*value`, which is NULL for no key. Replies and returns false for a
 * key of another type, or if `takes_loads` is false for a load that is half done. */
bool value_find(context *call, open_key *key, bool takes_loads, struct value **value);

/* A blank one, or NULL. */
struct value *value_new(void);
void value_empty(struct value *value);
void value_free(void *value);

/* Gives the value this filter in place of what it had. */
void value_hold(struct value *value, scalebloom *filter);
void value_measure(struct value *value);
bool value_add_chunk(struct value *value, const char *bytes, size_t size);

/* Puts the filter under the key, whose value may be NULL. If that fails, it frees the filter and
 * replies. */
struct value *value_put(context *call, open_key *key, struct value *value, scalebloom *filter);

int value_read(scalebloom **out, struct source source, uint32_t flags, scalebloom_error *error);

/* Ends memory_limit(). If `status` is an error, it replies and returns false. */
bool succeeded(context *call, int status, const scalebloom_error *error);

/* Tells watchers and subscribers that the key has changed. */
void announce(context *call, string *name, const char *event);

/* Brings a window to the server's clock, and sends that time ahead of the command. */
void follow_clock(context *call, string *name, struct value *value);

/* Calls `look` with the filter as it is now, and changes nothing. */
void look_now(struct value *value, void (*look)(const scalebloom *filter, void *with), void *with);

#endif

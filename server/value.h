/* What a key holds, and how the server measures, copies and frees it. */
#ifndef SERVER_VALUE_H
#define SERVER_VALUE_H

#include "memory.h"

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

/* Ends memory_limit(). If `status` is an error, it replies and returns false. */
bool succeeded(context *call, int status, const scalebloom_error *error);

/* Tells watchers and subscribers that the key has changed. */
void announce(context *call, string *name, const char *event);

/* Brings a window to the server's clock, and sends that time ahead of the command. */
void follow_clock(context *call, string *name, struct value *value);

/* Calls `look` with the filter as it is now, and changes nothing. */
void look_now(struct value *value, void (*look)(const scalebloom *filter, void *with), void *with);

#endif

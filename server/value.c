#include "value.h"

#include "stored.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

enum {
    /* The server frees a value in the background from an effort of 64 up, and so from a MiB. */
    BYTES_AN_EFFORT = 16 << 10
};

static void *type;
char prefix[MAX_PREFIX + 1];

struct name name_of(const char *command)
{
    struct name name;
    (void)snprintf(name.text, sizeof name.text, "%s.%s", prefix, command);
    return name;
}

bool value_find(context *call, open_key *key, bool takes_loads, struct value **value)
{
    bool is_ours = api.ModuleTypeGetType(key) == type;
    *value = is_ours ? api.ModuleTypeGetValue(key) : NULL;
    const char *refusal =
        !is_ours && api.KeyType(key) != KEY_EMPTY
            ? "WRONGTYPE Operation against a key holding the wrong kind of value"
        : is_ours && !(*value)->filter && !takes_loads
            ? "ERR the filter is only half loaded; send its other chunks, or DEL it"
            : NULL;
    return check(call, !refusal, refusal);
}

struct value *value_new(void)
{
    struct value *value = memory_take(sizeof *value);
    return value ? memset(value, 0, sizeof *value) : NULL;
}

void value_empty(struct value *value)
{
    scalebloom_free(value->filter);
    for (struct chunk *chunk = NULL; (chunk = value->chunks); memory_free(chunk))
        value->chunks = chunk->next;
}

void value_free(void *value)
{
    if (value)
        value_empty(value);
    memory_free(value);
}

void value_measure(struct value *value)
{
    scalebloom_info info = {.size = sizeof info};
    scalebloom_get_info(value->filter, &info);
    value->may_grow &= value->bytes == info.bytes;
    value->bytes = (size_t)info.bytes;
    value->flags = (uint16_t)info.flags;
    value->key_type = (uint8_t)info.key_type;
    value->is_table = info.scheme == SCALEBLOOM_SCHEME_TABLE;
    value->has_window = info.window;
    value->is_fixed = !info.growing && !info.read_only;
}

void value_hold(struct value *value, scalebloom *filter)
{
    value_empty(value);
    value->filter = filter;
    value_measure(value);
}

bool value_add_chunk(struct value *value, const char *bytes, size_t size)
{
    struct chunk *chunk = memory_take(sizeof *chunk + size);
    if (!chunk)
        return false;
    *chunk = (struct chunk){value->chunks, size};
    memcpy(chunk->bytes, bytes, size);
    value->chunks = chunk;
    value->bytes += size;
    return true;
}

struct value *value_put(context *call, open_key *key, struct value *value, scalebloom *filter)
{
    if (!value && (value = value_new()))
        api.ModuleTypeSetValue(key, type, value);
    if (!value) {
        scalebloom_free(filter);
        reply_error(call, "OOM out of memory");
    } else if (filter) {
        value_hold(value, filter);
    }
    return value;
}

bool succeeded(context *call, int status, const scalebloom_error *error)
{
    const char *refusal = memory_unlimit();
    if (status && refusal)
        reply_error(call, "%s", refusal);
    else if (status)
        reply_error(call, "%s %s", status == SCALEBLOOM_ENOMEM ? "OOM" : "ERR",
                    error ? error->message : scalebloom_strerror(status));
    return !status;
}

void announce(context *call, string *name, const char *event)
{
    api.SignalModifiedKey(call, name);
    api.NotifyKeyspaceEvent(call, GENERIC_OR_MODULE_EVENT, event, name);
}

void follow_clock(context *call, string *name, struct value *value)
{
    if (!(value->flags & SCALEBLOOM_UNIX_TIME))
        return;
    scalebloom_info info = {.size = sizeof info};
    scalebloom_get_info(value->filter, &info);
    time_t now = time(NULL);
    if (info.time == (uint64_t)now || is_replay(call))
        return;
    scalebloom_follow_clock(value->filter, (uint64_t)now, NULL);
    value_measure(value);
    api.Replicate(call, name_of("SETTIME").text, "sl", name, (long long)now);
}

void look_now(struct value *value, void (*look)(const scalebloom *filter, void *with), void *with)
{
    if (value->flags & SCALEBLOOM_UNIX_TIME)
        scalebloom_look_ahead(value->filter, (uint64_t)time(NULL), look, with);
    else
        look(value->filter, with);
}

static size_t memory_of(const void *value)
{
    return sizeof(struct value) + ((const struct value *)value)->bytes;
}

static size_t free_effort(string *name, const void *value)
{
    (void)name;
    return 1 + memory_of(value) / BYTES_AN_EFFORT;
}

static void *copy(string *from, string *to, const void *opaque)
{
    (void)from, (void)to;
    const struct value *value = opaque;
    scalebloom *filter = NULL;
    memory_limit(NULL, 0);
    struct value *twin = value->filter ? value_new() : NULL;
    int status = twin ? scalebloom_copy(&filter, value->filter, NULL) : SCALEBLOOM_ENOMEM;
    memory_unlimit();
    if (status) {
        value_free(twin);
        return NULL;
    }
    value_hold(twin, filter);
    return twin;
}

bool value_register(context *call)
{
    struct type_methods methods = {
        3,           stored_load,   stored_save, stored_rewrite,
        memory_of,   stored_digest, value_free,  .free_effort = free_effort,
        .copy = copy};
    type = api.CreateDataType(call, "scalebloo", STORED_VERSION, &methods);
    return type;
}

#include "value.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

enum {
    FORMAT_VERSION = 1,
    STORED_NO_RENEWAL = 1,
    STORED_HALF_LOADED = 2,
    STORED_PIECE = 1 << 20,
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

/* Gives the chunks in their order, in a block for the caller to free. It ends with NULL. */
static const struct chunk **in_order(const struct chunk *latest)
{
    size_t count = 0;
    for (const struct chunk *chunk = latest; chunk; chunk = chunk->next)
        count++;
    /* It is smaller than the chunks, and a save has no way to fail. */
    const struct chunk **all = api.Calloc(count + 1, sizeof(struct chunk *));
    for (const struct chunk *chunk = latest; chunk; chunk = chunk->next)
        all[--count] = chunk;
    return all;
}

struct reading {
    struct source source;
    const struct chunk **next;
    const char *at;
    size_t left;
    char *loaded;
};

/* A stream's pieces end with an empty one. */
static int read_on(void *from, void *buffer, size_t capacity, size_t *got)
{
    struct reading *reading = from;
    if (!reading->left && *reading->next) {
        reading->at = (*reading->next)->bytes;
        reading->left = (*reading->next++)->size;
    } else if (!reading->left && reading->source.rest) {
        api.Free(reading->loaded);
        reading->at = reading->loaded = api.LoadStringBuffer(reading->source.rest, &reading->left);
        if (!reading->loaded)
            reading->left = 0;
        if (!reading->left)
            reading->source.rest = NULL;
    } else if (!reading->left) {
        reading->at = reading->source.piece;
        reading->left = reading->source.size;
        reading->source.size = 0;
    }
    *got = MIN(capacity, reading->left);
    if (*got) {
        memcpy(buffer, reading->at, *got);
        reading->at += *got;
        reading->left -= *got;
    }
    return 0;
}

int value_read(scalebloom **out, struct source source, uint32_t flags, scalebloom_error *error)
{
    scalebloom_options options = {
        .size = sizeof options, .allocator = &memory_allocator, .flags = flags};
    const struct chunk **chunks = in_order(source.chunks);
    struct reading reading = {source, chunks, .left = 0};
    int status = scalebloom_read(out, SCALEBLOOM_FORMAT_NATIVE, read_on, &reading, &options, error);
    /* A writer that was killed may leave bytes after a journal, and they mean nothing. */
    scalebloom_info info = {.size = sizeof info};
    size_t extra = 0;
    if (!status && scalebloom_get_info(*out, &info) == 0 && (source.rest || !info.journal_bytes))
        read_on(&reading, &(char){0}, 1, &extra);
    if (extra) {
        scalebloom_free(*out);
        *error = (scalebloom_error){.message = "there are more bytes after the filter"};
    }
    api.Free(reading.loaded);
    api.Free(chunks);
    return extra ? SCALEBLOOM_ETRUNCATED : status;
}

/* Where a value's bytes go, in pieces that are never empty. */
struct sink {
    void (*take)(const struct sink *sink, const char *bytes, size_t size);
    void *to;
    string *name;
    size_t done, whole;
    long long cursor_flags;
};

static int write_on(void *to, const void *bytes, size_t size)
{
    struct sink *sink = to;
    for (size_t at = 0, piece = 0; at < size; at += piece) {
        piece = MIN(size - at, (size_t)STORED_PIECE);
        sink->done += piece;
        sink->take(sink, (const char *)bytes + at, piece);
    }
    return 0;
}

static void pour(const struct value *value, struct sink sink)
{
    if (value->filter)
        scalebloom_write(value->filter, SCALEBLOOM_FORMAT_NATIVE, write_on, &sink, NULL);
    const struct chunk **chunks = in_order(value->chunks);
    for (size_t i = 0; chunks[i]; i++)
        write_on(&sink, chunks[i]->bytes, chunks[i]->size);
    api.Free(chunks);
}

static uint64_t stored_flags(const struct value *value)
{
    return (value->flags & SCALEBLOOM_NO_RENEWAL ? STORED_NO_RENEWAL : 0U) |
           (value->filter ? 0U : STORED_HALF_LOADED);
}

static void save_piece(const struct sink *sink, const char *bytes, size_t size)
{
    api.SaveStringBuffer(sink->to, bytes, size);
}

static void save(stream *to, void *value)
{
    api.SaveUnsigned(to, stored_flags(value));
    pour(value, (struct sink){save_piece, .to = to});
    api.SaveStringBuffer(to, "", 0);
}

static int load_chunks(struct value *value, stream *from)
{
    int status = 0;
    size_t size = 1;
    for (char *piece = NULL; !status && size && (piece = api.LoadStringBuffer(from, &size));
         api.Free(piece))
        status = !size || value_add_chunk(value, piece, size) ? 0 : SCALEBLOOM_ENOMEM;
    return status ? status : value->chunks ? 0 : SCALEBLOOM_ETRUNCATED;
}

static void *load(stream *from, int version)
{
    uint64_t stored = version == FORMAT_VERSION ? api.LoadUnsigned(from) : UINT64_MAX;
    if (api.IsIOError(from) || stored > (STORED_NO_RENEWAL | STORED_HALF_LOADED)) {
        api.LogIOError(from, "warning", "a filter is damaged, or is from a later release");
        return NULL;
    }
    memory_limit(NULL, 0);
    struct value *value = value_new();
    uint16_t flags = stored & STORED_NO_RENEWAL ? SCALEBLOOM_NO_RENEWAL : 0;
    scalebloom *filter = NULL;
    scalebloom_error error = {.message = "it is cut short, or there is no memory for it"};
    int status = !value ? SCALEBLOOM_ENOMEM
                 : stored & STORED_HALF_LOADED
                     ? load_chunks(value, from)
                     : value_read(&filter, (struct source){.rest = from}, flags, &error);
    const char *refusal = memory_unlimit();
    if (!status)
        value->flags = flags;
    if (!status && filter)
        value_hold(value, filter);
    if (!status && !api.IsIOError(from))
        return value;
    api.LogIOError(from, "warning", "a filter cannot be read: %s",
                   refusal ? refusal : error.message);
    value_free(value);
    return NULL;
}

static void emit_piece(const struct sink *sink, const char *bytes, size_t size)
{
    api.EmitAOF(sink->to, name_of("LOADCHUNK").text, "slb", sink->name,
                (long long)sink->done | sink->cursor_flags |
                    (sink->done == sink->whole ? 0 : CURSOR_DUMP),
                bytes, size);
}

static void rewrite(stream *to, string *name, void *opaque)
{
    const struct value *value = opaque;
    struct sink sink = {emit_piece, to, name,
                        .cursor_flags =
                            value->flags & SCALEBLOOM_NO_RENEWAL ? CURSOR_NO_RENEWAL : 0};
    if (value->filter)
        scalebloom_to_bytes(value->filter, SCALEBLOOM_FORMAT_NATIVE, NULL, 0, &sink.whole, NULL);
    pour(value, sink);
}

static void digest_piece(const struct sink *sink, const char *bytes, size_t size)
{
    api.DigestAddStringBuffer(sink->to, bytes, size);
}

static void add_to_digest(digest *to, void *value)
{
    api.DigestAddLongLong(to, (long long)stored_flags(value));
    pour(value, (struct sink){digest_piece, .to = to});
    api.DigestEndSequence(to);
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
        3,           load,          save,       rewrite,
        memory_of,   add_to_digest, value_free, .free_effort = free_effort,
        .copy = copy};
    type = api.CreateDataType(call, "scalebloo", FORMAT_VERSION, &methods);
    return type;
}

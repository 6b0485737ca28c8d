#include "stored.h"

#include <string.h>
#include <sys/param.h>

enum {
    STORED_NO_RENEWAL = 1,
    STORED_HALF_LOADED = 2,
    STORED_PIECE = 1 << 20
};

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

int stored_read(scalebloom **out, struct source source, uint32_t flags, scalebloom_error *error)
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
    /* Writing a chain takes a few bytes for its list of stages. A save cannot report a failure, and
     * one that went on without them would replace a good snapshot with one that does not load. */
    memory_insist(true);
    if (value->filter)
        scalebloom_write(value->filter, SCALEBLOOM_FORMAT_NATIVE, write_on, &sink, NULL);
    memory_insist(false);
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

void stored_save(stream *to, void *value)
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

void *stored_load(stream *from, int version)
{
    uint64_t stored = version == STORED_VERSION ? api.LoadUnsigned(from) : UINT64_MAX;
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
                     : stored_read(&filter, (struct source){.rest = from}, flags, &error);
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

void stored_rewrite(stream *to, string *name, void *opaque)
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

void stored_digest(digest *to, void *value)
{
    api.DigestAddLongLong(to, (long long)stored_flags(value));
    pour(value, (struct sink){digest_piece, .to = to});
    api.DigestEndSequence(to);
}

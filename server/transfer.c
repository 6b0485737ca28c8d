/* The commands that move a filter's file in and out, whole or in chunks. */
#include "commands.h"
#include "stored.h"

#include <string.h>
#include <sys/param.h>

enum {
    CHUNK = 16 << 20,
    MAX_DUMPS = 64,
    IDLE_MILLISECONDS = 60000
};

/* A filter's bytes as they were when a dump began, since it may change before the dump ends. */
struct dump {
    long long number, cursor_flags;
    int database;
    uint64_t timer;
    size_t name_size, size;
    char bytes[]; /* the key's name, and then the file */
};

static struct dump *dumps[MAX_DUMPS];
static long long last_number;

static void drop_dump(context *call, void *slot)
{
    (void)call;
    memory_free(*(struct dump **)slot);
    *(struct dump **)slot = NULL;
}

static struct dump **find_dump(long long number)
{
    for (size_t i = 0; i < MAX_DUMPS; i++)
        if (dumps[i] ? dumps[i]->number == number : !number)
            return &dumps[i];
    return NULL;
}

static bool start_dump(context *call, struct dump **slot, const string *word,
                       const struct value *value)
{
    size_t size = 0, name_size = 0;
    const char *name = api.StringPtrLen(word, &name_size);
    scalebloom_to_bytes(value->filter, 0, NULL, 0, &size, NULL);
    /* A server that is full must still let its small filters out. */
    if (!check(call, size <= CHUNK || !memory_is_short(call, size),
               "OOM a dump's copy would take the server past 'maxmemory'"))
        return false;
    struct dump *dump = memory_take(sizeof *dump + name_size + size);
    if (!check(call, dump, "OOM out of memory"))
        return false;
    do
        last_number = last_number % MAX_DUMP_NUMBER + 1;
    while (find_dump(last_number));
    *dump = (struct dump){last_number,
                          value->flags & SCALEBLOOM_NO_RENEWAL ? CURSOR_NO_RENEWAL : 0,
                          api.GetSelectedDb(call),
                          0,
                          name_size,
                          size};
    memcpy(dump->bytes, name, name_size);
    scalebloom_to_bytes(value->filter, 0, dump->bytes + name_size, size, &size, NULL);
    *slot = dump;
    return true;
}

static bool is_of_key(context *call, const struct dump *dump, const string *word)
{
    size_t size = 0;
    const char *name = api.StringPtrLen(word, &size);
    return dump->database == api.GetSelectedDb(call) && dump->name_size == size &&
           memcmp(dump->bytes, name, size) == 0;
}

static int reply_chunk(context *call, long long cursor, const char *bytes, size_t size)
{
    api.ReplyWithArray(call, 2);
    api.ReplyWithLongLong(call, cursor);
    return api.ReplyWithStringBuffer(call, bytes, size);
}

static int send_chunk(context *call, struct dump **slot, size_t start)
{
    struct dump *dump = *slot;
    size_t size = MIN(dump->size - start, (size_t)CHUNK);
    bool is_last = start + size == dump->size;
    reply_chunk(call,
                (long long)(start + size) | dump->cursor_flags |
                    (is_last ? 0 : dump->number * CURSOR_DUMP),
                dump->bytes + dump->name_size + start, size);
    if (start)
        api.StopTimer(call, dump->timer, NULL);
    if (is_last)
        drop_dump(call, slot);
    else
        dump->timer = api.CreateTimer(call, IDLE_MILLISECONDS, drop_dump, slot);
    return 0;
}

int command_scandump(context *call, string **words, int count)
{
    (void)count;
    long long cursor = 0;
    if (api.StringToLongLong(words[2], &cursor) || cursor < 0)
        return reply_error(call, "Second argument must be numeric");
    struct dump **slot = find_dump(cursor / CURSOR_DUMP);
    size_t start = (size_t)(cursor & CURSOR_OFFSET);
    if (cursor >= CURSOR_DUMP)
        return slot && *slot && is_of_key(call, *slot, words[1]) && start && start < (*slot)->size
                   ? send_chunk(call, slot, start)
                   : reply_error(call, "ERR that dump has ended, or was idle for a minute; start "
                                       "again from 0");
    if (cursor)
        return reply_chunk(call, 0, "", 0);
    open_key *key = api.OpenKey(call, words[1], KEY_READ);
    struct value *value = NULL;
    if (value_find(call, key, false, &value) && check(call, value, "ERR not found") &&
        check(call, slot, "ERR 64 dumps are under way already") &&
        start_dump(call, slot, words[1], value))
        send_chunk(call, slot, 0);
    api.CloseKey(key);
    return 0;
}

static void finish_load(context *call, string *name)
{
    api.ReplicateVerbatim(call);
    announce(call, name, "bloom.load");
    api.ReplyWithSimpleString(call, "OK");
}

static bool put_file(context *call, open_key *key, struct value *value, struct source source,
                     uint32_t flags)
{
    scalebloom *filter = NULL;
    scalebloom_error error;
    memory_limit(call, 0);
    return succeeded(call, stored_read(&filter, source, flags, &error), &error) &&
           value_put(call, key, value, filter);
}

int command_load(context *call, string **words, int count)
{
    uint32_t flags = 0;
    bool replaces = false;
    for (int i = 3; i < count; i++) {
        if (word_is(words[i], "REPLACE"))
            replaces = true;
        else if (word_is(words[i], "NORENEW"))
            flags = SCALEBLOOM_NO_RENEWAL;
        else
            return reply_error(call, "ERR Unknown argument received");
    }
    struct source source = {0};
    source.piece = api.StringPtrLen(words[2], &source.size);
    open_key *key = api.OpenKey(call, words[1], KEY_READ | KEY_WRITE);
    struct value *value = NULL;
    if (value_find(call, key, true, &value) && check(call, !value || replaces, "ERR item exists") &&
        put_file(call, key, value, source, flags))
        finish_load(call, words[1]);
    api.CloseKey(key);
    return 0;
}

/* The key changes only once the chunk has its memory. A first chunk starts a load afresh. */
static bool put_chunk(context *call, open_key *key, struct value *value, struct source source,
                      uint16_t flags)
{
    struct value first = {.flags = flags}, *grown = source.chunks ? value : &first;
    memory_limit(call, grown->bytes);
    if (!succeeded(call, value_add_chunk(grown, source.piece, source.size) ? 0 : SCALEBLOOM_ENOMEM,
                   NULL))
        return false;
    if (grown == value)
        return true;
    if (!(value = value_put(call, key, value, NULL))) {
        memory_free(first.chunks);
        return false;
    }
    value_empty(value);
    *value = first;
    return true;
}

int command_loadchunk(context *call, string **words, int count)
{
    (void)count;
    long long cursor = 0;
    struct source source = {0};
    source.piece = api.StringPtrLen(words[3], &source.size);
    if (api.StringToLongLong(words[2], &cursor) || cursor < 0)
        return reply_error(call, "ERR Second argument must be numeric");
    size_t end = (size_t)(cursor & CURSOR_OFFSET);
    if (cursor == 1 && source.size > 1)
        return reply_error(call, "ERR received bad data: this is a dump of RedisBloom, whose "
                                 "filters cannot be read; add their items again");
    if (!source.size || source.size > end)
        return reply_error(call, "ERR received bad data");
    uint16_t flags = cursor & CURSOR_NO_RENEWAL ? SCALEBLOOM_NO_RENEWAL : 0;
    open_key *key = api.OpenKey(call, words[1], KEY_READ | KEY_WRITE);
    struct value *value = NULL;
    if (value_find(call, key, true, &value)) {
        size_t start = end - source.size;
        source.chunks = value && start ? value->chunks : NULL;
        const char *refusal = value && value->filter ? "ERR item exists"
                              : start && !value      ? "ERR not found"
                              : start && start != value->bytes
                                  ? "ERR invalid offset: the chunks must come in their order"
                                  : NULL;
        if (refusal)
            reply_error(call, "%s", refusal);
        else if (cursor < CURSOR_DUMP ? put_file(call, key, value, source, flags)
                                      : put_chunk(call, key, value, source, flags))
            finish_load(call, words[1]);
    }
    api.CloseKey(key);
    return 0;
}

/* The commands that add, look up and remove items. */
#include "commands.h"
#include "settings.h"

#include <endian.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum {
    RUN = 512,
    /* Most commands have few items, whose answers need no allocation. */
    FEW = 1024,
    /* A table's next step takes less than this share of it. */
    STEP_SHARE = 8
};

enum action {
    ADD,
    ASK,
    REMOVE
};

struct request {
    context *call;
    enum action action;
    string **items;
    size_t count, done;
    bool *answers;
    struct value *value;
    const char *refusal; /* of the item after those that are done, or NULL */
    char message[sizeof(scalebloom_error)];
};

/* A file from the command or from Python may keep its numbers as bytes. Gives how many it took. */
static size_t take_keys(struct request *request, size_t count, scalebloom_key keys[RUN],
                        uint64_t numbers[RUN])
{
    string *const *items = request->items + request->done;
    uint8_t type = request->value->key_type;
    for (size_t i = 0; type <= SCALEBLOOM_KEYS_TEXT && i < count; i++)
        keys[i].data = api.StringPtrLen(items[i], &keys[i].size);
    for (size_t i = 0; type > SCALEBLOOM_KEYS_TEXT && i < count; i++) {
        bool is_negative = false, is_narrow = type == SCALEBLOOM_KEYS_INT32;
        if (!parse_integer(items[i], &numbers[i], &is_negative) ||
            (is_narrow && (is_negative ? -numbers[i] > 1U << 31 : numbers[i] > UINT32_MAX))) {
            request->refusal = "ERR the item is not an integer of the filter's key type";
            return i;
        }
        numbers[i] = htole64(numbers[i]);
        keys[i] = (scalebloom_key){&numbers[i], is_narrow ? 4 : 8};
    }
    return count;
}

static void ask(const scalebloom *filter, void *with)
{
    struct request *request = with;
    scalebloom_key keys[RUN];
    uint64_t numbers[RUN];
    for (size_t count = 0; !request->refusal && request->done < request->count;
         request->done += count) {
        bool *answers = request->answers + request->done;
        count = take_keys(request, MIN(request->count - request->done, RUN), keys, numbers);
        if (count == 1)
            *answers = scalebloom_has(filter, keys->data, keys->size);
        else
            scalebloom_has_many(filter, keys, count, answers);
    }
}

static bool counts_every_add(const struct value *value)
{
    return value->flags & SCALEBLOOM_REMOVABLE;
}

/* Gives how many of the keys may be added, and says why if that is none. A table that ran out of
 * memory half way through a step would differ from its replica, so it is stopped before the step.
 */
static size_t room_for(struct request *request, size_t count, const char **why)
{
    struct value *value = request->value;
    size_t step = value->bytes / STEP_SHARE;
    *why = value->is_fixed ? "ERR non scaling filter is full" : NULL;
    if (value->is_table &&
        (!value->may_grow || value->bytes + step > (unsigned long long)memory_cap)) {
        *why = memory_refusal(request->call, value->bytes, step);
        value->may_grow = !*why;
    }
    if (!*why)
        return count;
    /* A table's parts fill evenly, so none grows while the whole is well below its capacity. */
    uint64_t capacity = scalebloom_capacity(value->filter), held = scalebloom_count(value->filter);
    capacity -= value->is_table ? capacity / STEP_SHARE : 0;
    return held < capacity ? (size_t)MIN(count, capacity - held) : 0;
}

static int change_some(struct request *request, const scalebloom_key *keys, size_t *count)
{
    scalebloom *filter = request->value->filter;
    bool *answers = request->answers + request->done;
    if (request->action == REMOVE)
        return scalebloom_remove_many(filter, keys, *count, answers, count);
    const char *why = NULL;
    size_t room = room_for(request, *count, &why);
    if (!room) {
        /* An add of a key that is held takes no room, unless it is counted. */
        *count =
            !counts_every_add(request->value) && scalebloom_has(filter, keys->data, keys->size);
        request->refusal = *count ? request->refusal : why;
    } else {
        *count = room;
    }
    if (*count != 1)
        return scalebloom_add_many(filter, keys, *count, answers, count);
    int status = scalebloom_add(filter, keys->data, keys->size);
    *answers = status > 0;
    *count = status >= 0;
    return MIN(status, 0);
}

static void change(struct request *request)
{
    struct value *value = request->value;
    scalebloom_key keys[RUN];
    uint64_t numbers[RUN];
    while (!request->refusal && request->done < request->count) {
        size_t taken = take_keys(request, MIN(request->count - request->done, RUN), keys, numbers);
        for (size_t at = 0, count = 1; at < taken && count; at += count) {
            count = taken - at;
            if (!value->is_table)
                memory_limit(request->call, value->bytes);
            int status = change_some(request, keys + at, &count);
            const char *refusal = value->is_table ? NULL : memory_unlimit();
            request->done += count;
            if (memory_has_moved())
                value_measure(value);
            if (status) {
                scalebloom_error error;
                scalebloom_explain(value->filter, status, &error);
                (void)snprintf(request->message, sizeof request->message, "%s %s",
                               status == SCALEBLOOM_ENOMEM ? "OOM" : "ERR", error.message);
                request->refusal = refusal ? refusal : request->message;
                return;
            }
        }
    }
}

static bool has_changed(const struct request *request)
{
    bool each_does =
        request->action == ADD &&
        (counts_every_add(request->value) ||
         (request->value->has_window && !(request->value->flags & SCALEBLOOM_NO_RENEWAL)));
    return request->done && (each_does || memchr(request->answers, true, request->done));
}

/* A replica is sent only the items that were dealt with, since it refuses nothing. */
static void pass_on(const struct request *request, string **words)
{
    if (request->done == request->count)
        api.ReplicateVerbatim(request->call);
    else
        api.Replicate(request->call, api.StringPtrLen(words[0], NULL), "v", words + 1,
                      (size_t)(request->items - words) - 1 + request->done);
    announce(request->call, words[1], request->action == ADD ? "bloom.add" : "bloom.del");
}

/* As RedisBloom's does, the list ends with the first item that was refused. */
static void reply(const struct request *request, bool is_list)
{
    if (is_list)
        api.ReplyWithArray(request->call, (long)request->done + (request->refusal != NULL));
    for (size_t i = 0; i < request->done; i++)
        api.ReplyWithBool(request->call, request->answers[i]);
    if (request->refusal)
        reply_error(request->call, "%s", request->refusal);
}

/* A new filter is put under its key only once it has taken an item. Its first items count as added
 * at the time that follows them. */
static bool add_to_new(struct request *request, string **words, open_key *key,
                       const struct settings *settings)
{
    struct value fresh = {0}, *value = NULL;
    scalebloom *filter = settings_create(settings, request->call);
    if (!filter)
        return false;
    value_hold(&fresh, filter);
    request->value = &fresh;
    change(request);
    if (!request->done)
        scalebloom_free(filter);
    else if (!(value = value_put(request->call, key, NULL, filter)))
        return false;
    request->value = value;
    if (value) {
        pass_on(request, words);
        follow_clock(request->call, words[1], value);
    }
    return true;
}

/* Returns false if it has replied. */
static bool answer(struct request *request, string **words, open_key *key,
                   const struct settings *settings)
{
    if (!value_find(request->call, key, false, &request->value))
        return false;
    if (!request->value && settings)
        return settings->no_create ? reply_error(request->call, "ERR not found")
                                   : add_to_new(request, words, key, settings);
    if (!request->value) {
        memset(request->answers, 0, request->done = request->count);
    } else if (request->action == ASK) {
        look_now(request->value, ask, request);
    } else if (request->action == REMOVE && !counts_every_add(request->value)) {
        return reply_error(request->call, "ERR the filter was not made REMOVABLE");
    } else {
        follow_clock(request->call, words[1], request->value);
        change(request);
        if (has_changed(request))
            pass_on(request, words);
    }
    return true;
}

static int serve(context *call, string **words, int first, int count, enum action action,
                 const struct settings *settings, bool is_list)
{
    bool few[FEW];
    struct request request;
    request.call = call;
    request.action = action;
    request.items = words + first;
    request.count = (size_t)(count - first);
    request.done = 0;
    request.refusal = NULL;
    request.answers = request.count <= FEW ? few : api.TryAlloc(request.count);
    if (!request.answers)
        return reply_error(call, "OOM out of memory");
    open_key *key = api.OpenKey(call, words[1], action == ASK ? KEY_READ : KEY_READ | KEY_WRITE);
    if (answer(&request, words, key, settings))
        reply(&request, is_list);
    api.CloseKey(key);
    if (request.answers != few)
        api.Free(request.answers);
    return 0;
}

static const struct settings defaults = DEFAULT_SETTINGS;

int command_add(context *call, string **words, int count)
{
    return serve(call, words, 2, count, ADD, &defaults, false);
}

int command_madd(context *call, string **words, int count)
{
    return serve(call, words, 2, count, ADD, &defaults, true);
}

int command_insert(context *call, string **words, int count)
{
    struct settings settings = defaults;
    int first = settings_take(&settings, call, words, 2, count, true);
    return first ? serve(call, words, first, count, ADD, &settings, true) : 0;
}

int command_exists(context *call, string **words, int count)
{
    return serve(call, words, 2, count, ASK, NULL, false);
}

int command_mexists(context *call, string **words, int count)
{
    return serve(call, words, 2, count, ASK, NULL, true);
}

int command_del(context *call, string **words, int count)
{
    return serve(call, words, 2, count, REMOVE, NULL, true);
}

/* The commands that make, describe and unite whole filters. */
#include "commands.h"
#include "settings.h"

int command_reserve(context *call, string **words, int count)
{
    struct settings settings = DEFAULT_SETTINGS;
    if (!settings_take_rate(&settings, call, words[2]) ||
        !settings_take_capacity(&settings, call, words[3]) ||
        !settings_take(&settings, call, words, 4, count, false))
        return 0;
    open_key *key = api.OpenKey(call, words[1], KEY_READ | KEY_WRITE);
    struct value *value = NULL;
    scalebloom *filter = NULL;
    if (value_find(call, key, true, &value) && check(call, !value, "ERR item exists") &&
        (filter = settings_create(&settings, call)) && value_put(call, key, NULL, filter)) {
        api.ReplicateVerbatim(call);
        announce(call, words[1], "bloom.reserve");
        api.ReplyWithSimpleString(call, "OK");
    }
    api.CloseKey(key);
    return 0;
}

/* The first five are those of a plain BF.INFO. */
enum field {
    CAPACITY,
    SIZE,
    FILTERS,
    ITEMS,
    EXPANSION,
    RATE,
    TIGHTENING,
    WINDOW,
    KIND,
    FIELDS
};

static const struct {
    const char *word, *title;
} fields[FIELDS] = {{"CAPACITY", "Capacity"},
                    {"SIZE", "Size"},
                    {"FILTERS", "Number of filters"},
                    {"ITEMS", "Number of items inserted"},
                    {"EXPANSION", "Expansion rate"},
                    {"ERROR", "Error rate"},
                    {"TIGHTENING", "Tightening ratio"},
                    {"WINDOW", "Window"},
                    {"KIND", "Kind"}};

static void count_items(const scalebloom *filter, void *count)
{
    *(uint64_t *)count = scalebloom_count(filter);
}

static int reply_field(context *call, struct value *value, enum field field)
{
    const scalebloom *filter = value->filter;
    scalebloom_info info = {.size = sizeof info};
    scalebloom_get_info(filter, &info);
    uint64_t numbers[FIELDS] = {[CAPACITY] = scalebloom_capacity(filter),
                                [SIZE] = sizeof *value + info.bytes,
                                [FILTERS] = scalebloom_stages(filter),
                                [EXPANSION] =
                                    value->is_table ? 1 : (uint64_t)scalebloom_growth(filter),
                                [WINDOW] = info.window};
    if (field == ITEMS)
        look_now(value, count_items, &numbers[ITEMS]);
    double real = field == RATE ? scalebloom_epsilon(filter) : scalebloom_tightening(filter);
    if (field == RATE || field == TIGHTENING)
        return real > 0 ? api.ReplyWithDouble(call, real) : api.ReplyWithNull(call);
    return field == KIND ? api.ReplyWithSimpleString(call, info.kind)
           : field > ITEMS && !numbers[field]
               ? api.ReplyWithNull(call)
               : api.ReplyWithLongLong(call, (long long)numbers[field]);
}

static int reply_info(context *call, struct value *value, const string *word)
{
    int first = 0;
    while (word && first < FIELDS && !word_is(word, fields[first].word))
        first++;
    if (first == FIELDS)
        return reply_error(call, "Invalid information value");
    int count = word ? 1 : EXPANSION + 1;
    bool has_titles = !word || api.GetContextFlags(call) & IS_RESP3;
    (has_titles ? api.ReplyWithMap : api.ReplyWithArray)(call, count);
    for (int field = first; field < first + count; field++) {
        if (has_titles)
            api.ReplyWithSimpleString(call, fields[field].title);
        reply_field(call, value, (enum field)field);
    }
    return 0;
}

/* A value outlives the opening of its key. */
static bool find(context *call, string *name, int mode, struct value **value)
{
    open_key *key = api.OpenKey(call, name, mode);
    bool is_sound = value_find(call, key, false, value);
    api.CloseKey(key);
    return is_sound;
}

static bool find_existing(context *call, string *name, int mode, struct value **value)
{
    return find(call, name, mode, value) && check(call, *value, "ERR not found");
}

int command_info(context *call, string **words, int count)
{
    struct value *value = NULL;
    return count > 3 ? api.WrongArity(call)
           : find_existing(call, words[1], KEY_READ, &value)
               ? reply_info(call, value, count == 3 ? words[2] : NULL)
               : 0;
}

int command_card(context *call, string **words, int count)
{
    (void)count;
    struct value *value = NULL;
    return !find(call, words[1], KEY_READ, &value) ? 0
           : value                                 ? reply_field(call, value, ITEMS)
                                                   : api.ReplyWithLongLong(call, 0);
}

int command_settime(context *call, string **words, int count)
{
    (void)count;
    struct value *value = NULL;
    long long now = 0;
    bool is_now = word_is(words[2], "NOW");
    if (!is_now && (api.StringToLongLong(words[2], &now) || now < 0))
        return reply_error(call, "ERR bad time");
    if (!find_existing(call, words[1], KEY_READ | KEY_WRITE, &value))
        return 0;
    if (is_now) {
        follow_clock(call, words[1], value);
        return api.ReplyWithSimpleString(call, "OK");
    }
    bool follows_clock = value->flags & SCALEBLOOM_UNIX_TIME;
    if (!value->has_window || (follows_clock && !is_replay(call)))
        return reply_error(call, "ERR only a window that counts its own time is given one");
    if (follows_clock)
        scalebloom_follow_clock(value->filter, (uint64_t)now, NULL);
    else
        scalebloom_set_time(value->filter, (uint64_t)now);
    value_measure(value);
    api.ReplicateVerbatim(call);
    api.SignalModifiedKey(call, words[1]);
    return api.ReplyWithSimpleString(call, "OK");
}

/* Gives the union of `into`, if there is one, and the filters under these names. */
static scalebloom *unite(context *call, const struct value *into, string **names, int count,
                         double max_rate)
{
    const scalebloom **filters = api.TryAlloc((size_t)(count + 1) * sizeof(scalebloom *));
    if (!filters) {
        reply_error(call, "OOM out of memory");
        return NULL;
    }
    size_t taken = 0;
    if (into)
        filters[taken++] = into->filter;
    struct value *from = NULL;
    for (; count && find_existing(call, *names, KEY_READ, &from); names++, count--)
        filters[taken++] = from->filter;
    scalebloom *result = NULL;
    scalebloom_error error;
    if (!count) {
        memory_limit(call, 0);
        succeeded(call, scalebloom_union_many(&result, filters, taken, max_rate, &error), &error);
    }
    api.Free(filters);
    return result;
}

/* It is replicated as UNITE, whose keys lie at fixed places. Redis 8.8 recurses until it crashes if
 * it must ask a command for its keys while it passes that command to a slot's new node. */
static int merge(context *call, string **names, int count, string *rate)
{
    double max_rate = 0;
    if (rate && api.StringToDouble(rate, &max_rate))
        return reply_error(call, "ERR bad error rate");
    open_key *key = api.OpenKey(call, *names, KEY_READ | KEY_WRITE);
    struct value *into = NULL;
    scalebloom *result = value_find(call, key, false, &into)
                             ? unite(call, into, names + 1, count - 1, max_rate)
                             : NULL;
    if (result && value_put(call, key, into, result)) {
        api.Replicate(call, name_of("UNITE").text, "vc", names, (size_t)count,
                      rate ? api.StringPtrLen(rate, NULL) : "0");
        announce(call, *names, "bloom.merge");
        api.ReplyWithSimpleString(call, "OK");
    }
    api.CloseKey(key);
    return 0;
}

int command_merge(context *call, string **words, int count)
{
    bool has_rate = count > 4 && word_is(words[count - 2], "MAXRATE");
    int end = has_rate ? count - 2 : count;
    if (!api.IsKeysPositionRequest(call))
        return merge(call, words + 1, end - 1, has_rate ? words[count - 1] : NULL);
    for (int i = 1; i < end; i++)
        api.KeyAtPosWithFlags(call, i, i == 1 ? CHANGES : READS);
    return 0;
}

int command_unite(context *call, string **words, int count)
{
    return merge(call, words + 1, count - 2, words[count - 1]);
}

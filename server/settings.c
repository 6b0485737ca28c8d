#include "settings.h"

#include "stored.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

enum {
    /* These are RedisBloom's, as is the tightening. */
    DEFAULT_CAPACITY = 100,
    DEFAULT_EXPANSION = 2,
    MAX_EXPANSION = 32768
};
#define DEFAULT_TIGHTENING 0.5
/* A chain's stages must grow, so for an expansion of 1 they grow by one key. */
#define LEAST_GROWTH (1 + 1e-12)
/* Such a chain has many stages, and halving their rates would end it after about 110. */
#define TIGHTENING_OF_EQUAL_STAGES 0.95

bool parse_integer(const string *word, uint64_t *number, bool *is_negative)
{
    size_t size = 0;
    const char *text = api.StringPtrLen(word, &size);
    char *end = NULL;
    errno = 0;
    *is_negative = *text == '-';
    *number = *is_negative ? (uint64_t)strtoll(text, &end, 10) : strtoull(text, &end, 10);
    return size && !errno && end == text + size && !isspace((unsigned char)*text);
}

bool settings_take_rate(struct settings *settings, context *call, const string *word)
{
    return check(call, !api.StringToDouble(word, &settings->rate), "ERR bad error rate") &&
           check(call, settings->rate > 0 && settings->rate < 1,
                 "ERR error rate must be in the range (0.000000, 1.000000)");
}

bool settings_take_capacity(struct settings *settings, context *call, const string *word)
{
    return check(call, !api.StringToLongLong(word, &settings->capacity), "ERR bad capacity") &&
           check(call, settings->capacity > 0, "ERR capacity must be in the range from 1 up");
}

static bool take_count(context *call, const string *word, uint64_t least, uint64_t most,
                       uint64_t *number, const char *error)
{
    bool is_negative = false;
    return check(call,
                 word && parse_integer(word, number, &is_negative) && !is_negative &&
                     *number >= least && *number <= most,
                 error);
}

/* `value` is NULL if the command ends before it. */
static bool take_pair(struct settings *settings, context *call, const string *name,
                      const string *value, bool is_insert)
{
    scalebloom_options *options = &settings->options;
    uint64_t number = 0;
    bool is_sound = false;
    if (is_insert && value && word_is(name, "ERROR"))
        return settings_take_rate(settings, call, value);
    if (is_insert && value && word_is(name, "CAPACITY"))
        return settings_take_capacity(settings, call, value);
    if (word_is(name, "WINDOW"))
        return take_count(call, value, 1, UINT32_MAX, &options->window, "ERR bad window");
    if (word_is(name, "SEED"))
        return take_count(call, value, 0, UINT64_MAX, &options->seed, "ERR bad seed");
    if (word_is(name, "TIGHTENING"))
        return check(call,
                     value && !api.StringToDouble(value, &options->tightening) &&
                         options->tightening > 0 && options->tightening < 1,
                     "ERR bad tightening ratio");
    if (word_is(name, "EXPANSION")) {
        is_sound = take_count(call, value, 0, MAX_EXPANSION, &number,
                              value ? "ERR bad expansion" : "ERR no expansion");
        settings->expansion = (long long)number;
    } else if (word_is(name, "SHARDS")) {
        is_sound = take_count(call, value, 1, UINT32_MAX, &number, "ERR bad number of shards");
        options->shards = (uint32_t)number;
    } else {
        reply_error(call, "ERR Unknown argument received: %.40s", api.StringPtrLen(name, NULL));
    }
    return is_sound;
}

static bool take_switch(struct settings *settings, const string *word, bool is_insert)
{
    uint32_t flag = word_is(word, "NORENEW")      ? SCALEBLOOM_NO_RENEWAL
                    : word_is(word, "REMOVABLE")  ? SCALEBLOOM_REMOVABLE
                    : word_is(word, "IGNORECASE") ? SCALEBLOOM_IGNORE_CASE
                    : word_is(word, "TRIM")       ? SCALEBLOOM_TRIM
                                                  : 0;
    settings->options.flags |= flag;
    if (word_is(word, "TABLE"))
        settings->options.scheme = SCALEBLOOM_SCHEME_TABLE;
    else if (word_is(word, "NONSCALING"))
        settings->is_fixed = true;
    else if (is_insert && word_is(word, "NOCREATE"))
        settings->no_create = true;
    else
        return flag;
    return true;
}

static bool asks_for_table(const scalebloom_options *options)
{
    return options->scheme || options->window || options->flags & SCALEBLOOM_REMOVABLE;
}

static bool asks_for_stages(const struct settings *settings)
{
    return settings->is_fixed || settings->expansion >= 0 || settings->options.tightening > 0;
}

int settings_take(struct settings *settings, context *call, string **words, int at, int count,
                  bool is_insert)
{
    for (; at < count && !(is_insert && word_is(words[at], "ITEMS")); at++)
        if (!take_switch(settings, words[at], is_insert) &&
            !(at++,
              take_pair(settings, call, words[at - 1], at < count ? words[at] : NULL, is_insert)))
            return 0;
    if (is_insert && at + 1 >= count)
        return api.WrongArity(call);
    const scalebloom_options *options = &settings->options;
    return check(call, !settings->is_fixed || settings->expansion <= 0,
                 "Nonscaling filters cannot expand") &&
                   check(call, !asks_for_table(options) || !asks_for_stages(settings),
                         "ERR a table takes no NONSCALING, EXPANSION or TIGHTENING") &&
                   check(call, options->window || !(options->flags & SCALEBLOOM_NO_RENEWAL),
                         "ERR NORENEW needs a WINDOW")
               ? at + 1
               : 0;
}

/* An emptied table drops what its growing left behind only if it was never loaded. A replica's may
 * have been, so the primary's is loaded too. */
static int reload(scalebloom **filter, scalebloom_error *error)
{
    size_t size = 0;
    int status = scalebloom_to_bytes(*filter, 0, NULL, 0, &size, error);
    char *bytes = status ? NULL : memory_take(size);
    *error = (scalebloom_error){.message = "out of memory"};
    status = bytes ? scalebloom_to_bytes(*filter, 0, bytes, size, &size, error) : SCALEBLOOM_ENOMEM;
    scalebloom_free(*filter);
    if (!status)
        status = stored_read(filter, (struct source){.piece = bytes, .size = size}, 0, error);
    memory_free(bytes);
    return status;
}

scalebloom *settings_create(const struct settings *settings, context *call)
{
    scalebloom_options options = settings->options;
    options.size = sizeof options;
    options.allocator = &memory_allocator;
    options.flags |= options.window ? SCALEBLOOM_UNIX_TIME : 0;
    bool is_fixed = settings->is_fixed || settings->expansion == 0;
    if (asks_for_table(&options) || !(settings->capacity || asks_for_stages(settings))) {
        options.scheme = SCALEBLOOM_SCHEME_TABLE;
    } else if (!is_fixed) {
        options.growth = settings->expansion < 0    ? DEFAULT_EXPANSION
                         : settings->expansion == 1 ? LEAST_GROWTH
                                                    : (double)settings->expansion;
        options.tightening = options.tightening > 0     ? options.tightening
                             : settings->expansion == 1 ? TIGHTENING_OF_EQUAL_STAGES
                                                        : DEFAULT_TIGHTENING;
    }
    scalebloom *filter = NULL;
    scalebloom_error error;
    memory_limit(call, 0);
    int status = (is_fixed ? scalebloom_create_fixed : scalebloom_create)(
        &filter, settings->capacity ? (uint64_t)settings->capacity : DEFAULT_CAPACITY,
        settings->rate, &options, &error);
    if (!status && options.flags & SCALEBLOOM_REMOVABLE)
        status = reload(&filter, &error);
    return succeeded(call, status, &error) ? filter : NULL;
}

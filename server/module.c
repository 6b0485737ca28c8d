/* The module for Valkey and Redis: its arguments, its setting and its table of commands. */
#include "commands.h"
#include "value.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#define DEFAULT_CAP (4LL << 30)
#define LEAST_CAP (64LL << 10)

static const struct command {
    const char *name;
    command_fn *run;
    int words; /* or at least its negative */
    int use;
    const char *flags, *summary;
} commands[] = {
    {"RESERVE", command_reserve, -4, CHANGES, "write deny-oom", "Makes a filter"},
    {"ADD", command_add, 3, CHANGES, "write deny-oom fast", "Adds an item"},
    {"MADD", command_madd, -3, CHANGES, "write deny-oom fast", "Adds items"},
    {"INSERT", command_insert, -4, CHANGES, "write deny-oom", "Adds items, with settings"},
    {"EXISTS", command_exists, 3, READS, "readonly fast", "Looks an item up"},
    {"MEXISTS", command_mexists, -3, READS, "readonly fast", "Looks items up"},
    {"INFO", command_info, -2, READS, "readonly fast", "Describes a filter"},
    {"CARD", command_card, 2, READS, "readonly fast", "Counts a filter's items"},
    {"SCANDUMP", command_scandump, 3, READS, "readonly", "Gives a chunk of a filter's file"},
    {"LOADCHUNK", command_loadchunk, 4, CHANGES, "write deny-oom", "Takes a chunk of a file"},
    {"LOAD", command_load, -3, CHANGES, "write deny-oom", "Takes a filter's file"},
    {"DEL", command_del, -3, CHANGES, "write fast", "Removes items"},
    {"MERGE", command_merge, -3, 0, "write deny-oom getkeys-api", "Unites filters"},
    {"UNITE", command_unite, -4, CHANGES, "write deny-oom", "Unites filters, as a replica does"},
    {"SETTIME", command_settime, 3, CHANGES, "write fast", "Moves a window's time on"},
};

static bool add_command(context *call, const struct command *command, bool has_category)
{
    static const struct info_version version = {1, 0, sizeof(struct key_spec), 0};
    /* From the first key, or with a minus from the end. */
    int last_key = command->run == command_unite ? -2 : 0;
    struct key_spec specs[2] = {
        {NULL, (uint64_t)command->use, BEGINS_AT_INDEX, {1}, FINDS_A_RANGE, last_key, 1, 0}};
    /* A merge names its own keys, when it is asked. */
    struct command_info info = {&version, command->summary, .arity = command->words,
                                .key_specs = command->use ? specs : NULL};
    struct name name = name_of(command->name);
    void *added = NULL;
    if (api.CreateCommand(call, name.text, command->run, command->flags, 1, command->use ? 1 : -1,
                          1) ||
        !(added = api.GetCommand(call, name.text)) || api.SetCommandInfo(added, &info)) {
        api.Log(call, "warning",
                "%s cannot be added; if the server has it already, load the module with PREFIX SB",
                name.text);
        return false;
    }
    char categories[32];
    (void)snprintf(categories, sizeof categories, "%s %s%s",
                   command->use == READS ? "read" : "write",
                   strstr(command->flags, "fast") ? "fast" : "slow", has_category ? " bloom" : "");
    return !api.SetCommandACLCategories || !api.SetCommandACLCategories(added, categories);
}

static long long get_cap(const char *name, void *unused)
{
    (void)name, (void)unused;
    return memory_cap;
}

static int set_cap(const char *name, long long cap, void *unused, string **error)
{
    (void)name, (void)unused, (void)error;
    memory_cap = cap;
    return 0;
}

static bool take_arguments(context *call, string **words, int count)
{
    size_t size = 2;
    const char *text =
        count == 2 && word_is(words[0], "PREFIX") ? api.StringPtrLen(words[1], &size) : "BF";
    if ((count && (count != 2 || !word_is(words[0], "PREFIX"))) || !size || size > MAX_PREFIX ||
        strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz") != size) {
        api.Log(call, "warning", "the only argument is PREFIX, with up to %d letters", MAX_PREFIX);
        return false;
    }
    memcpy(prefix, text, size + 1);
    return true;
}

/* NOLINTBEGIN(readability-identifier-naming): the server chooses the name */
SCALEBLOOM_API int RedisModule_OnLoad(context *call, string **words, int count);

int RedisModule_OnLoad(context *call, string **words, int count)
{
    if (!api_bind(call) || api.IsModuleNameBusy("scalebloom"))
        return 1;
    api.SetModuleAttribs(call, "scalebloom",
                         SCALEBLOOM_VERSION_MAJOR * 10000 + SCALEBLOOM_VERSION_MINOR * 100 +
                             SCALEBLOOM_VERSION_PATCH,
                         1);
    api.SetModuleOptions(call, HANDLES_IO_ERRORS | SIGNALS_ITS_OWN_CHANGES | HANDLES_ASYNC_LOAD |
                                   (api.MustObeyClient ? HANDLES_SLOT_MIGRATION : 0));
    if (!take_arguments(call, words, count))
        return 1;
    /* Another module may have made the category, and then it is not ours to join. */
    bool has_category = api.AddACLCategory && !api.AddACLCategory(call, "bloom");
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
        if (!add_command(call, &commands[i], has_category))
            return 1;
    return !value_register(call) ||
           api.RegisterNumericConfig(call, "max-filter-size", DEFAULT_CAP, CONFIG_IS_MEMORY,
                                     LEAST_CAP, LLONG_MAX, get_cap, set_cap, NULL, NULL) ||
           api.LoadConfigs(call);
}
/* NOLINTEND(readability-identifier-naming) */

#include "common/arguments.h"

#include "common/numbers.h"
#include "common/report.h"

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const struct option_row {
    char letter;
    const char *name, *value, *help;
} rows[OPTION_COUNT] = {
    [OPT_KEYS] = {'n', "keys", "KEYS", "keys to have room for: 1000, 10M, 1e7"},
    [OPT_RATE] = {'e', "rate", "RATE", "the highest false-positive rate: 0.01, 1%, 1e-9"},
    [OPT_FILTER] = {'f', "filter", "FILTER", "remember lines across runs in this file"},
    [OPT_CHECKPOINT] = {0, "checkpoint", "SECONDS", "sync the filter this often (about 1)"},
    [OPT_WINDOW] = {0, "window", "DURATION", "forget keys after this long: 90s, 15m, 24h, 7d"},
    [OPT_REMOVABLE] = {0, "removable", NULL, "a table from which keys can be removed"},
    [OPT_FIXED] = {0, "fixed", NULL, "never grow; size it for -n, or for the keys given"},
    [OPT_SEALED] = {0, "sealed", NULL, "the smallest kind, to which nothing can be added"},
    [OPT_BITS] = {0, "bits", "M", "a fixed filter of exactly M bits"},
    [OPT_HASHES] = {0, "hashes", "K", "of which each key sets K"},
    [OPT_GROWTH] = {0, "growth", "G", "each stage's capacity over the last one's (2)"},
    [OPT_TIGHTENING] = {0, "tightening", "T", "each stage's rate over the last one's (0.85)"},
    [OPT_SEED] = {0, "seed", "S", "the hash's seed"},
    [OPT_SHARDS] = {0, "shards", "W", "size it so that W such filters unite within RATE"},
    [OPT_SCHEME] = {0, "scheme", "NAME", "blocked, table, classic, or another program's"},
    [OPT_OVERFILL] = {0, "overfill", NULL, "let a fixed filter pass its size and its rate"},
    [OPT_DISTINCT] = {0, "distinct", NULL, "no key repeats, so a chain need not look first"},
    [OPT_STATS] = {0, "stats", NULL, "at the end, print the counts, memory and rate"},
    [OPT_REPEATED] = {0, "repeated", NULL, "select the lines that would be dropped"},
    [OPT_INVERT] = {'v', "invert-match", NULL, "select the lines that are certainly not held"},
    [OPT_COUNT] = {'c', "count", NULL, "print only the number of selected lines"},
    [OPT_QUIET] = {'q', "quiet", NULL, "print nothing, and stop at the first selected line"},
    [OPT_WITH_NAME] = {'H', "with-filename", NULL, "print the file's name before each line"},
    [OPT_NO_NAME] = {'h', "no-filename", NULL, "never print it, even with several files"},
    [OPT_NO_VERIFY] = {0, "no-verify", NULL, "map a native filter without checking its bits"},
    [OPT_OUTPUT] = {'o', "output", "OUT", "the file to write, which may be one of the inputs"},
    [OPT_MAX_RATE] = {0, "max-rate", "RATE", "the highest rate to accept for the result"},
    [OPT_OVERLAY] = {0, "overlay", NULL, "OR the stages as distillate does; keeps no rate"},
    [OPT_JSON] = {0, "json", NULL, "print it as JSON"},
    [OPT_TO] = {0, "to", "FORMAT", "the format to write"},
    [OPT_FORMAT] = {0, "format", "FORMAT", "FILTER's format: native, json, parquet, spark..."},
    [OPT_FORCE] = {0, "force", NULL, "go on even if that destroys a file or its keys"},
    [OPT_NO_WAIT] = {0, "no-wait", NULL, "fail if another command has the file"},
    [OPT_MAX_BYTES] = {0, "max-bytes", "SIZE", "the most memory for a filter: 512M, 2G"},
    [OPT_KEY] = {'k', "key", "FIELDS", "the key is these fields: 2, 1,3-5, or column names"},
    [OPT_DELIMITER] = {'d', "delimiter", "CHAR", "what separates fields (a tab; a comma in CSV)"},
    [OPT_THREADS] = {0, "threads", "N", "read on this many threads (one a core, up to 8)"},
    [OPT_WORDS] = {'w', "words", NULL, "runs of blanks separate fields, as in awk"},
    [OPT_KEY_TYPE] = {0, "key-type", "TYPE", "text, int32 or int64; a filter remembers it"},
    [OPT_TIME_KEY] = {0, "time-key", "FIELD", "the window follows the times in this field"},
    [OPT_TIME_FORMAT] = {0, "time-format", "FORMAT",
                         "their form, for strptime, unless RFC 3339 or Unix"},
    [OPT_NULL] = {0, "null", "TEXT", "a field that is this text, such as NA, is null"},
    [OPT_AS_IS] = {0, "as-is", NULL, "do not refuse rows that look wrongly split"},
    [OPT_KEYLESS] = {0, "keyless", "RULE", "for a row whose key is empty: keep, drop or fail"},
    [OPT_LENIENT] = {0, "lenient", NULL, "take a record that is bad for a row with no key"},
    [OPT_CSV] = {0, "csv", NULL, "the input is CSV, whose fields may be quoted"},
    [OPT_HEADER] = {0, "header", NULL, "each file's first row is a header, and has no key"},
    [OPT_SKIP] = {0, "skip", "LINES", "leave out each file's first lines, such as a title"},
    [OPT_JSON_KEY] = {0, "json-key", "PATH", "the key is this member of JSON Lines: user.id"},
    [OPT_IGNORE_CASE] = {'i', "ignore-case", NULL, "fold the case of keys; a filter remembers it"},
    [OPT_TRIM] = {0, "trim", NULL, "drop spaces around keys; a filter remembers it"},
    [OPT_ZERO] = {'z', "zero-terminated", NULL,
                  "keys are raw records that end with NUL, not lines"},
    [OPT_HELP] = {0, "help", NULL, "print this help"},
    [OPT_VERSION] = {0, "version", NULL, "print the version"},
};

/* getopt_long's value for an option without a letter. */
enum {
    FIRST_LONG = 256
};

static int value_of(int id)
{
    return rows[id].letter ? rows[id].letter : FIRST_LONG + id;
}

static int id_of(int value)
{
    int id = 0;
    while (id < OPTION_COUNT && value_of(id) != value)
        id++;
    return id;
}

static bool takes(const struct command *command, int id)
{
    return (command->options | OPTION(HELP) | OPTION(VERSION)) >> id & 1;
}

void refuse_unbuilt(const char *feature, const char *configure_switch)
{
    die("%s is not in this build (%s)", feature, configure_switch);
}

void print_version(void)
{
    printf("scalebloom %s\n", scalebloom_version());
}

static void print_help(const struct command *command)
{
    printf("Usage: scalebloom %s %s\n%s\n\n", command->name, command->usage, command->details);
    for (int id = 0; id < OPTION_COUNT; id++) {
        const struct option_row *row = &rows[id];
        char name[32];
        (void)snprintf(name, sizeof name, "--%s %s", row->name, row->value ? row->value : "");
        if (takes(command, id) && row->letter)
            printf("  -%c, %-21s %s\n", row->letter, name, row->help);
        else if (takes(command, id))
            printf("      %-21s %s\n", name, row->help);
    }
    printf("\nExample:\n  %s\n", command->example);
}

static int parse_name(const char *option, const char *text, const char *(*name_of)(int))
{
    char known[160] = "";
    for (int id = 1; name_of(id); id++) {
        if (strcmp(text, name_of(id)) == 0)
            return id;
        (void)snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s",
                       id > 1 ? ", " : "", name_of(id));
    }
    die("%s: '%s' is not one of %s", option, text, known);
}

const char *key_type_name(int id)
{
    return (const char *[]){"text", "int32", "int64", NULL}[id - 1];
}

static const char *keyless_rule_name(int id)
{
    return (const char *[]){"keep", "drop", "fail", NULL}[id - 1];
}

static char parse_delimiter(const char *option, const char *text)
{
    if (strcmp(text, "\\t") == 0)
        return '\t';
    if (strlen(text) != 1 || *text == '\n' || *text == '\r')
        die("%s: '%s' is not one byte that can separate fields, such as , or ; or \\t", option,
            text);
    return *text;
}

static void take_another(const char **list, size_t *count, const char *option, const char *text)
{
    if (*count == MAX_REPEATS)
        die("%s is given more than the limit of %d times", option, MAX_REPEATS);
    list[(*count)++] = text;
}

/* Integers are read with any spaces around them, and have no case. */
static uint32_t flags_of(const struct arguments *arguments)
{
    bool is_text = arguments->settings.key_type <= SCALEBLOOM_KEYS_TEXT;
    return (GIVEN(arguments, IGNORE_CASE) && is_text ? SCALEBLOOM_IGNORE_CASE : 0U) |
           (GIVEN(arguments, TRIM) && is_text ? SCALEBLOOM_TRIM : 0U) |
           (GIVEN(arguments, REMOVABLE) ? SCALEBLOOM_REMOVABLE : 0U) |
           (GIVEN(arguments, WINDOW) && !arguments->time_key ? SCALEBLOOM_UNIX_TIME : 0U) |
           (GIVEN(arguments, DISTINCT) ? SCALEBLOOM_DISTINCT_KEYS : 0U) |
           (GIVEN(arguments, NO_VERIFY) ? SCALEBLOOM_NO_VERIFY : 0U) |
           (GIVEN(arguments, OVERFILL) ? 0U : SCALEBLOOM_NO_OVERFILL);
}

static void take_value(struct arguments *arguments, int id, const char *text)
{
    char option[32];
    if (rows[id].letter)
        (void)snprintf(option, sizeof option, "-%c (--%s)", rows[id].letter, rows[id].name);
    else
        (void)snprintf(option, sizeof option, "--%s", rows[id].name);
    scalebloom_options *settings = &arguments->settings;
    switch (id) {
    case OPT_KEYS:
        arguments->keys = parse_count(option, text, 1, UINT64_MAX);
        break;
    case OPT_BITS:
        arguments->bits = parse_count(option, text, 1, UINT64_MAX);
        break;
    case OPT_HASHES:
        arguments->hashes = (uint32_t)parse_count(option, text, 1, SCALEBLOOM_MAX_HASHES);
        break;
    case OPT_SEED:
        settings->seed = parse_count(option, text, 0, UINT64_MAX);
        break;
    case OPT_SHARDS:
        settings->shards = (uint32_t)parse_count(option, text, 1, UINT32_MAX);
        break;
    case OPT_RATE:
        arguments->rate = parse_real(option, text, 0, 1);
        break;
    case OPT_MAX_RATE:
        arguments->max_rate = parse_real(option, text, -1, nextafter(1, 2));
        break;
    case OPT_CHECKPOINT:
        arguments->checkpoint = parse_real(option, text, 0, INFINITY);
        break;
    case OPT_GROWTH:
        settings->growth = parse_real(option, text, 1, INFINITY);
        break;
    case OPT_TIGHTENING:
        settings->tightening = parse_real(option, text, 0, 1);
        break;
    case OPT_SCHEME:
        settings->scheme = (uint32_t)parse_name(option, text, scalebloom_scheme_name);
        break;
    case OPT_FORMAT:
        arguments->format = parse_name(option, text, scalebloom_format_name);
        break;
    case OPT_TO:
        arguments->to = parse_name(option, text, scalebloom_format_name);
        break;
    case OPT_WINDOW:
        settings->window = parse_duration(option, text);
        break;
    case OPT_MAX_BYTES:
        settings->max_bytes = parse_size(option, text);
        break;
    case OPT_SKIP:
        arguments->skip = parse_count(option, text, 0, UINT64_MAX);
        break;
    case OPT_DELIMITER:
        arguments->delimiter = parse_delimiter(option, text);
        break;
    case OPT_THREADS:
        arguments->threads = (size_t)parse_count(option, text, 1, MAX_THREADS);
        break;
    case OPT_KEY_TYPE:
        settings->key_type = (uint64_t)parse_name(option, text, key_type_name);
        break;
    case OPT_KEYLESS:
        arguments->keyless = (enum keyless_rule)(parse_name(option, text, keyless_rule_name) - 1);
        break;
    case OPT_KEY:
        /* If only the last counted, rows that differ in the first would be dropped. */
        if (arguments->key)
            die("%s is given twice; list the fields with commas", option);
        arguments->key = text;
        break;
    case OPT_JSON_KEY:
        take_another(arguments->json_keys, &arguments->json_key_count, option, text);
        break;
    case OPT_NULL:
        take_another(arguments->nulls, &arguments->null_count, option, text);
        break;
    case OPT_TIME_KEY:
    case OPT_TIME_FORMAT:
        *(id == OPT_TIME_KEY ? &arguments->time_key : &arguments->time_format) = text;
        break;
    default:
        *(id == OPT_FILTER ? &arguments->filter : &arguments->output) = text;
    }
}

/* getopt_long would take `--json FILE` for `--json-key FILE`. */
static void refuse_shortened(const struct command *command, const char *word, int id)
{
    size_t length = strcspn(word, "=");
    if (length - 2 < strlen(rows[id].name))
        die("%s has no option %.*s; write --%s in full if that is meant", command->name,
            (int)length, word, rows[id].name);
}

static _Noreturn void refuse_option(const struct command *command, int value, const char *word)
{
    int id = id_of(optopt);
    if (value == ':')
        die("--%s needs a value", rows[id].name);
    if (id < OPTION_COUNT && takes(command, id))
        die("--%s takes no value", rows[id].name);
    char letter[] = {'-', (char)optopt, '\0'};
    die("%s has no option %s; try 'scalebloom %s --help'", command->name, optopt ? letter : word,
        command->name);
}

struct arguments parse_arguments(const struct command *command, int argc, char **argv)
{
    struct option longs[OPTION_COUNT + 1] = {{0}}, *next_long = longs;
    char letters[2 * OPTION_COUNT + 2] = ":", *next_letter = letters + 1;
    for (int id = 0; id < OPTION_COUNT; id++) {
        if (!takes(command, id))
            continue;
        *next_long++ = (struct option){
            rows[id].name, rows[id].value ? required_argument : no_argument, NULL, value_of(id)};
        if (rows[id].letter)
            *next_letter++ = rows[id].letter;
        if (rows[id].letter && rows[id].value)
            *next_letter++ = ':';
    }

    struct arguments arguments = {.settings = SCALEBLOOM_OPTIONS_INIT};
    for (int value = 0, index = -1; (value = getopt_long(argc, argv, letters, longs, &index)) != -1;
         index = -1) {
        int id = id_of(value);
        if (id == OPTION_COUNT)
            refuse_option(command, value, argv[optind - 1]);
        if (index >= 0)
            refuse_shortened(command, argv[optind - 1 - (optarg == argv[optind - 1])], id);
        if (rows[id].value)
            take_value(&arguments, id, optarg);
        arguments.given |= UINT64_C(1) << id;
    }
    if (GIVEN(&arguments, HELP))
        print_help(command);
    else if (GIVEN(&arguments, VERSION))
        print_version();
    if (GIVEN(&arguments, HELP) || GIVEN(&arguments, VERSION))
        return arguments;

    arguments.settings.flags = flags_of(&arguments);
    arguments.operands = argv + optind;
    if (argc - optind < command->least_operands || argc - optind > command->most_operands)
        die("usage: scalebloom %s %s", command->name, command->usage);
    return arguments;
}

void refuse_together(const struct arguments *arguments, uint64_t these, uint64_t those)
{
    these &= arguments->given;
    those &= arguments->given;
    if (these && those)
        die("--%s cannot be used with --%s", rows[__builtin_ctzll(these)].name,
            rows[__builtin_ctzll(those)].name);
}

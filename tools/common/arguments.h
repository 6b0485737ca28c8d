/* The command line: which options there are, and what was given. */
#ifndef ARGUMENTS_H
#define ARGUMENTS_H

#include <scalebloom.h>

enum option_id {
    OPT_KEYS,
    OPT_RATE,
    OPT_FILTER,
    OPT_CHECKPOINT,
    OPT_WINDOW,
    OPT_REMOVABLE,
    OPT_FIXED,
    OPT_SEALED,
    OPT_BITS,
    OPT_HASHES,
    OPT_GROWTH,
    OPT_TIGHTENING,
    OPT_SEED,
    OPT_SHARDS,
    OPT_SCHEME,
    OPT_OVERFILL,
    OPT_DISTINCT,
    OPT_REPEATED,
    OPT_STATS,
    OPT_INVERT,
    OPT_COUNT,
    OPT_QUIET,
    OPT_WITH_NAME,
    OPT_NO_NAME,
    OPT_NO_VERIFY,
    OPT_OUTPUT,
    OPT_MAX_RATE,
    OPT_OVERLAY,
    OPT_JSON,
    OPT_TO,
    OPT_FORMAT,
    OPT_FORCE,
    OPT_NO_WAIT,
    OPT_MAX_BYTES,
    OPT_THREADS,
    OPT_KEY,
    OPT_DELIMITER,
    OPT_WORDS,
    OPT_CSV,
    OPT_HEADER,
    OPT_SKIP,
    OPT_JSON_KEY,
    OPT_TIME_KEY,
    OPT_TIME_FORMAT,
    OPT_KEY_TYPE,
    OPT_NULL,
    OPT_AS_IS,
    OPT_KEYLESS,
    OPT_LENIENT,
    OPT_IGNORE_CASE,
    OPT_TRIM,
    OPT_ZERO,
    OPT_HELP,
    OPT_VERSION,
    OPTION_COUNT
};
_Static_assert(OPTION_COUNT <= 64, "a set of options is one 64-bit word");
#define OPTION(name) (UINT64_C(1) << OPT_##name)

enum {
    MAX_REPEATS = 64, /* of an option that may be given more than once */
    MAX_THREADS = 32
};

enum keyless_rule {
    KEYLESS_KEEP,
    KEYLESS_DROP,
    KEYLESS_FAIL
};

struct arguments {
    uint64_t given; /* OPTION() bits */
    uint64_t keys, bits, skip;
    uint32_t hashes;
    double rate, max_rate, checkpoint;
    scalebloom_options settings; /* those that the library takes */
    int format, to;
    const char *filter, *output, *key, *time_key, *time_format;
    const char *json_keys[MAX_REPEATS], *nulls[MAX_REPEATS];
    size_t json_key_count, null_count, threads;
    enum keyless_rule keyless;
    char delimiter;
    char **operands; /* ends with NULL */
};

#define GIVEN(arguments, name) (((arguments)->given & OPTION(name)) != 0)

/* Whether a record that cannot be parsed is let through, as a row with no key. */
static inline bool is_lenient(const struct arguments *arguments)
{
    return GIVEN(arguments, LENIENT) && arguments->keyless != KEYLESS_FAIL;
}

struct command {
    const char *name, *summary;
    const char *usage, *details, *example;
    uint64_t options;
    int least_operands, most_operands;
    int (*run)(const struct arguments *arguments);
};

/* `argv[0]` is the command's name. Bad usage ends the program. It answers --help and --version, and
 * then the command is not to be run. */
struct arguments parse_arguments(const struct command *command, int argc, char **argv);

/* NULL for a number that is no scalebloom_key_type but the unsaid one. */
const char *key_type_name(int id);

/* Ends the program if one of `these` options was given together with one of `those`. */
void refuse_together(const struct arguments *arguments, uint64_t these, uint64_t those);

/* Ends the program, for a feature that this switch of ./configure left out. */
_Noreturn void refuse_unbuilt(const char *feature, const char *configure_switch);

void print_version(void);

#endif

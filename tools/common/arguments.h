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
    OPT_BITS,
    OPT_HASHES,
    OPT_GROWTH,
    OPT_TIGHTENING,
    OPT_SEED,
    OPT_SHARDS,
    OPT_SCHEME,
    OPT_OVERFILL,
    OPT_REPEATED,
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
    OPT_KEY,
    OPT_DELIMITER,
    OPT_CSV,
    OPT_HEADER,
    OPT_SKIP,
    OPT_JSON_KEY,
    OPT_IGNORE_CASE,
    OPT_TRIM,
    OPT_ZERO,
    OPT_HELP,
    OPT_VERSION,
    OPTION_COUNT
};
_Static_assert(OPTION_COUNT <= 64, "a set of options is one 64-bit word");
#define OPTION(name) (UINT64_C(1) << OPT_##name)

struct arguments {
    uint64_t given; /* OPTION() bits */
    uint64_t keys, bits, skip;
    uint32_t hashes;
    double rate, max_rate, checkpoint;
    scalebloom_options settings; /* those that are numbers */
    int format, to;
    const char *filter, *output, *key, *json_key;
    char delimiter;
    char **operands; /* ends with NULL */
};

#define GIVEN(arguments, name) (((arguments)->given & OPTION(name)) != 0)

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

/* Ends the program if one of `these` options was given together with one of `those`. */
void refuse_together(const struct arguments *arguments, uint64_t these, uint64_t those);

/* Ends the program if the build left out the libraries that `feature` needs. */
void need_interop(const char *feature);

void print_version(void);

#endif

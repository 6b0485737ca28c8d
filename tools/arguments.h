/* The command line: which options there are, and what was given. */
#ifndef ARGUMENTS_H
#define ARGUMENTS_H

#include <scalebloom.h>

enum option_id {
    OPT_KEYS,
    OPT_RATE,
    OPT_FILTER,
    OPT_CHECKPOINT,
    OPT_FIXED,
    OPT_BITS,
    OPT_HASHES,
    OPT_GROWTH,
    OPT_TIGHTENING,
    OPT_SEED,
    OPT_SHARDS,
    OPT_SCHEME,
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
    OPT_ZERO,
    OPT_HELP,
    OPT_VERSION,
    OPTION_COUNT
};
#define OPTION(name) (UINT32_C(1) << OPT_##name)

struct arguments {
    uint32_t given; /* OPTION() bits */
    uint64_t keys, bits;
    uint32_t hashes;
    double rate, max_rate, checkpoint;
    scalebloom_options settings; /* growth, tightening, seed, shards and scheme */
    int format, to;
    const char *filter, *output;
    char **operands; /* ends with NULL */
};

#define GIVEN(arguments, name) (((arguments)->given & OPTION(name)) != 0)

struct command {
    const char *name, *summary;
    const char *usage, *details, *example;
    uint32_t options;
    int least_operands, most_operands;
    int (*run)(const struct arguments *arguments);
};

/* `argv[0]` is the command's name. Bad usage, --help and --version end the program. */
struct arguments parse_arguments(const struct command *command, int argc, char **argv);

/* Ends the program if one of `these` options was given together with one of `those`. */
void refuse_together(const struct arguments *arguments, uint32_t these, uint32_t those);

void print_version(void);

#endif

/* The scalebloom command. It uses the library through the public header alone. */
#include "commands/commands.h"
#include "common/ending.h"
#include "common/report.h"
#include "output/output.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The options of every command that reads keys, reads a filter, or writes one. */
#define CHOOSING_KEYS                                                                        \
    (OPTION(KEY) | OPTION(DELIMITER) | OPTION(CSV) | OPTION(HEADER) | OPTION(SKIP) |         \
     OPTION(JSON_KEY) | OPTION(IGNORE_CASE) | OPTION(TRIM) | OPTION(ZERO) | OPTION(WORDS) |  \
     OPTION(KEY_TYPE) | OPTION(KEYLESS) | OPTION(LENIENT) | OPTION(THREADS) | OPTION(NULL) | \
     OPTION(AS_IS))
#define TIMING (OPTION(TIME_KEY) | OPTION(TIME_FORMAT))
#define READING (OPTION(FORMAT) | OPTION(MAX_BYTES))
#define WRITING (READING | OPTION(NO_WAIT))

static const struct command commands[] = {
    {
        .name = "dedup",
        .summary = "print each line the first time only",
        .usage = "[OPTION...] [FILE...]",
        .details =
            "Print each line the first time only. A false positive drops a new line, so the\n"
            "default rate is 1e-12. The filter grows as it needs to, and its seed is random.",
        .example = "tail -f access.log | scalebloom dedup -f seen.sbf --window 24h",
        .options = OPTION(KEYS) | OPTION(RATE) | OPTION(SEED) | OPTION(FILTER) |
                   OPTION(CHECKPOINT) | OPTION(WINDOW) | OPTION(SCHEME) | OPTION(REPEATED) |
                   OPTION(COUNT) | OPTION(STATS) | TIMING | WRITING | CHOOSING_KEYS,
        .most_operands = INT_MAX,
        .run = run_dedup,
    },
    {
        .name = "create",
        .summary = "make a filter file from lines",
        .usage = "[OPTION...] FILTER [FILE...]",
        .details =
            "Make a filter that holds each line that is not empty. The defaults are -n 100k\n"
            "and -e 1%; the filter grows as it needs to.",
        .example = "scalebloom create -e 0.1% blocked.sbf blocked.txt",
        .options = OPTION(KEYS) | OPTION(RATE) | OPTION(FIXED) | OPTION(BITS) | OPTION(HASHES) |
                   OPTION(GROWTH) | OPTION(TIGHTENING) | OPTION(SEED) | OPTION(SHARDS) |
                   OPTION(SCHEME) | OPTION(WINDOW) | OPTION(REMOVABLE) | OPTION(OVERFILL) |
                   OPTION(SEALED) | OPTION(DISTINCT) | OPTION(FORCE) | TIMING | WRITING |
                   CHOOSING_KEYS,
        .least_operands = 1,
        .most_operands = INT_MAX,
        .run = run_create,
    },
    {
        .name = "add",
        .summary = "add lines to a filter file",
        .usage = "[OPTION...] FILTER [FILE...]",
        .details = "Add each line that is not empty to a filter.",
        .example = "scalebloom add blocked.sbf more.txt",
        .options = OPTION(OVERFILL) | OPTION(DISTINCT) | TIMING | WRITING | CHOOSING_KEYS,
        .least_operands = 1,
        .most_operands = INT_MAX,
        .run = run_add,
    },
    {
        .name = "remove",
        .summary = "remove lines from a filter file",
        .usage = "[OPTION...] FILTER [FILE...]",
        .details = "Take back one add of each line, from a filter made with create --removable.\n"
                   "A line that was not added may erase one that was, so nothing is removed if\n"
                   "any is not held, unless --force is given.",
        .example = "scalebloom remove blocked.sbf pardoned.txt",
        .options = OPTION(FORCE) | WRITING | CHOOSING_KEYS,
        .least_operands = 1,
        .most_operands = INT_MAX,
        .run = run_remove,
    },
    {
        .name = "check",
        .summary = "print the lines that a filter holds",
        .usage = "[OPTION...] FILTER [FILE...]",
        .details =
            "Print the lines that a filter probably holds. As with grep, the status is 0 if\n"
            "a line was selected, 1 if none was, and 2 on an error.",
        .example = "scalebloom check -v blocked.sbf urls.txt",
        .options = OPTION(INVERT) | OPTION(COUNT) | OPTION(QUIET) | OPTION(WITH_NAME) |
                   OPTION(NO_NAME) | OPTION(NO_VERIFY) | TIMING | READING | CHOOSING_KEYS,
        .least_operands = 1,
        .most_operands = INT_MAX,
        .run = run_check,
    },
    {
        .name = "union",
        .summary = "unite filter files and keep their rate",
        .usage = "[OPTION...] -o OUT FILTER FILTER...",
        .details =
            "Write a filter that holds the keys of all the others. It is refused if it would\n"
            "pass their rate, unless --max-rate allows more. Filters made with --shards W\n"
            "unite, W at a time, within their rate. A file at OUT is replaced only if it is\n"
            "one of the inputs, or with --force.",
        .example = "scalebloom union --max-rate 2% -o both.sbf monday.sbf tuesday.sbf",
        .options = OPTION(OUTPUT) | OPTION(MAX_RATE) | OPTION(OVERLAY) | OPTION(TO) |
                   OPTION(FORCE) | WRITING,
        .least_operands = 2,
        .most_operands = INT_MAX,
        .run = run_union,
    },
    {
        .name = "intersect",
        .summary = "keep the keys that filter files share",
        .usage = "[OPTION...] -o OUT FILTER FILTER...",
        .details = "Write a filter that holds the keys that all the others hold. They are tables\n"
                   "and sealed filters, or fixed ones of one shape. OUT is treated as by union.",
        .example = "scalebloom intersect -o regulars.sbf monday.sbf tuesday.sbf",
        .options = OPTION(OUTPUT) | OPTION(TO) | OPTION(FORCE) | WRITING,
        .least_operands = 2,
        .most_operands = INT_MAX,
        .run = run_intersect,
    },
    {
        .name = "seal",
        .summary = "shrink a table that has stopped growing",
        .usage = "[OPTION...] FILTER OUT",
        .details = "Write a table's keys as a sealed filter, which is smaller than any other kind\n"
                   "and cannot be added to. The rate is the table's, unless -e allows more.",
        .example = "scalebloom seal -e 1e-6 seen.sbf monday.sbf",
        .options = OPTION(RATE) | OPTION(TO) | OPTION(FORCE) | WRITING,
        .least_operands = 2,
        .most_operands = 2,
        .run = run_seal,
    },
    {
        .name = "info",
        .summary = "show a filter's settings, size and rate",
        .usage = "[OPTION...] FILTER",
        .details = "Show a filter's settings, size and rate, and the stages of a chain.",
        .example = "scalebloom info --json blocked.sbf",
        .options = OPTION(JSON) | READING,
        .least_operands = 1,
        .most_operands = 1,
        .run = run_info,
    },
    {
        .name = "convert",
        .summary = "write a filter in another format, or with another window",
        .usage = "[OPTION...] FILTER OUT",
        .details = "Write a filter in another format, or with another window. Any filter can be\n"
                   "native or json; other programs' formats hold only their own schemes. A file\n"
                   "at OUT is replaced only if it is FILTER, or with --force.",
        .example = "scalebloom convert --to json blocked.sbf blocked.json",
        .options = OPTION(TO) | OPTION(WINDOW) | OPTION(FORCE) | WRITING,
        .least_operands = 2,
        .most_operands = 2,
        .run = run_convert,
    },
    {
        .name = "estimate",
        .summary = "show the memory that a filter would take",
        .usage = "-n KEYS [-e RATE] [--window DURATION]",
        .details = "Show the memory that each kind of filter takes once it holds KEYS keys, as\n"
                   "create would make it. The default rate is 1%. With --window, KEYS are those\n"
                   "of one window's time.",
        .example = "scalebloom estimate -n 500M -e 1e-6",
        .options = OPTION(KEYS) | OPTION(RATE) | OPTION(WINDOW),
        .run = run_estimate,
    },
};
#define COMMAND_COUNT (sizeof commands / sizeof *commands)

static void print_help(void)
{
    puts("Usage: scalebloom COMMAND [OPTION...] [ARGUMENT...]\n"
         "De-duplicate and look up lines with a Bloom filter that grows.\n");
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        printf("  %-10s %s\n", commands[i].name, commands[i].summary);
    puts("\nWith no FILE, or with -, lines come from standard input.\n"
         "'scalebloom COMMAND --help' lists a command's options.\n\n"
         "Example:\n  scalebloom dedup urls.txt");
}

/* If a standard descriptor were closed, the next file to be opened would take its place. Opened
 * the wrong way round, it still fails when it is used. */
static void occupy_standard_descriptors(void)
{
    for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++)
        if (fcntl(file, F_GETFD) < 0 &&
            open("/dev/null", file == STDIN_FILENO ? O_WRONLY : O_RDONLY) != file)
            exit(EXIT_TROUBLE);
}

static int run(int argc, char **argv)
{
    if (argc < 2)
        die("no command given; try 'scalebloom --help'");
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        if (strcmp(argv[1], commands[i].name) != 0)
            continue;
        /* The last tasks, which run after this returns, still read them. */
        static struct arguments arguments;
        arguments = parse_arguments(&commands[i], argc - 1, argv + 1);
        bool is_answered = GIVEN(&arguments, HELP) || GIVEN(&arguments, VERSION);
        return is_answered ? EXIT_SUCCESS : commands[i].run(&arguments);
    }
    if (strcmp(argv[1], "--version") == 0)
        print_version();
    else if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)
        print_help();
    else
        die("'%s' is not a command; try 'scalebloom --help'", argv[1]);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    occupy_standard_descriptors();
    ending_start();
    int status = run(argc, argv);
    output_finish();
    ending_check();
    end_with_status(status);
}

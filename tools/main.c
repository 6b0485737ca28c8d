/* The scalebloom command. It uses the library through the public header alone. */
#include "commands.h"
#include "output.h"
#include "report.h"
#include "signals.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct command commands[] = {
    {
        .name = "dedup",
        .summary = "print each line the first time only",
        .usage = "[OPTION...] [FILE...]",
        .details =
            "Print each line the first time only. A false positive drops a new line, so the\n"
            "default rate is 1e-12. The default -n is 1M; the filter grows as it needs to.",
        .example = "tail -f access.log | scalebloom dedup -f seen.sbf --checkpoint 60",
        .options = OPTION(KEYS) | OPTION(RATE) | OPTION(SEED) | OPTION(FILTER) |
                   OPTION(CHECKPOINT) | OPTION(FORMAT) | OPTION(ZERO),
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
                   OPTION(SCHEME) | OPTION(FORMAT) | OPTION(FORCE) | OPTION(ZERO),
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
        .options = OPTION(FORMAT) | OPTION(ZERO),
        .least_operands = 1,
        .most_operands = INT_MAX,
        .run = run_add,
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
                   OPTION(NO_NAME) | OPTION(NO_VERIFY) | OPTION(FORMAT) | OPTION(ZERO),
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
            "unite, W at a time, within their rate. A filter at OUT is replaced, and any\n"
            "other file only with --force.",
        .example = "scalebloom union --max-rate 2% -o both.sbf monday.sbf tuesday.sbf",
        .options = OPTION(OUTPUT) | OPTION(MAX_RATE) | OPTION(OVERLAY) | OPTION(TO) |
                   OPTION(FORMAT) | OPTION(FORCE),
        .least_operands = 2,
        .most_operands = INT_MAX,
        .run = run_union,
    },
    {
        .name = "info",
        .summary = "show a filter's settings and stages",
        .usage = "[OPTION...] FILTER",
        .details = "Show a filter's settings, its rate and its stages.",
        .example = "scalebloom info --json blocked.sbf",
        .options = OPTION(JSON) | OPTION(FORMAT),
        .least_operands = 1,
        .most_operands = 1,
        .run = run_info,
    },
    {
        .name = "convert",
        .summary = "write a filter in another format",
        .usage = "[OPTION...] --to FORMAT FILTER OUT",
        .details =
            "Write a filter in another format. Any filter can be native or json; dstl and\n"
            "bloomj hold only filters of their own schemes. A filter at OUT is replaced, and\n"
            "any other file only with --force.",
        .example = "scalebloom convert --to json blocked.sbf blocked.json",
        .options = OPTION(TO) | OPTION(FORMAT) | OPTION(FORCE),
        .least_operands = 2,
        .most_operands = 2,
        .run = run_convert,
    },
};
#define COMMAND_COUNT (sizeof commands / sizeof *commands)

static void print_help(void)
{
    puts("Usage: scalebloom COMMAND [OPTION...] [ARGUMENT...]\n"
         "De-duplicate and look up lines with a Bloom filter that grows.\n");
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        printf("  %-9s %s\n", commands[i].name, commands[i].summary);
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

int main(int argc, char **argv)
{
    occupy_standard_descriptors();
    signals_start();
    if (argc < 2)
        die("no command given; try 'scalebloom --help'");
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        if (strcmp(argv[1], commands[i].name) == 0) {
            struct arguments arguments = parse_arguments(&commands[i], argc - 1, argv + 1);
            return output_finish(commands[i].run(&arguments));
        }
    }
    if (strcmp(argv[1], "--version") == 0)
        print_version();
    else if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)
        print_help();
    else
        die("'%s' is not a command; try 'scalebloom --help'", argv[1]);
    return output_finish(EXIT_SUCCESS);
}

#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *name;
    void (*run)(void);
} parts[] = {
    {"speed", bench_speed},     {"growth", bench_growth},         {"keys", bench_keys},
    {"threads", bench_threads}, {"forgetting", bench_forgetting}, {"whole", bench_whole},
    {"costs", bench_costs},     {"files", bench_files},           {"turns", bench_turns},
};
#define PART_COUNT (sizeof parts / sizeof *parts)

static int usage(void)
{
    (void)fputs("Usage: bench [-b EARLIER-LIBRARY.so] [-e ROW-PATTERN] [-l LEAST-KEYS] "
                "[-m MOST-KEYS] [PART...]\nThe parts are:",
                stderr);
    for (size_t i = 0; i < PART_COUNT; i++)
        (void)fprintf(stderr, " %s", parts[i].name);
    (void)fputs("\n", stderr);
    return EXIT_FAILURE;
}

static void print_kernel(void)
{
    scalebloom *filter = NULL;
    scalebloom_info info = {.size = sizeof info};
    must(scalebloom_create(&filter, 1, 0.5, NULL, NULL));
    must(scalebloom_get_info(filter, &info));
    printf("kernel\t%s\n", scalebloom_kernel_name((int)info.kernel));
    scalebloom_free(filter);
}

int main(int argc, char **argv)
{
    static struct library baseline;
    choices.max_keys = 100000000;
    for (int option = 0; (option = getopt(argc, argv, "b:e:l:m:")) != -1;) {
        if (option == 'b') {
            baseline = load_library(optarg);
            choices.baseline = &baseline;
        } else if (option == 'e') {
            choices.pattern = optarg;
        } else if (option == 'l' || option == 'm') {
            *(option == 'l' ? &choices.min_keys : &choices.max_keys) = (size_t)strtod(optarg, NULL);
        } else {
            return usage();
        }
    }
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    print_kernel();
    for (size_t i = 0; optind == argc && i < PART_COUNT; i++)
        parts[i].run();
    for (; optind < argc; optind++) {
        size_t i = 0;
        while (i < PART_COUNT && strcmp(argv[optind], parts[i].name) != 0)
            i++;
        if (i == PART_COUNT)
            return usage();
        parts[i].run();
    }
    return 0;
}

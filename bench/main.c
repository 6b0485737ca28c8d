/* Usage: bench [speed|growth|threads|costs|files|all [MAX_KEYS [MIN_KEYS]]] */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

double seconds_now(void)
{
    struct timespec now = {0, 0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void must(int status)
{
    if (status >= 0)
        return;
    (void)fprintf(stderr, "bench: %s\n", scalebloom_strerror(status));
    exit(EXIT_FAILURE);
}

void *must_have(void *pointer)
{
    must(pointer ? 0 : SCALEBLOOM_ENOMEM);
    return pointer;
}

void note_timing(struct timing *timing, double value)
{
    if (timing->best == 0 || value < timing->best)
        timing->best = value;
    if (value > timing->worst)
        timing->worst = value;
}

void print_figure(const char *name, struct timing timing, const char *unit)
{
    printf("figure\t%s\t%.4g\t%.4g\t%s\n", name, timing.best, timing.worst, unit);
}

struct keys make_keys(uint64_t first, size_t count, size_t length, size_t among)
{
    struct keys keys = {must_have(calloc(count, sizeof *keys.at)), count,
                        must_have(calloc(count, length))};
    unsigned short random[3] = {1, 2, 3};
    for (size_t i = 0; i < count; i++) {
        char *text = memset(keys.text + i * length, 'k', length);
        uint64_t number = first + (among ? (uint64_t)(erand48(random) * (double)among) : i);
        for (size_t digit = 1; digit <= 10; digit++, number /= 10)
            text[length - digit] = (char)('0' + number % 10);
        keys.at[i] = (scalebloom_key){text, length};
    }
    return keys;
}

void free_keys(struct keys keys)
{
    free(keys.at);
    free(keys.text);
}

static bool chosen(const char *choice, const char *part)
{
    return strcmp(choice, "all") == 0 || strcmp(choice, part) == 0;
}

int main(int argc, char **argv)
{
    const char *choice = argc > 1 ? argv[1] : "all";
    size_t max_keys = argc > 2 ? (size_t)strtod(argv[2], NULL) : 100000000;
    size_t min_keys = argc > 3 ? (size_t)strtod(argv[3], NULL) : 0;
    (void)setvbuf(stdout, NULL, _IOLBF, 0);

    scalebloom *filter = NULL;
    scalebloom_info info = {.size = sizeof info};
    must(scalebloom_create(&filter, 1, 0.5, NULL, NULL));
    must(scalebloom_get_info(filter, &info));
    printf("kernel\t%s\n", scalebloom_kernel_name((int)info.kernel));
    scalebloom_free(filter);

    if (chosen(choice, "speed"))
        bench_speed(min_keys, max_keys);
    if (chosen(choice, "growth"))
        bench_growth();
    if (chosen(choice, "threads"))
        bench_threads();
    if (chosen(choice, "costs"))
        bench_costs(max_keys);
    if (chosen(choice, "files"))
        bench_files();
    return 0;
}

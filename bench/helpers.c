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

double lap(double *mark, double count)
{
    double start = *mark;
    *mark = seconds_now();
    return (*mark - start) * 1e9 / count;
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

struct keys make_keys(uint64_t first, size_t count, size_t length, size_t among)
{
    struct keys keys = {must_have(calloc(count, sizeof *keys.at)), count,
                        must_have(calloc(count, length))};
    /* Digits where they fit, and otherwise whole bytes. */
    const size_t digits = length < 10 ? length : 10, base = length < 10 ? 256 : 10;
    unsigned short random[3] = {1, 2, 3};
    for (size_t i = 0; i < count; i++) {
        char *text = memset(keys.text + i * length, 'k', length);
        uint64_t number = first + (among ? (uint64_t)(erand48(random) * (double)among) : i);
        for (size_t digit = 1; digit <= digits; digit++, number /= base)
            text[length - digit] = (char)('0' + number % base);
        keys.at[i] = (scalebloom_key){text, length};
    }
    return keys;
}

void free_keys(struct keys keys)
{
    free(keys.at);
    free(keys.text);
}

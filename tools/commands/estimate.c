/* estimate: the memory that each kind of filter would take. */
#include "commands/commands.h"
#include "common/numbers.h"
#include "common/report.h"
#include "store/making.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

int run_estimate(const struct arguments *arguments)
{
    if (!GIVEN(arguments, KEYS))
        die("estimate needs -n, the number of keys");
    const uint64_t keys = arguments->keys, first = keys < DEFAULT_KEYS ? keys : DEFAULT_KEYS;
    const struct {
        const char *name, *how;
        uint64_t n;
        scalebloom_options options;
    } kinds[] = {
        /* A fixed filter is a first stage that is given all of the rate. */
        {"fixed", "create --fixed", keys, {.tightening = DBL_EPSILON}},
        {"chain", "create", first, {.scheme = SCALEBLOOM_SCHEME_BLOCKED}},
        {"table", "create --scheme table", first, {.scheme = SCALEBLOOM_SCHEME_TABLE}},
    };
    int status = EXIT_TROUBLE;
    printf("%-5s %11s %11s  %s\n", "kind", "memory", "bits a key", "made by");
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        scalebloom_options options = kinds[i].options;
        options.size = sizeof options;
        scalebloom_error error;
        uint64_t bytes = 0;
        if (scalebloom_estimate_bytes(&bytes, keys, kinds[i].n,
                                      GIVEN(arguments, RATE) ? arguments->rate : DEFAULT_RATE,
                                      &options, &error)) {
            printf("%-5s %s\n", kinds[i].name, error.message);
            continue;
        }
        printf("%-5s %11s %11.1f  %s\n", kinds[i].name, size_text((double)bytes).text,
               8 * (double)bytes / (double)keys, kinds[i].how);
        status = EXIT_SUCCESS;
    }
    if (status)
        die("no kind of filter can hold so many keys at that rate");
    return status;
}

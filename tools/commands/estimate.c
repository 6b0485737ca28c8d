/* estimate: the memory that each kind of filter would take. */
#include "commands/commands.h"
#include "common/numbers.h"
#include "common/report.h"
#include "store/making.h"

#include <stdio.h>
#include <stdlib.h>

int run_estimate(const struct arguments *arguments)
{
    if (!GIVEN(arguments, KEYS))
        die("estimate needs -n, the number of keys");
    const uint64_t keys = arguments->keys, first = keys < DEFAULT_KEYS ? keys : DEFAULT_KEYS;
    const double rate = GIVEN(arguments, RATE) ? arguments->rate : DEFAULT_RATE;
    const struct {
        const char *name, *how;
        uint32_t scheme; /* or 0 for the fixed kind */
        bool has_window;
    } kinds[] = {
        {"fixed", "create --fixed", 0, false},
        {"chain", "create", SCALEBLOOM_SCHEME_BLOCKED, false},
        {"table", "create --scheme table", SCALEBLOOM_SCHEME_TABLE, false},
        {"sealed", "create --sealed", SCALEBLOOM_SCHEME_SEALED, false},
        {"window", "create --window", SCALEBLOOM_SCHEME_TABLE, true},
    };
    int status = EXIT_TROUBLE;
    printf("%-6s %11s %11s  %s\n", "kind", "memory", "bits a key", "made by");
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (kinds[i].has_window != GIVEN(arguments, WINDOW))
            continue;
        scalebloom_options options = arguments->settings;
        options.scheme = kinds[i].scheme;
        /* A window also holds keys that have expired and are not yet swept out. */
        uint64_t bytes = 0,
                 held = keys + (kinds[i].has_window && keys < UINT64_MAX / 2 ? keys / 5 * 2 : 0);
        scalebloom_error error;
        if (options.scheme
                ? scalebloom_estimate_bytes(&bytes, held, first, rate, &options, &error)
                : scalebloom_estimate_fixed_bytes(&bytes, keys, rate, &options, &error)) {
            printf("%-6s %s\n", kinds[i].name, error.message);
            continue;
        }
        printf("%-6s %11s %11.1f  %s\n", kinds[i].name, size_text((double)bytes).text,
               8 * (double)bytes / (double)keys, kinds[i].how);
        status = EXIT_SUCCESS;
    }
    if (status)
        die("no kind of filter can hold so many keys at that rate");
    return status;
}

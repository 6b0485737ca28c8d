#include "numbers.h"

#include "report.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct suffix {
    const char *text;
    int exponent;
};

/* The suffix is given to strtod as an exponent, so that 0.1% is exactly what 0.001 is. Gives NaN
 * for what is not a plain decimal number, though strtod would take "inf" and "0x1". */
static double parse_decimal(const char *text, const struct suffix *suffixes)
{
    size_t length = strspn(text, "0123456789.eE+-");
    char spelt[80];
    if (length == 0 || length > 64 || !(isdigit((unsigned char)text[0]) || text[0] == '.'))
        return NAN;
    while (suffixes->text && strcmp(suffixes->text, text + length) != 0)
        suffixes++;
    if (suffixes->text)
        (void)snprintf(spelt, sizeof spelt, "%.*se%d", (int)length, text, suffixes->exponent);
    char *end = NULL;
    double value = strtod(suffixes->text ? spelt : text, &end);
    return *end ? (double)NAN : value;
}

uint64_t parse_count(const char *option, const char *text, uint64_t least, uint64_t most)
{
    static const struct suffix suffixes[] = {{"k", 3}, {"K", 3},  {"M", 6},
                                             {"G", 9}, {"T", 12}, {NULL, 0}};
    uint64_t count = 0;
    bool fits = false;
    if (*text && !text[strspn(text, "0123456789")]) {
        /* A double would round a 64-bit seed. */
        errno = 0;
        count = strtoull(text, NULL, 10);
        fits = errno == 0;
    } else {
        double value = parse_decimal(text, suffixes);
        if (value != floor(value))
            die("%s: '%s' is not a whole number such as 1000, 10M or 1e7", option, text);
        fits = value < 0x1p64;
        count = fits ? (uint64_t)value : 0;
    }
    if (!fits || count < least || count > most)
        die("%s: %s is out of range; it takes %" PRIu64 " to %" PRIu64, option, text, least, most);
    return count;
}

double parse_real(const char *option, const char *text, double above, double below)
{
    static const struct suffix suffixes[] = {{"%", -2}, {NULL, 0}};
    double value = parse_decimal(text, suffixes);
    if (isnan(value))
        die("%s: '%s' is not a number such as %s", option, text,
            isinf(below) ? "2 or 1.5" : "0.01, 1e-9 or 1%");
    if (value <= above)
        die("%s: %s is out of range; it must be above %g", option, text, above);
    if (value >= below)
        die("%s: %s is out of range; it must be below %g", option, text, below);
    return value;
}

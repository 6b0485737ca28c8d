#include "common/numbers.h"

#include "common/report.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

_Static_assert(sizeof(time_t) >= 8, "a window in Unix time must outlast 2038");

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

struct unit {
    const char *name;
    double size;
};

/* From the smallest up. */
static const struct unit time_units[] = {{"s", 1},     {"m", 60},     {"h", 3600},
                                         {"d", 86400}, {"w", 604800}, {NULL, 0}};

/* Gives a number times its unit, which may be left out, or NaN. */
static double parse_with_unit(const char *text, const struct unit *units,
                              int (*compare)(const char *, const char *))
{
    char number[64];
    size_t length = strspn(text, "0123456789.eE+");
    (void)snprintf(number, sizeof number, "%.*s", (int)length, text);
    double value =
        length < sizeof number ? parse_decimal(number, &(struct suffix){0}) : (double)NAN;
    if (!text[length])
        return value;
    while (units->name && compare(units->name, text + length) != 0)
        units++;
    return units->name ? value * units->size : (double)NAN;
}

size_t parse_size(const char *option, const char *text)
{
    static const struct unit units[] = {
        {"B", 1},        {"K", 0x1p10},   {"KiB", 0x1p10}, {"kB", 1e3},     {"M", 0x1p20},
        {"MiB", 0x1p20}, {"MB", 1e6},     {"G", 0x1p30},   {"GiB", 0x1p30}, {"GB", 1e9},
        {"T", 0x1p40},   {"TiB", 0x1p40}, {"TB", 1e12},    {NULL, 0}};
    double bytes = parse_with_unit(text, units, strcasecmp);
    if (!(bytes >= 1))
        die("%s: '%s' is not a size such as 4096, 64M or 1.5G", option, text);
    return bytes < (double)SIZE_MAX ? (size_t)bytes : SIZE_MAX;
}

uint64_t parse_duration(const char *option, const char *text)
{
    /* 1M might be meant as a month, so the case matters. */
    double seconds = parse_with_unit(text, time_units, strcmp);
    if (!(seconds >= 1 && seconds < 0x1p53) || fabs(seconds - round(seconds)) > 1e-6)
        die("%s: '%s' is not a whole number of seconds such as 90s, 15m, 24h or 7d", option, text);
    return (uint64_t)round(seconds);
}

struct number_text size_text(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (bytes = ceil(bytes); bytes >= 1024; unit++)
        bytes /= 1024;
    struct number_text result;
    (void)snprintf(result.text, sizeof result.text, "%.*f %s", unit > 0, bytes, units[unit]);
    return result;
}

struct number_text duration_text(uint64_t seconds)
{
    const struct unit *unit = time_units;
    while (unit[1].name && seconds % (uint64_t)unit[1].size == 0)
        unit++;
    struct number_text result;
    (void)snprintf(result.text, sizeof result.text, "%" PRIu64 "%s", seconds / (uint64_t)unit->size,
                   unit->name);
    return result;
}

struct number_text time_text(uint64_t time)
{
    struct number_text result;
    struct tm parts;
    time_t seconds = (time_t)time;
    if (seconds < 0 || (uint64_t)seconds != time || !gmtime_r(&seconds, &parts) ||
        !strftime(result.text, sizeof result.text, "%Y-%m-%d %H:%M:%S UTC", &parts))
        (void)snprintf(result.text, sizeof result.text, "%" PRIu64, time);
    return result;
}

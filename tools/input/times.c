#define _GNU_SOURCE /* strptime */
#include "input/times.h"

#include "input/row.h"

#include <string.h>
#include <sys/param.h>
#include <time.h>

/* Gives -1 unless they are all digits. */
static inline int64_t digits_at(const char *text, size_t count)
{
    int64_t number = 0;
    bool is_sound = true;
    for (size_t i = 0; i < count; i++) {
        is_sound &= (unsigned)(text[i] - '0') < 10;
        number = number * 10 + (text[i] & 15);
    }
    return is_sound ? number : -1;
}

static size_t count_digits(const char *text)
{
    size_t count = 0;
    while ((unsigned)(text[count] - '0') < 10)
        count++;
    return count;
}

static const char *after_fraction(const char *text)
{
    return (*text == '.' || *text == ',') && count_digits(text + 1)
               ? text + 1 + count_digits(text + 1)
               : text;
}

/* timegm would take longer than all else that is done with a row. */
static int64_t days_since_1970(int64_t year, int64_t month, int64_t day)
{
    static const int16_t before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    if (year < 1969 || month < 1 || month > 12 || day < 1)
        return INT32_MIN;
    bool is_leap = year % 4 == 0 && (year % 100 || year % 400 == 0);
    if (day > before[month] - before[month - 1] + (month == 2 && is_leap))
        return INT32_MIN;
    int64_t leap_days = (year - 1) / 4 - (year - 1) / 100 + (year - 1) / 400 - 477;
    return (year - 1970) * 365 + leap_days + before[month - 1] + (month > 2 && is_leap) + day - 1;
}

/* Seconds have up to 10 digits, and each smaller unit 3 more. From 1973 on that leaves no time with
 * 11, 14 or 17. A number such as 20260301 would be a time in 1970, and is refused as a likely date.
 */
static int64_t parse_unix(const char *text)
{
    size_t digits = count_digits(text);
    bool is_date =
        (digits == 8 || digits == 12) && digits_at(text, 4) < 2100 &&
        days_since_1970(digits_at(text, 4), digits_at(text + 4, 2), digits_at(text + 6, 2)) >= 0;
    if (!digits || digits > 19 || *after_fraction(text + digits) || is_date ||
        (digits > 10 && digits % 3 == 2))
        return -1;
    return digits_at(text, digits <= 10 ? digits : 9 + digits % 3);
}

/* Gives the seconds east of UTC of "", "Z", "UTC", "+02", "+0200" or "+02:00", or INT32_MAX. */
static int64_t parse_offset(const char *text)
{
    text += *text == ' ';
    if (!*text || ((*text | 0x20) == 'z' && !text[1]) || strcmp(text, "UTC") == 0)
        return 0;
    size_t size = strlen(text);
    int64_t hours = size >= 3 ? digits_at(text + 1, 2) : -1,
            minutes = size > 3 ? digits_at(text + size - 2, 2) : 0;
    if ((*text != '+' && *text != '-') ||
        (size != 3 && size != 5 && (size != 6 || text[3] != ':')) || hours < 0 || hours > 23 ||
        minutes < 0 || minutes > 59)
        return INT32_MAX;
    return (*text == '-' ? -60 : 60) * (hours * 60 + minutes);
}

static int64_t parse_rfc_3339(const char *text)
{
    int64_t hour = digits_at(text + 11, 2), minute = digits_at(text + 14, 2),
            second = digits_at(text + 17, 2);
    int64_t offset = parse_offset(after_fraction(text + 19));
    if (text[7] != '-' || (text[10] != ' ' && (text[10] | 0x20) != 't') || text[13] != ':' ||
        text[16] != ':' || (uint64_t)hour > 23 || (uint64_t)minute > 59 || (uint64_t)second > 60 ||
        offset == INT32_MAX)
        return -1;
    return days_since_1970(digits_at(text, 4), digits_at(text + 5, 2), digits_at(text + 8, 2)) *
               86400 +
           hour * 3600 + minute * 60 + second - offset;
}

static int64_t seconds_in_year(const struct tm *parts, int64_t year)
{
    return days_since_1970(year, parts->tm_mon + 1, parts->tm_mday) * 86400 +
           parts->tm_hour * 3600 + parts->tm_min * 60 + parts->tm_sec - parts->tm_gmtoff;
}

static int64_t parse_by_format(char *text, const char *format)
{
    /* strptime has no directive for a fraction of a second, so that is cut out. */
    for (char *colon = text; (colon = strchr(colon, ':')); colon++) {
        const char *rest = count_digits(colon + 1) == 2 ? after_fraction(colon + 3) : NULL;
        if (rest)
            memmove(colon + 3, rest, strlen(rest) + 1);
    }
    struct tm parts = {.tm_year = -1, .tm_mday = 1};
    const char *rest = strptime(text, format, &parts);
    if (!rest || *after_fraction(rest))
        return -1;
    if (parts.tm_year != -1)
        return seconds_in_year(&parts, parts.tm_year + 1900);
    /* A date with no year, as syslog's is, is the last such up to tomorrow. */
    int64_t tomorrow = time(NULL) + 86400, found = -1;
    for (int64_t year = 1971 + tomorrow / 86400 / 365;
         year >= 1970 && (found < 0 || found > tomorrow); year--)
        found = seconds_in_year(&parts, year);
    return found;
}

bool times_parse(uint64_t *seconds, const scalebloom_key *fields, size_t count, const char *format,
                 struct fault *fault)
{
    char copy[128] = "";
    size_t size = 0;
    for (size_t i = 0; i < count && size < sizeof copy - 1; i++) {
        if (i)
            copy[size++] = ' ';
        scalebloom_key field = row_trim(fields[i]);
        field.size = MIN(field.size, sizeof copy - 1 - size);
        memcpy(copy + size, field.data, field.size);
        size += field.size;
    }
    int64_t time = size == sizeof copy - 1        ? -1
                   : format                       ? parse_by_format(copy, format)
                   : size >= 19 && copy[4] == '-' ? parse_rfc_3339(copy)
                                                  : parse_unix(copy);
    *seconds = (uint64_t)time;
    return time >= 0 || FAIL(fault, "its time '%.40s' %s", copy,
                             format ? "does not fit --time-format, or is before 1970"
                                    : "is neither RFC 3339 nor clearly Unix time; pass "
                                      "--time-format, such as %Y%m%d or %s");
}

#define _GNU_SOURCE /* strptime */
#include "input/times.h"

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

/* The number of digits tells the unit. 11, 14 and 17 fit none, and 14 are more likely a date. */
static int64_t parse_unix(const char *text)
{
    size_t digits = count_digits(text);
    if (!digits || digits > 19 || *after_fraction(text + digits) ||
        (digits > 10 && digits % 3 == 2))
        return -1;
    return digits_at(text, digits <= 10 ? digits : 9 + digits % 3);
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

/* Gives the seconds east of UTC of "", "Z", "+02", "+0200" or "+02:00", or INT32_MAX. */
static int64_t parse_offset(const char *text)
{
    if (!*text || ((*text | 0x20) == 'z' && !text[1]))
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

static int64_t parse_by_format(const char *text, const char *format)
{
    /* A format without a year, as syslog's is, gets one in which every date exists. */
    struct tm parts = {.tm_year = 72, .tm_mday = 1};
    const char *rest = strptime(text, format, &parts);
    if (!rest || *after_fraction(rest))
        return -1;
    return days_since_1970(parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday) * 86400 +
           parts.tm_hour * 3600 + parts.tm_min * 60 + parts.tm_sec - parts.tm_gmtoff;
}

bool times_parse(uint64_t *seconds, scalebloom_key text, const char *format, struct fault *fault)
{
    char copy[128];
    size_t size = MIN(text.size, sizeof copy - 1);
    memcpy(copy, text.data, size);
    copy[size] = '\0';
    int64_t time = size < text.size               ? -1
                   : format                       ? parse_by_format(copy, format)
                   : size >= 19 && copy[4] == '-' ? parse_rfc_3339(copy)
                                                  : parse_unix(copy);
    *seconds = (uint64_t)time;
    return time >= 0 ||
           FAIL(fault, "its time '%.40s' %s", copy,
                format ? "does not fit --time-format, or is before 1970"
                       : "is neither RFC 3339 nor Unix time, from 1970 on; pass --time-format");
}

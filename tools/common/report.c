#include "common/report.h"

#include "common/ending.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    PROGRESS_WIDTH = 66
};
static const double progress_delay = 1, progress_interval = 0.25;

static bool progress_on_screen;

/* The length of the character that starts here if it would drive a terminal, or turn the text
 * around it, else 0. */
static size_t control_at(const unsigned char *c)
{
    if (c[0] == 0xc2)
        return c[1] >= 0x80 && c[1] <= 0x9f ? 2 : 0;
    if (c[0] == 0xd8)
        return c[1] == 0x9c ? 2 : 0;
    if (c[0] == 0xe2 && c[1] == 0x80)
        return c[2] == 0x8e || c[2] == 0x8f || (c[2] >= 0xa8 && c[2] <= 0xae) ? 3 : 0;
    if (c[0] == 0xe2 && c[1] == 0x81)
        return c[2] >= 0xa6 && c[2] <= 0xa9 ? 3 : 0;
    return *c < ' ' || *c == 0x7f;
}

void make_harmless(char *text)
{
    for (; *text; text++)
        memset(text, '?', control_at((const unsigned char *)text));
}

static void print(const char *ending, size_t width, const char *text, va_list arguments)
{
    char line[MESSAGE_SIZE];
    (void)vsnprintf(line, width ? width : sizeof line, text, arguments);
    make_harmless(line);
    progress_clear();
    (void)fprintf(stderr, "scalebloom: %s%s", line, ending);
}

void die(const char *text, ...)
{
    va_list arguments;
    va_start(arguments, text);
    print("\n", 0, text, arguments);
    va_end(arguments);
    end_with_status(EXIT_TROUBLE);
}

void report_warning(const char *text, ...)
{
    va_list arguments;
    va_start(arguments, text);
    print("\n", 0, text, arguments);
    va_end(arguments);
}

void progress_show(const char *text, ...)
{
    if (!isatty(STDERR_FILENO))
        return;
    va_list arguments;
    va_start(arguments, text);
    print("\r", PROGRESS_WIDTH, text, arguments);
    va_end(arguments);
    progress_on_screen = true;
}

void progress_clear(void)
{
    if (progress_on_screen)
        (void)fputs("\033[K", stderr);
    progress_on_screen = false;
}

bool progress_due(void)
{
    static double due;
    double now = seconds_now();
    if (due == 0)
        due = now + progress_delay;
    if (now < due)
        return false;
    due = now + progress_interval;
    return true;
}

double seconds_now(void)
{
    struct timespec now = {0, 0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

#include "common/report.h"

#include "common/ending.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum {
    PROGRESS_WIDTH = 66
};
static const double progress_delay = 1, progress_interval = 0.25;

static bool progress_on_screen;

static _Thread_local struct catcher {
    jmp_buf place;
    char *message;
} * catcher;

static void print(const char *ending, size_t width, const char *text, va_list arguments)
{
    char line[MESSAGE_SIZE];
    (void)vsnprintf(line, width ? width : sizeof line, text, arguments);
    for (unsigned char *c = (unsigned char *)line; *c; c++) {
        /* 0xc2 and one of 0x80 to 0x9f is UTF-8 for a C1 control. */
        if (c[0] == 0xc2 && c[1] >= 0x80 && c[1] <= 0x9f)
            c[0] = c[1] = '?';
        if (*c < ' ' || *c == 0x7f)
            *c = '?';
    }
    progress_clear();
    (void)fprintf(stderr, "scalebloom: %s%s", line, ending);
}

void die(const char *text, ...)
{
    va_list arguments;
    va_start(arguments, text);
    if (catcher)
        (void)vsnprintf(catcher->message, MESSAGE_SIZE, text, arguments);
    else
        print("\n", 0, text, arguments);
    va_end(arguments);
    if (catcher)
        longjmp(catcher->place, 1);
    end_with_status(EXIT_TROUBLE);
}

bool report_catch(void (*work)(void *context), void *context, char message[MESSAGE_SIZE])
{
    struct catcher here;
    here.message = message;
    catcher = &here;
    if (setjmp(here.place)) {
        catcher = NULL;
        return false;
    }
    work(context);
    catcher = NULL;
    return true;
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

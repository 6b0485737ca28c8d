/* Standard error: failures, warnings and progress. */
#ifndef REPORT_H
#define REPORT_H

#include <limits.h>
#include <stdbool.h>

#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

enum {
    EXIT_NO_MATCH = 1,
    EXIT_TROUBLE = 2,
    MESSAGE_SIZE = PATH_MAX + 1024
};

/* Each prints one line, with any control characters made harmless. */
_Noreturn void die(const char *text, ...) PRINTF_LIKE;
void report_warning(const char *text, ...) PRINTF_LIKE;

/* Puts question marks in place of control characters. */
void make_harmless(char *text);

/* Shows a line on a terminal until the next one, or progress_clear. Elsewhere it is silent. */
void progress_show(const char *text, ...) PRINTF_LIKE;
void progress_clear(void);

/* Whether work has gone on for long enough to show progress, and it is time for an update. */
bool progress_due(void);

double seconds_now(void);

#endif

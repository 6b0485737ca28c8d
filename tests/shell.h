/* Running the built command and examples as a user would, from bash, in the scratch folder. */
#ifndef SHELL_H
#define SHELL_H

#include "files.h"

/* What the last script did. */
struct outcome {
    int status;
    char out[1 << 14], err[1 << 12];
    char terminal[1 << 12]; /* what it wrote to $TTY, a terminal of its own */
};
extern struct outcome last;

/* A script has `scalebloom` and each example on its PATH, and these functions:
 *   await COMMAND...       waits until the command succeeds
 *   capped KIB COMMAND...  runs it in that much address space, where the build allows a cap */
void shell(const char *script);

/* The script succeeds, prints exactly this, and is silent on standard error. */
#define assert_prints(script, expected)                                                           \
    do {                                                                                          \
        shell(script);                                                                            \
        ck_assert_msg(last.status == 0 && !*last.err, "%s\nstatus %d: %s", script, last.status,   \
                      last.err);                                                                  \
        ck_assert_msg(strcmp(last.out, expected) == 0, "%s\nprinted: %.1500s", script, last.out); \
    } while (0)

/* It ends with status 2 and one line on standard error, which has these words. */
#define assert_dies(script, words)                                                            \
    do {                                                                                      \
        shell(script);                                                                        \
        ck_assert_msg(last.status == 2, "%s\nstatus %d: %s", script, last.status, last.err);  \
        assert_contains(last.err, words);                                                     \
        ck_assert_msg(strchr(last.err, '\n') == strrchr(last.err, '\0') - 1, "%s", last.err); \
    } while (0)

#endif

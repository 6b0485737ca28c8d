/* What is wrong with the input. It is found on any thread, and reported only once the records
 * before it have been dealt with. */
#ifndef INPUT_FAULT_H
#define INPUT_FAULT_H

#include <stdbool.h>

struct fault {
    char message[1024]; /* without the file's name and the line */
};

/* Notes the message. */
void fault_note(struct fault *fault, const char *text, ...) __attribute__((format(printf, 2, 3)));
#define REFUSE(result, fault, ...) (fault_note(fault, __VA_ARGS__), result)
#define FAIL(fault, ...) REFUSE(false, fault, __VA_ARGS__)

#endif

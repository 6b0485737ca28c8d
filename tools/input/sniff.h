/* Files that are not text. Read as lines, they would give keys that nobody meant, and no sign of
 * it. */
#ifndef SNIFF_H
#define SNIFF_H

#include <stddef.h>

/* Ends the program, and says what to do instead, if a file that starts so is one of them. */
void sniff_start(const char *start, size_t size);

#endif

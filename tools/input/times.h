/* The time of an event, as --time-key finds it. */
#ifndef INPUT_TIMES_H
#define INPUT_TIMES_H

#include "input/fault.h"

#include <scalebloom.h>

/* Gives the whole seconds since 1970 that the fields spell, with a space between each two. Without
 * a `format` for strptime that is RFC 3339 or Unix time. */
bool times_parse(uint64_t *seconds, const scalebloom_key *fields, size_t count, const char *format,
                 struct fault *fault);

#endif

/* The times of events, as logs write them. */
#ifndef INPUT_TIMES_H
#define INPUT_TIMES_H

#include "input/fault.h"

#include <scalebloom.h>

/* Gives whole seconds since 1970, from RFC 3339 or Unix time, or by strptime's `format` unless that
 * is NULL. A time without an offset is in UTC. */
bool times_parse(uint64_t *seconds, scalebloom_key text, const char *format, struct fault *fault);

#endif

/* The key of --json-key: one member of a line of JSON. Bad input ends the program. */
#ifndef JSON_KEY_H
#define JSON_KEY_H

#include <scalebloom.h>

/* Gives a string decoded, and a number, true, false or null as it was written. Every call must have
 * the same `path`, such as "user.id". The result lasts until the next call. */
scalebloom_key json_key(const char *path, const char *line, size_t size);

#endif

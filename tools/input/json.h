/* Members of a line of JSON. This is the command's one piece of C++, around simdjson. */
#ifndef INPUT_JSON_H
#define INPUT_JSON_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum json_outcome {
    JSON_FOUND,
    JSON_NULL,
    JSON_MISSING,
    JSON_NESTED,
    JSON_BAD_ESCAPE,
    JSON_BAD,
    JSON_NO_MEMORY
};

/* A string is decoded, and a number, true or false is as it was written. For JSON_BAD the text is
 * the cause, and ends with NUL. It lasts until the next call. */
struct json_member {
    enum json_outcome outcome;
    const char *text;
    size_t size;
};

struct json_parser;

/* Finds the member at a path such as "user.id", "tags.0" or "tags[0]". 64 bytes after the line must
 * be readable. `*parser` starts as NULL. Members off the path are checked only for their shape. */
struct json_member json_find(struct json_parser **parser, const char *path, const char *line,
                             size_t size);

/* Leaves `*parser` NULL. */
void json_free(struct json_parser **parser);

#ifdef __cplusplus
}
#endif

#endif

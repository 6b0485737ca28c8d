#include "api.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

struct api api;

bool api_bind(context *call)
{
    /* A context starts with the function that finds the others. */
    int (*find)(const char *name, void *out) = NULL;
    memcpy(&find, call, sizeof find);
    int missing = 0;
#define BIND(result, name, parameters) missing += find("RedisModule_" #name, &api.name);
    NEEDED_CALLS(BIND)
    bool is_whole = !missing;
    OPTIONAL_CALLS(BIND)
    return is_whole;
}

bool word_is(const string *word, const char *name)
{
    size_t size = 0;
    const char *text = api.StringPtrLen(word, &size);
    return size == strlen(name) && strncasecmp(text, name, size) == 0;
}

int reply_error(context *call, const char *format, ...)
{
    char text[320];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (char *at = text; *at; at++)
        if ((unsigned char)*at < ' ')
            *at = ' ';
    return api.ReplyWithError(call, text);
}

/* YAJL reports each token as it meets it and builds no tree, and it gives numbers as text, so that
 * long ones keep every digit. One parser takes all the lines, as a stream of values. */
#include "input/json_key.h"

#include "common/arguments.h"
#include "common/buffer.h"
#include "common/report.h"

#ifdef SBF_INTEROP
#include <stdio.h>
#include <stdlib.h>
#include <yajl/yajl_parse.h>

static struct {
    yajl_handle parser;
    const char *path, *line;
    size_t values, depth;
    /* For each open object that lies on the path, the rest of the path from there. */
    const char **rests;
    size_t depth_on_path;
    /* The rest of the path after the member whose value comes next, or NULL if it is off the path.
     */
    const char *rest;
    size_t name_end;
    enum {
        MISSING,
        FOUND,
        NESTED,
        HALF_A_PAIR
    } outcome;
    struct buffer key;
} state;

static int on_name(void *context, const unsigned char *name, size_t size)
{
    (void)context;
    if (state.depth != state.depth_on_path)
        return 1;
    /* A name may itself have dots, as in {"user.id": 7}. */
    const char *rest = state.rests[state.depth - 1];
    if (strlen(rest) < size || memcmp(rest, name, size) != 0 || (rest[size] && rest[size] != '.'))
        return 1;
    state.rest = rest + size;
    state.name_end = yajl_get_bytes_consumed(state.parser);
    return 1;
}

/* Notes that a value starts, and tells whether it is the key. */
static bool take_value(void)
{
    bool is_key = state.rest && !*state.rest;
    state.rest = NULL;
    state.values += state.depth == 0;
    return is_key;
}

static int on_text(void *context, const char *text, size_t size)
{
    (void)context;
    if (take_value()) {
        state.key.size = 0;
        buffer_append(&state.key, text, size);
        state.outcome = FOUND;
    }
    return 1;
}

/* YAJL decodes half a surrogate pair as '?', or joins it to whatever follows, so that different
 * keys would become one. */
static bool has_half_a_pair(const char *text, const char *end)
{
    bool expects_second = false;
    for (; text < end; text++) {
        unsigned long unit = 0;
        if (*text == '\\' && *++text == 'u') {
            unit = strtoul((char[]){text[1], text[2], text[3], text[4], '\0'}, NULL, 16);
            text += 4;
        }
        if ((unit >= 0xdc00 && unit <= 0xdfff) != expects_second)
            return true;
        expects_second = unit >= 0xd800 && unit <= 0xdbff;
    }
    return false;
}

static int on_string(void *context, const unsigned char *text, size_t size)
{
    bool is_key = state.rest && !*state.rest;
    on_text(context, (const char *)text, size);
    if (!is_key)
        return 1;
    const char *from = state.line + state.name_end,
               *end = state.line + yajl_get_bytes_consumed(state.parser);
    from = memchr(from, '\\', (size_t)(end - from));
    if (from && has_half_a_pair(from, end))
        state.outcome = HALF_A_PAIR;
    return 1;
}

static int on_null(void *context)
{
    return on_text(context, "null", strlen("null"));
}

static int on_boolean(void *context, int value)
{
    const char *text = value ? "true" : "false";
    return on_text(context, text, strlen(text));
}

static int on_array(void *context)
{
    (void)context;
    if (take_value())
        state.outcome = NESTED;
    state.depth++;
    return 1;
}

static int on_object(void *context)
{
    if (state.depth == 0)
        state.rests[state.depth_on_path++] = state.path;
    else if (state.rest && *state.rest)
        state.rests[state.depth_on_path++] = state.rest + 1;
    return on_array(context);
}

static int on_end(void *context)
{
    (void)context;
    state.depth_on_path -= state.depth_on_path == state.depth;
    state.depth--;
    return 1;
}

static void *reallocate(void *context, void *block, size_t size)
{
    (void)context;
    return resize_array(block, size, 1);
}

static void *allocate(void *context, size_t size)
{
    return reallocate(context, NULL, size);
}

static void release(void *context, void *block)
{
    (void)context;
    free(block);
}

static void start(const char *path)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_text,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_name,
        .yajl_end_map = on_end,
        .yajl_start_array = on_array,
        .yajl_end_array = on_end,
    };
    /* YAJL does not check its allocations. */
    static yajl_alloc_funcs checked = {allocate, reallocate, release, NULL};
    state.path = path + (*path == '.'); /* as jq writes it */
    state.rests = resize_array(NULL, strlen(path) + 1, sizeof *state.rests);
    state.parser = yajl_alloc(&callbacks, &checked, NULL);
    yajl_config(state.parser, yajl_allow_multiple_values, 1);
}

static _Noreturn void refuse_syntax(void)
{
    char *text = (char *)yajl_get_error(state.parser, 0, NULL, 0), cause[160];
    (void)snprintf(cause, sizeof cause, "%s", text);
    yajl_free_error(state.parser, (unsigned char *)text);
    cause[strcspn(cause, "\n")] = '\0';
    die("bad JSON near byte %zu: %s", yajl_get_bytes_consumed(state.parser), cause);
}

scalebloom_key json_key(const char *path, const char *line, size_t size)
{
    if (!state.parser)
        start(path);
    state.line = line;
    state.values = 0;
    state.outcome = MISSING;
    /* With the first byte of the line's ending, which closes its last token. */
    if (yajl_parse(state.parser, (const unsigned char *)line, size + 1) != yajl_status_ok)
        refuse_syntax();
    if (state.depth || state.values != 1)
        die("bad JSON: %s; JSON Lines has one value on each line, as \"jq -c\" writes it",
            state.depth ? "it stops inside a value" : "it is not one value");
    if (state.outcome == MISSING)
        die("it has no member '%s'%s", path,
            *line == '[' ? "; give each element of an array its own line with \"jq -c '.[]'\""
                         : "");
    if (state.outcome != FOUND)
        die("its '%s' %s", path,
            state.outcome == NESTED ? "is an object or an array; name a value inside it"
                                    : "has a \\u escape that is half of a surrogate pair");
    return (scalebloom_key){state.key.bytes, state.key.size};
}
#else
scalebloom_key json_key(const char *path, const char *line, size_t size)
{
    (void)path;
    need_interop("--json-key");
    return (scalebloom_key){line, size};
}
#endif

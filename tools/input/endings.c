#include "input/endings.h"

enum {
    /* A first line this long with carriage returns inside it is taken for many. */
    DECIDING_BYTES = 1 << 20
};

/* A quote opens only a field's start, and a doubled one closes and opens again. */
static void follow_quotes(struct endings *endings, char byte)
{
    if (endings->is_csv && byte == '"' && (endings->in_quotes || endings->may_open)) {
        endings->in_quotes = !endings->in_quotes;
        endings->may_open = true;
    } else if (byte != ' ') {
        endings->may_open = strchr(",;\t|\r\n\xbf", byte) != NULL;
    }
}

/* A log's first line may have a progress bar in it, so they end lines only if no second line
 * follows a newline. */
static void decide(struct endings *endings, const struct buffer *text, bool is_final)
{
    struct endings trial = *endings;
    bool has_bare = false;
    size_t at = 0, size = text->size < DECIDING_BYTES ? text->size : DECIDING_BYTES;
    for (; at < size && (text->bytes[at] != '\n' || trial.in_quotes); at++) {
        has_bare |=
            at && text->bytes[at - 1] == '\r' && text->bytes[at] != '\r' && !trial.in_quotes;
        follow_quotes(&trial, text->bytes[at]);
    }
    bool has_line = at < size, has_second = has_line && at + 1 < text->size;
    if (has_bare && !has_second && (is_final || at == DECIDING_BYTES))
        endings->kind = ENDINGS_RETURNS;
    else if (is_final || at == DECIDING_BYTES || (has_bare ? has_second : has_line))
        endings->kind = ENDINGS_NEWLINES;
}

void endings_mend(struct endings *endings, struct buffer *text, size_t fresh, bool is_final)
{
    if (endings->kind == ENDINGS_UNKNOWN) {
        decide(endings, text, is_final);
        fresh = 0;
    }
    if (endings->kind != ENDINGS_RETURNS)
        return;
    size_t size = fresh;
    for (size_t at = fresh; at < text->size; at++) {
        char byte = text->bytes[at];
        bool is_second_half = byte == '\n' && endings->after_return;
        follow_quotes(endings, byte);
        endings->after_return = byte == '\r' && !endings->in_quotes;
        if (endings->after_return)
            byte = '\n';
        if (!is_second_half)
            text->bytes[size++] = byte;
    }
    text->size = size;
}

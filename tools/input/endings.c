#include "input/endings.h"

enum {
    /* A first line this long with carriage returns inside it is taken for many. */
    DECIDING_BYTES = 1 << 20
};

/* A log's first line may have a progress bar in it, so outside CSV they end lines only if no
 * second line follows a newline. */
static void decide(struct endings *endings, const struct buffer *text, bool is_final)
{
    bool in_quotes = false, has_bare = false;
    size_t at = 0, size = text->size < DECIDING_BYTES ? text->size : DECIDING_BYTES;
    for (; at < size && (text->bytes[at] != '\n' || (in_quotes && !has_bare)); at++) {
        has_bare |= at && text->bytes[at - 1] == '\r' && text->bytes[at] != '\r' && !in_quotes;
        in_quotes ^= endings->is_csv && text->bytes[at] == '"' &&
                     (in_quotes || !at || strchr(",;\t|\"\r\xbf", text->bytes[at - 1]));
    }
    bool has_line = at < size, has_second = has_line && at + 1 < text->size;
    if (has_bare && (endings->is_csv || (!has_second && (is_final || at == DECIDING_BYTES))))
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
        endings->in_quotes ^= endings->is_csv && byte == '"';
        endings->after_return = byte == '\r' && !endings->in_quotes;
        if (endings->after_return)
            byte = '\n';
        if (!is_second_half)
            text->bytes[size++] = byte;
    }
    text->size = size;
}

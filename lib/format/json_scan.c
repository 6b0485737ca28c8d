#include "format/json_scan.h"

#include "base/error.h"

#ifdef SBF_INTEROP
#include <nettle/base64.h>
#include <stdlib.h>
#include <string.h>

enum {
    PIECE = 4 << 10,
    /* The outline, then a piece of the input and a NUL. */
    BLOCK = SBF_JSON_MAX_OUTLINE + PIECE + 1,
    END = -1
};

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

struct scanner {
    struct sbf_json_text *text;
    struct sbf_source *source;
    scalebloom_error *error;
    int status;
    const char *at, *end; /* what is left of the piece */
    struct base64_decode_ctx decoder;
    uint64_t digits;
    bool padded;
};

static bool has_input(struct scanner *scanner)
{
    if (scanner->status || scanner->at < scanner->end)
        return !scanner->status;
    char *piece = scanner->text->outline + SBF_JSON_MAX_OUTLINE;
    size_t got = 0, max_bytes = scanner->text->options->max_bytes;
    /* Base64 is a third longer than its bytes, and escapes add a little. */
    if (max_bytes && scanner->source->offset / 2 > (uint64_t)max_bytes + SBF_JSON_MAX_OUTLINE)
        scanner->status = SBF_FAIL(scanner->error, SCALEBLOOM_ELIMIT,
                                   "max_bytes is %zu, and the JSON is far longer", max_bytes);
    else
        scanner->status = sbf_source_some(scanner->source, piece, PIECE, &got, scanner->error);
    if (scanner->status)
        return false;
    piece[got] = '\0';
    scanner->at = piece;
    scanner->end = piece + got;
    return got > 0;
}

static int next_character(struct scanner *scanner)
{
    return has_input(scanner) ? (unsigned char)*scanner->at++ : END;
}

static void keep(struct scanner *scanner, int character)
{
    struct sbf_json_text *text = scanner->text;
    if (text->outline_size == SBF_JSON_MAX_OUTLINE)
        scanner->status = SBF_FAIL(scanner->error, SCALEBLOOM_ELIMIT,
                                   "the JSON, its \"data\" apart, is past the limit of %d KiB",
                                   SBF_JSON_MAX_OUTLINE >> 10);
    else if (character != END)
        text->outline[text->outline_size++] = (char)character;
}

static void decode(struct scanner *scanner, const char *digits, size_t count)
{
    struct sbf_json_text *text = scanner->text;
    text->bad_base64 |= scanner->padded;
    /* Nettle 4 takes the room in the argument in which it gives the size. */
    size_t size = BASE64_DECODE_LENGTH(count) + 1;
    scanner->status =
        sbf_buffer_reserve(&text->data, &text->options->allocator, size, scanner->error);
    if (scanner->status)
        return;
    base64_decode_update(&scanner->decoder, &size, text->data.bytes + text->data.size, count,
                         digits);
    text->data.size += size;
    scanner->digits += count;
}

/* What a backslash stands for, as far as base64 is concerned. Some writers escape "/" and "+". */
static char unescape(struct scanner *scanner)
{
    int kind = next_character(scanner);
    if (kind != 'u')
        return kind == '/' ? '/' : '?';
    char hex[5] = "";
    for (size_t i = 0; i < 4; i++)
        hex[i] = (char)next_character(scanner);
    unsigned long code = strspn(hex, "0123456789abcdefABCDEF") == 4 ? strtoul(hex, NULL, 16) : 0;
    return (char)(code < 128 ? code : '?');
}

/* As distillate does, this takes any padding and ignores spare bits, but allows no white space. */
static void decode_string(struct scanner *scanner)
{
    struct sbf_json_text *text = scanner->text;
    base64_decode_init(&scanner->decoder);
    scanner->digits = text->data.size = 0;
    scanner->padded = text->bad_base64 = false;
    /* Room for the rest of the input spares the data being copied as it grows. */
    const struct sbf_source *source = scanner->source;
    uint64_t rest = source->size - source->offset + (uint64_t)(scanner->end - scanner->at);
    if (!scanner->status && source->sized && source->offset <= source->size &&
        !text->options->max_bytes && !text->data.capacity)
        scanner->status = sbf_buffer_reserve(&text->data, &text->options->allocator,
                                             BASE64_DECODE_LENGTH(rest) + SBF_LINE, scanner->error);
    while (has_input(scanner)) {
        size_t digits = strspn(scanner->at, alphabet);
        if (digits) {
            decode(scanner, scanner->at, digits);
            scanner->at += digits;
            continue;
        }
        char character = *scanner->at++;
        if (character == '"') {
            text->bad_base64 |= scanner->digits % 4 == 1;
            keep(scanner, character);
            return;
        }
        if (character == '\\')
            character = unescape(scanner);
        if (character == '=')
            scanner->padded = true;
        else if (!character || !strchr(alphabet, character))
            text->bad_base64 = true;
        else if (!scanner->status)
            decode(scanner, &character, 1);
    }
}

/* Copies the rest of a string to the outline, and tells whether it was "data". */
static bool keep_string(struct scanner *scanner)
{
    const char *start = scanner->text->outline + scanner->text->outline_size;
    for (int character = 0; character != '"' && character != END;) {
        keep(scanner, character = next_character(scanner));
        if (character == '\\')
            keep(scanner, next_character(scanner));
    }
    return scanner->text->outline + scanner->text->outline_size - start == sizeof "data" &&
           memcmp(start, "data\"", sizeof "data") == 0;
}

int sbf_json_scan(struct sbf_json_text *text, struct sbf_source *source, scalebloom_error *error)
{
    struct scanner scanner = {.text = text, .source = source, .error = error};
    void *block = NULL;
    scanner.status = sbf_allocate(&text->options->allocator, BLOCK, false, &block, error);
    text->outline = block;
    bool after_data = false;
    for (int depth = 0, character = 0; (character = next_character(&scanner)) != END;) {
        keep(&scanner, character);
        if (character == '"' && after_data && depth == 1)
            decode_string(&scanner);
        else if (character == '"')
            after_data = keep_string(&scanner);
        after_data &= character != ',';
        depth += (character == '{' || character == '[') - (character == '}' || character == ']');
        if (depth > SBF_JSON_MAX_DEPTH)
            return SBF_FAIL(error, SCALEBLOOM_ELIMIT, "the JSON is nested past the limit of %d",
                            SBF_JSON_MAX_DEPTH);
    }
    return scanner.status;
}

void sbf_json_release(struct sbf_json_text *text)
{
    sbf_release(&text->options->allocator, text->outline, BLOCK);
    sbf_buffer_release(&text->data, &text->options->allocator);
}
#endif

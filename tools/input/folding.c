#include "input/folding.h"

#include "common/report.h"

static const scalebloom_hasher hashers[] = {
    [FOLD_CASE] = {.size = sizeof(scalebloom_hasher), .name = "xxh3-128 ignore-case"},
    [FOLD_SPACES] = {.size = sizeof(scalebloom_hasher), .name = "xxh3-128 trim"},
    [FOLD_CASE |
        FOLD_SPACES] = {.size = sizeof(scalebloom_hasher), .name = "xxh3-128 ignore-case trim"},
};

const scalebloom_hasher *folding_hasher(unsigned folding)
{
    return folding ? &hashers[folding] : NULL;
}

static unsigned if_built(unsigned folding)
{
#ifndef WITH_UTF8PROC
    if (folding)
        refuse_unbuilt("-i or --trim", "--without-utf8proc");
#endif
    return folding;
}

unsigned folding_asked(const struct arguments *arguments)
{
    return if_built((GIVEN(arguments, IGNORE_CASE) ? FOLD_CASE : 0U) |
                    (GIVEN(arguments, TRIM) ? FOLD_SPACES : 0U));
}

unsigned folding_of(const scalebloom *filter, const char *path, const struct arguments *arguments)
{
    scalebloom_info info = {.size = sizeof info};
    scalebloom_get_info(filter, &info);
    unsigned folding = FOLD_CASE | FOLD_SPACES;
    while (folding && strcmp(hashers[folding].name, info.hash_name) != 0)
        folding--;
    scalebloom_scheme_info scheme = {.size = sizeof scheme};
    scalebloom_get_scheme_info((int)info.scheme, &scheme);
    if (folding ? info.hash_bits != 128 : !scheme.format && strcmp(info.hash_name, "xxh3-128") != 0)
        die("%s: it needs the hasher \"%s\" of the program that made it", path, info.hash_name);
    unsigned lacking = folding_asked(arguments) & ~folding;
    if (lacking)
        die("%s: it was made without %s, so it would miss its own keys; make it again with that",
            path, lacking & FOLD_CASE ? "-i" : "--trim");
    return if_built(folding);
}

#ifdef WITH_UTF8PROC
#include <utf8proc.h>

enum {
    MAX_UTF8 = 4,
    /* Folding turns one character into at most this many. */
    MAX_FOLDED = 3
};

/* Gives the length of the character that `text` starts with if it is white space, else 0. */
static size_t space_at(const uint8_t *text, size_t size)
{
    if (*text < 0x80)
        return *text == ' ' || (*text >= '\t' && *text <= '\r');
    utf8proc_int32_t character = 0;
    utf8proc_ssize_t length = utf8proc_iterate(text, (utf8proc_ssize_t)size, &character);
    return length > 0 && utf8proc_category(character) == UTF8PROC_CATEGORY_ZS ? (size_t)length : 0;
}

static scalebloom_key trim(scalebloom_key key)
{
    const uint8_t *start = key.data, *end = start + key.size;
    for (size_t length = 0; start < end && (length = space_at(start, (size_t)(end - start)));)
        start += length;
    while (start < end) {
        const uint8_t *last = end - 1;
        while (last > start && (*last & 0xc0) == 0x80)
            last--;
        if (space_at(last, (size_t)(end - last)) != (size_t)(end - last))
            break;
        end = last;
    }
    return (scalebloom_key){start, (size_t)(end - start)};
}

/* Folds eight bytes at a time, up to the first eight that are not all ASCII. Returns how many. */
static size_t fold_ascii(uint8_t *out, const uint8_t *text, size_t size)
{
    const uint64_t each = UINT64_C(0x0101010101010101);
    size_t done = 0;
    for (uint64_t word = 0; size - done >= sizeof word; done += sizeof word) {
        memcpy(&word, text + done, sizeof word);
        if (word & 0x80 * each)
            break;
        /* A byte's top bit is set by the first sum from 'A' up, and by the second past 'Z'. */
        uint64_t capitals = (word + (0x80 - 'A') * each) & ~(word + (0x7f - 'Z') * each);
        word |= (capitals & 0x80 * each) >> 2;
        memcpy(out + done, &word, sizeof word);
    }
    return done;
}

static bool fold_case(scalebloom_key *folded, struct buffer *room)
{
    const scalebloom_key key = *folded;
    const uint8_t *text = key.data;
    uint8_t *out = (uint8_t *)buffer_room(room, MAX_FOLDED * key.size + MAX_UTF8);
    size_t size = fold_ascii(out, text, key.size);
    for (size_t at = size; at < key.size;) {
        utf8proc_int32_t character = 0, parts[MAX_FOLDED];
        utf8proc_ssize_t length =
            text[at] < 0x80
                ? 0
                : utf8proc_iterate(text + at, (utf8proc_ssize_t)(key.size - at), &character);
        if (length < 0)
            return false;
        if (length == 0) {
            out[size++] = text[at] >= 'A' && text[at] <= 'Z' ? text[at] | 0x20 : text[at];
            at++;
            continue;
        }
        utf8proc_ssize_t count =
            utf8proc_decompose_char(character, parts, MAX_FOLDED, UTF8PROC_CASEFOLD, &(int){0});
        for (utf8proc_ssize_t i = 0; i < count && i < MAX_FOLDED; i++)
            size += (size_t)utf8proc_encode_char(parts[i], out + size);
        at += (size_t)length;
    }
    *folded = (scalebloom_key){out, size};
    return true;
}

bool fold(scalebloom_key *key, unsigned folding, struct buffer *room)
{
    if (folding & FOLD_SPACES)
        *key = trim(*key);
    return !(folding & FOLD_CASE) || fold_case(key, room);
}

#else

bool fold(scalebloom_key *key, unsigned folding, struct buffer *room)
{
    (void)key, (void)room;
    return !if_built(folding);
}

#endif

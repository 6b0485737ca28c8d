#include "core/folding.h"

#include "base/error.h"

/* By the two flags, shifted down. */
static const char *const names[] = {NULL, "xxh3-128 ignore-case", "xxh3-128 trim",
                                    "xxh3-128 ignore-case trim"};

const char *sbf_folding_name(uint32_t flags)
{
    return names[(flags & SBF_FOLDING_FLAGS) / SCALEBLOOM_IGNORE_CASE];
}

uint32_t sbf_folding_named(const char *name)
{
    uint32_t index = SBF_LENGTH(names) - 1;
    while (index && strcmp(name, names[index]) != 0)
        index--;
    return index * SCALEBLOOM_IGNORE_CASE;
}

#ifdef WITH_UTF8PROC
#include <utf8proc.h>

int sbf_folding_check(uint32_t flags, scalebloom_error *error)
{
    (void)flags, (void)error;
    return 0;
}

/* Gives the length of the character that `text` starts with if it is white space, else 0. */
static size_t space_at(const uint8_t *text, const uint8_t *end)
{
    if (*text < 0x80)
        return *text == ' ' || (*text >= '\t' && *text <= '\r');
    utf8proc_int32_t character = 0;
    utf8proc_ssize_t length = utf8proc_iterate(text, end - text, &character);
    return length > 0 && utf8proc_category(character) == UTF8PROC_CATEGORY_ZS ? (size_t)length : 0;
}

scalebloom_key sbf_trim(scalebloom_key key)
{
    const uint8_t *start = key.data, *end = start + key.size;
    for (size_t length = 0; start < end && (length = space_at(start, end));)
        start += length;
    while (start < end) {
        const uint8_t *last = end - 1;
        while (last > start && (*last & 0xc0) == 0x80)
            last--;
        if (space_at(last, end) != (size_t)(end - last))
            break;
        end = last;
    }
    return (scalebloom_key){start, (size_t)(end - start)};
}

size_t sbf_fold_some(scalebloom_key *rest, unsigned char *out, size_t capacity)
{
    const uint8_t *at = rest->data, *end = at + rest->size;
    size_t size = 0;
    while (at < end && size + SBF_MOST_FOLDED <= capacity) {
        if (*at < 0x80) {
            out[size++] = (uint8_t)(*at >= 'A' && *at <= 'Z' ? *at | 0x20 : *at);
            at++;
            continue;
        }
        utf8proc_int32_t character = 0, parts[SBF_FOLDED_GROWTH];
        utf8proc_ssize_t length = utf8proc_iterate(at, end - at, &character);
        if (length < 0)
            return SIZE_MAX;
        utf8proc_ssize_t count = utf8proc_decompose_char(character, parts, SBF_FOLDED_GROWTH,
                                                         UTF8PROC_CASEFOLD, &(int){0});
        for (utf8proc_ssize_t i = 0; i < count && i < SBF_FOLDED_GROWTH; i++)
            size += (size_t)utf8proc_encode_char(parts[i], out + size);
        at += length;
    }
    *rest = (scalebloom_key){at, (size_t)(end - at)};
    return size;
}

#else

int sbf_folding_check(uint32_t flags, scalebloom_error *error)
{
    return flags ? SBF_FAIL(error, SCALEBLOOM_ENOTSUP,
                            "the hash \"%s\" is not in this build (--without-utf8proc)",
                            sbf_folding_name(flags))
                 : 0;
}

/* No filter of such a build comes to call these. */
scalebloom_key sbf_trim(scalebloom_key key)
{
    return key;
}

size_t sbf_fold_some(scalebloom_key *rest, unsigned char *out, size_t capacity)
{
    (void)rest, (void)out, (void)capacity;
    return SIZE_MAX;
}

#endif

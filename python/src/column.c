#include "column.h"

#include <endian.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    RUN = 512,
    /* Arrow keeps a string up to this size in its view. */
    INLINE_BYTES = 12,
    TEXT_BYTES = 64 << 10
};

int act_on_digests(scalebloom *filter, enum action action, const scalebloom_digest *digests,
                   size_t count, bool *answers)
{
    if (action != ASK)
        return (action == ADD ? scalebloom_add_digests
                              : scalebloom_remove_digests)(filter, digests, count, answers, NULL);
    scalebloom_has_digests(filter, digests, count, answers);
    return 0;
}

static inline uint64_t integer_at(const struct column *column, const char *item, size_t width)
{
    union {
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
    } raw;
    uint64_t value = 0;
    if (width == 8)
        value = (memcpy(&raw, item, 8), raw.u64);
    else if (width == 4)
        value = (memcpy(&raw, item, 4), raw.u32);
    else if (width == 2)
        value = (memcpy(&raw, item, 2), raw.u16);
    else
        value = (uint8_t)*item;
    if (column->is_swapped)
        value = __builtin_bswap64(value) >> (64 - 8 * width);
    uint64_t sign = (uint64_t)column->is_signed << (8 * width - 1);
    return (value ^ sign) - sign;
}

static inline size_t unpadded_size(const char *bytes, size_t size)
{
    while (size && !bytes[size - 1])
        size--;
    return size;
}

/* Python's own encoder would need the GIL. Returns false for what is no character. */
static bool encode(const struct column *column, const char *item, unsigned char *out, size_t *size)
{
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    /* Most text is ASCII, which this loop takes in vectors. */
    uint32_t all = 0;
    size_t at = column->width / 4;
#pragma omp simd reduction(| : all)
    for (size_t i = 0; i < at; i++) {
        uint32_t code;
        memcpy(&code, item + 4 * i, sizeof code);
        all |= code;
        out[i] = (unsigned char)code;
    }
    if (all < 0x80 && !column->is_swapped) {
        *size = unpadded_size((const char *)out, at);
        return true;
    }
    at = 0;
    for (const char *end = item + column->width; item < end; item += 4) {
        uint32_t code = (uint32_t)integer_at(column, item, 4);
        if (code < 0x80) {
            out[at++] = (unsigned char)code;
            continue;
        }
        if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
            return false;
        unsigned more = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
        out[at++] = (unsigned char)(leads[more] | code >> 6 * more);
        while (more--)
            out[at++] = (unsigned char)(0x80 | (code >> 6 * more & 0x3f));
    }
    *size = unpadded_size((const char *)out, at);
    return true;
}

static inline bool is_null(const struct column *column, size_t index)
{
    size_t bit = column->first_bit + index;
    return column->type == NULLS ||
           (column->validity && !(column->validity[bit / 8] >> bit % 8 & 1));
}

static inline const char *item_at(const struct column *column, size_t index)
{
    return column->items + (ptrdiff_t)index * column->stride;
}

/* A key that has to be built goes to `room`, which has the column's width, or 8 bytes. */
static inline bool key_at(const struct column *column, size_t index, unsigned char *room,
                          scalebloom_key *key)
{
    const char *item = item_at(column, index);
    size_t size = column->width;
    uint64_t number = 0;
    uint32_t view[4];
    switch (column->type) {
    case INTEGERS:
        number = htole64(integer_at(column, item, size));
        *key = (scalebloom_key){memcpy(room, &number, sizeof number), sizeof number};
        return true;
    case PADDED_UCS4:
        key->data = room;
        return encode(column, item, room, &key->size);
    case OFFSETS:
        number = integer_at(column, item, size);
        size = (size_t)(integer_at(column, item + size, size) - number);
        item = size ? (const char *)*column->data + number : "";
        break;
    case VIEWS:
        memcpy(view, item, sizeof view);
        size = view[0];
        item = size <= INLINE_BYTES ? item + 4 : (const char *)column->data[view[2]] + view[3];
        break;
    default:
        size = column->type == PADDED_BYTES ? unpadded_size(item, size) : size;
    }
    *key = (scalebloom_key){item, size};
    return true;
}

static int act_on_keys(scalebloom *filter, enum action action, const scalebloom_key *keys,
                       size_t count, bool *answers)
{
    if (action != ASK)
        return (action == ADD ? scalebloom_add_many : scalebloom_remove_many)(filter, keys, count,
                                                                              answers, NULL);
    scalebloom_has_many(filter, keys, count, answers);
    return 0;
}

static int act_on_run(scalebloom *filter, enum action action, const struct column *given,
                      size_t first, size_t count, unsigned char *room, size_t room_each,
                      bool *answers, scalebloom_error *error)
{
    /* Copies, which the compiler knows that no store of a key can change. */
    const struct column column = *given, values = given->dictionary ? *given->dictionary : *given;
    scalebloom_key keys[RUN];
    uint16_t places[RUN];
    bool packed[RUN];
    size_t taken = 0;
    for (size_t i = 0; i < count; i++) {
        size_t index = first + i;
        if (is_null(&column, index))
            continue;
        if (column.dictionary) {
            index = (size_t)integer_at(&column, item_at(&column, index), column.width);
            if (index >= values.count || is_null(&values, index))
                continue;
        }
        if (!key_at(&values, index, room + taken * room_each, &keys[taken])) {
            (void)snprintf(error->message, sizeof error->message, "string %zu is not valid Unicode",
                           index);
            return SCALEBLOOM_EINVAL;
        }
        places[taken++] = (uint16_t)i;
    }
    if (!answers || taken == count)
        return act_on_keys(filter, action, keys, taken, answers);
    int status = act_on_keys(filter, action, keys, taken, packed);
    memset(answers, 0, count);
    for (size_t i = 0; i < taken && !status; i++)
        answers[places[i]] = packed[i];
    return status;
}

/* Returns 1 if the library has no call that takes the column as it lies. */
static int act_in_place(scalebloom *filter, enum action action, const struct column *column,
                        size_t first, size_t count, bool *answers)
{
    const void *items = item_at(column, first);
    size_t width = column->width;
    bool is_array = column->type == BINARY || (column->type == INTEGERS && width == 8 &&
                                               column->is_swapped == (htole16(1) != 1));
    bool is_packed = column->type == OFFSETS && *column->data && (uintptr_t)items % width == 0;
    if (action == REMOVE || column->validity || column->dictionary ||
        column->stride != (ptrdiff_t)width || !(is_array || is_packed))
        return 1;
    if (action == ADD)
        return is_array ? scalebloom_add_array(filter, items, width, count, answers, NULL)
               : width == 4
                   ? scalebloom_add_packed32(filter, *column->data, items, count, answers, NULL)
                   : scalebloom_add_packed(filter, *column->data, items, count, answers, NULL);
    if (is_array)
        scalebloom_has_array(filter, items, width, count, answers);
    else if (width == 4)
        scalebloom_has_packed32(filter, *column->data, items, count, answers);
    else
        scalebloom_has_packed(filter, *column->data, items, count, answers);
    return 0;
}

int act_on_column(scalebloom *filter, enum action action, const struct column *column, size_t first,
                  size_t count, bool *answers, scalebloom_error *error)
{
    int status =
        column->type == NULLS ? 1 : act_in_place(filter, action, column, first, count, answers);
    if (status <= 0)
        return status;
    size_t each = column->type == PADDED_UCS4 && column->width > 8 ? column->width : 8;
    size_t run = each * RUN <= TEXT_BYTES ? RUN : TEXT_BYTES / each + 1;
    unsigned char *room = malloc(run * each);
    status = room ? 0 : SCALEBLOOM_ENOMEM;
    for (size_t at = 0; at < count && !status; at += run)
        status = act_on_run(filter, action, column, first + at, count - at < run ? count - at : run,
                            room, each, answers ? answers + at : NULL, error);
    free(room);
    return status;
}

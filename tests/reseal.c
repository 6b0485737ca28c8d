#include "reseal.h"

#include <stdbool.h>
#include <string.h>
#include <xxhash.h>
#ifdef SBF_INTEROP
#include <zlib.h>
#endif

void poke(unsigned char *at, size_t width, uint64_t value)
{
    for (size_t i = 0; i < width; i++)
        at[i] = (unsigned char)(value >> 8 * i);
}

static uint64_t peek(const unsigned char *at, size_t width)
{
    uint64_t value = 0;
    for (size_t i = 0; i < width; i++)
        value |= (uint64_t)at[i] << 8 * i;
    return value;
}

static uint64_t seal(unsigned char *section, uint64_t size, uint64_t seed)
{
    uint64_t sum = XXH3_64bits_withSeed(section, (size_t)size - 8, seed);
    poke(section + size - 8, 8, sum);
    return sum;
}

enum {
    CHUNK = 262144
};

/* Carries `*sum` over the bytes from `*at` on, and tells whether they were all there. */
static bool sum_bits(const unsigned char *data, size_t size, uint64_t *at, uint64_t length,
                     uint64_t *sum)
{
    uint64_t end = *at + length;
    if (length > size || end > size)
        return false;
    for (; *at < end; *at = end - *at < CHUNK ? end : *at + CHUNK)
        *sum =
            XXH3_64bits_withSeed(data + *at, end - *at < CHUNK ? (size_t)(end - *at) : CHUNK, *sum);
    return true;
}

/* These three go on from the header's checksum in `*sum`. They leave the filter's last one there
 * and return its size, or return 0 if it is cut short. */
static uint64_t reseal_table(unsigned char *data, size_t size, uint64_t *sum)
{
    uint64_t at = 128 + (peek(data + 86, 2) + 8 + 63) / 64 * 64, start = 0;
    if (at > size)
        return 0;
    uint64_t bits_sum = *sum = seal(data + 128, at - 128, *sum);
    do {
        const unsigned char *record = data + at;
        if (at + 128 > size || record[0] > 24 || record[1] > 18 || record[3] < 16)
            return 0;
        *sum = seal(data + at, 128, *sum);
        at += 128;
        uint64_t tail = record[3] - 16U + (peek(data + 48, 8) ? 4 : 0);
        uint64_t bucket = 2U * record[2] + (record[2] * tail + 7) / 8;
        uint64_t block = (((1U << record[1]) + 1) * bucket + 64 + 63) / 64 * 64;
        if (!sum_bits(data, size, &at, block, &bits_sum) ||
            !sum_bits(data, size, &at, peek(record + 4, 4) * (tail > 8 ? 16 : 8), &bits_sum))
            return 0;
        start += (UINT64_MAX >> record[0]) + 1;
    } while (start);
    if (at + 32 > size)
        return 0;
    poke(data + at + 16, 8, bits_sum);
    *sum = seal(data + at, 32, *sum);
    return at + 32;
}

static uint64_t reseal_sealed(unsigned char *data, size_t size, uint64_t *sum)
{
    uint64_t at = 128 + (peek(data + 86, 2) + 8 + 63) / 64 * 64;
    if (at + 16 > size)
        return 0;
    uint64_t bits_sum = *sum = seal(data + 128, at - 128, *sum);
    sum_bits(data, size, &at, size - 16 - at, &bits_sum);
    poke(data + at, 8, bits_sum);
    *sum = seal(data + at, 16, *sum);
    return size;
}

static uint64_t reseal_chain(unsigned char *data, size_t size, uint64_t *sum)
{
    uint64_t stages = peek(data + 20, 4);
    uint64_t name = (peek(data + 86, 2) + 7) / 8 * 8;
    uint64_t at = 128 + (name + 32 * stages + 8 + 63) / 64 * 64;
    if (at > size)
        return 0;
    uint64_t bits_sum = *sum = seal(data + 128, at - 128, *sum);
    for (uint64_t i = 0; i < stages; i++) {
        uint64_t bits = peek(data + 128 + name + 32 * i, 8);
        if (!sum_bits(data, size, &at, (bits / 512 + (bits % 512 != 0)) * 64, &bits_sum))
            return 0;
    }
    if ((data[8] == 3 && !sum_bits(data, size, &at, peek(data + 48, 8), &bits_sum)) ||
        at + 8 * stages + 16 > size)
        return 0;
    poke(data + at + 8 * stages, 8, bits_sum);
    *sum = seal(data + at, 8 * stages + 16, *sum);
    return at + 8 * stages + 16;
}

/* The slots are made to commit as many whole records as there are. */
static void reseal_journal(unsigned char *data, size_t size, uint64_t start, uint64_t sum)
{
    uint64_t at = start;
    while (at + 16 <= size) {
        uint64_t length = 16 + peek(data + at + 4, 4) * (peek(data + at, 4) == 3 ? 8 : 16);
        if (length > size - at)
            break;
        sum = seal(data + at, length, sum);
        at += length;
    }
    data[8] = data[8] < 2 ? 2 : data[8];
    data[19] = 0xff;
    for (size_t slot = 88; slot < 120 && at > start; slot += 16) {
        poke(data + slot, 8, at - start);
        seal(data + slot, 16, peek(data + 120, 8));
    }
}

static void reseal_native(unsigned char *data, size_t size)
{
    uint64_t scheme = peek(data + 12, 4);
    bool has_journal = data[19] == 0xff;
    if (has_journal) {
        data[8] = scheme > 5 ? 3 : scheme == 5 ? 2 : 1;
        data[19] = 0;
        memset(data + 88, 0, 32);
    }
    uint64_t sum = seal(data, 128, 0);
    uint64_t end = (scheme == 6   ? reseal_sealed
                    : scheme == 5 ? reseal_table
                                  : reseal_chain)(data, size, &sum);
    if (has_journal && end)
        reseal_journal(data, size, end, sum);
}

void reseal(unsigned char *data, size_t size)
{
    if (size >= 128 && data[0] == 0x89)
        reseal_native(data, size);
#ifdef SBF_INTEROP
    if (size >= 20 && data[0] == 'D') {
        poke(data + 8, 4, size - 20);
        poke(data + size - 4, 4, crc32_z(0, data, size - 4));
    }
#endif
}

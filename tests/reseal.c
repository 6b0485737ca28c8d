#include "reseal.h"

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

static void reseal_native(unsigned char *data, size_t size)
{
    enum {
        CHUNK = 262144
    };
    uint64_t sum = seal(data, 128, 0);
    uint64_t stages = peek(data + 20, 4);
    uint64_t name = (peek(data + 86, 2) + 7) / 8 * 8;
    uint64_t at = 128 + (name + 32 * stages + 8 + 63) / 64 * 64;
    if (at > size)
        return;
    sum = seal(data + 128, at - 128, sum);
    uint64_t bits_sum = sum;
    for (uint64_t i = 0; i < stages; i++) {
        uint64_t bits = peek(data + 128 + name + 32 * i, 8);
        uint64_t end = at + (bits / 512 + (bits % 512 != 0)) * 64;
        if (end > size)
            return;
        for (; at < end; at = end - at < CHUNK ? end : at + CHUNK)
            bits_sum = XXH3_64bits_withSeed(
                data + at, end - at < CHUNK ? (size_t)(end - at) : CHUNK, bits_sum);
    }
    if (at + 8 * stages + 16 > size)
        return;
    poke(data + at + 8 * stages, 8, bits_sum);
    seal(data + at, 8 * stages + 16, sum);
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

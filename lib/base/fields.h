/* Little-endian fields, one after another. Each call moves `*at` past its field. */
#ifndef SBF_FIELDS_H
#define SBF_FIELDS_H

#include <endian.h>
#include <stdint.h>
#include <string.h>

/* Eight bytes at any alignment, in the CPU's own order. */
static inline uint64_t sbf_word_at(const unsigned char *data)
{
    uint64_t word;
    memcpy(&word, data, sizeof word);
    return word;
}

static inline void sbf_put(unsigned char **at, size_t width, uint64_t value)
{
    value = htole64(value);
    memcpy(*at, &value, width);
    *at += width;
}

static inline uint64_t sbf_take(const unsigned char **at, size_t width)
{
    uint64_t value = 0;
    memcpy(&value, *at, width);
    *at += width;
    return le64toh(value);
}

static inline void sbf_put_double(unsigned char **at, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    sbf_put(at, sizeof bits, bits);
}

static inline double sbf_take_double(const unsigned char **at)
{
    uint64_t bits = sbf_take(at, sizeof bits);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Writes fields of up to 56 bits one after another, and zeros over the word after the last. */
struct sbf_bit_writer {
    unsigned char *at;
    uint64_t pending;
    uint32_t pending_bits;
};

static inline void sbf_put_bits(struct sbf_bit_writer *writer, uint64_t value, uint32_t bits)
{
    writer->pending |= value << writer->pending_bits;
    uint64_t word = htole64(writer->pending);
    memcpy(writer->at, &word, sizeof word);
    uint32_t total = writer->pending_bits + bits;
    writer->at += total / 8;
    writer->pending >>= total & ~7U;
    writer->pending_bits = total % 8;
}

/* At least 57 bits, from this one on. */
static inline uint64_t sbf_bits_at(const unsigned char *bytes, uint64_t first)
{
    return le64toh(sbf_word_at(bytes + first / 8)) >> first % 8;
}

/* Eight at a time: a multiplication sums a word's bytes in its top one. */
static inline size_t sbf_count_true(const _Bool *answers, size_t count)
{
    size_t total = 0, at = 0;
    for (; at + 8 <= count; at += 8)
        total +=
            (size_t)(sbf_word_at((const unsigned char *)answers + at) * (UINT64_MAX / 255) >> 56);
    for (; at < count; at++)
        total += answers[at];
    return total;
}

static inline void sbf_invert(_Bool *opposites, const _Bool *answers, size_t count)
{
    size_t at = 0;
    for (; at + 8 <= count; at += 8) {
        uint64_t eight = sbf_word_at((const unsigned char *)answers + at) ^ UINT64_MAX / 255;
        memcpy(opposites + at, &eight, sizeof eight);
    }
    for (; at < count; at++)
        opposites[at] = !answers[at];
}

static inline int sbf_all_zero(const unsigned char *from, const unsigned char *end)
{
    while (from < end && !*from)
        from++;
    return from == end;
}

#endif

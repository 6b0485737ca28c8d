/* A sealed filter: entries in digest order with no room between them, in Elias and Fano's coding.
 *
 * A digest's first bits are its *home*. The *tally* has, for each home, a 0 and then a 1 for each
 * of its entries. The entries' further bits lie end to end as *codes*. An index gives the number of
 * entries before each *block* of 64 homes, which tells where that block is in both. doc/format.md
 * specifies it.
 */
#ifndef SBF_SEALED_SEALED_H
#define SBF_SEALED_SEALED_H

#include "base/fields.h"
#include "entries/stream.h"

enum {
    SBF_BLOCK_BITS = 6,
    /* The index has 16 bits for each block, and 64 for each group of this many. */
    SBF_GROUP_BITS = 6,
    /* The index bounds every block but a group's last, and a union scans a block for each slice. */
    SBF_MAX_BLOCK_ENTRIES = UINT16_MAX,
    SBF_MAX_SEALED_HOME_BITS = 48,
    /* The digests are cut into this many segments, and the first few have a bit more in each code.
     */
    SBF_SEGMENT_BITS = 6,
    SBF_SEGMENTS = 1 << SBF_SEGMENT_BITS,
    SBF_MAX_CODE_BITS = 56,
    /* Zeros after the tally and after the codes, so that a lookup may read on in whole words. */
    SBF_SEALED_PADDING = 32
};

struct sbf_sealed_shape {
    uint32_t home_bits;
    uint32_t code_bits; /* outside the long segments, with the mark if there is one */
    uint32_t long_segments;
    bool has_marks; /* each code ends with a 1 and zeros, as a table's do */
    uint64_t entries, long_entries;
};

/* Where each piece of the body starts, in bytes. The groups' index is the first. */
struct sbf_sealed_layout {
    uint64_t blocks, tally, codes, size;
};

struct sbf_sealed {
    scalebloom handle;
    struct sbf_sealed_shape shape;
    unsigned char *body;
    const unsigned char *blocks, *tally, *codes;
    uint64_t lowest_bits[2]; /* of each code in a word of narrow ones, and of the longer ones */
    size_t capacity;         /* of the body's memory, unless that is borrowed */
    uint64_t keys;
    double covered;
    size_t (*has_digests)(const struct sbf_sealed *sealed, const scalebloom_digest *digests,
                          size_t count, bool *found);
};

extern const struct sbf_scheme sbf_scheme_sealed;

/* Like strchr, it leaves `const` to the caller. */
SBF_INLINE struct sbf_sealed *sbf_sealed_of(const scalebloom *filter)
{
    return (struct sbf_sealed *)filter;
}

SBF_INLINE uint64_t sbf_tally_bits(const struct sbf_sealed_shape *shape)
{
    return (UINT64_C(1) << shape->home_bits) + shape->entries;
}

SBF_INLINE uint64_t sbf_home_in(const struct sbf_sealed_shape *shape, uint64_t high)
{
    return high >> (64 - shape->home_bits);
}

/* A digest's bits after its home's. */
SBF_INLINE uint64_t sbf_after_home(const struct sbf_sealed_shape *shape, scalebloom_digest digest)
{
    return digest.high << shape->home_bits | digest.low >> (64 - shape->home_bits);
}

SBF_INLINE uint32_t sbf_code_bits_at(const struct sbf_sealed_shape *shape, uint64_t high)
{
    return shape->code_bits + (high >> (64 - SBF_SEGMENT_BITS) < shape->long_segments);
}

/* The bit at which the code of the entry with this number starts. */
SBF_INLINE uint64_t sbf_code_start(const struct sbf_sealed_shape *shape, uint64_t entry)
{
    return entry * shape->code_bits + (entry < shape->long_entries ? entry : shape->long_entries);
}

/* The number of entries before a block. It is within the filter's whatever an unverified view says.
 */
SBF_INLINE uint64_t sbf_entries_before(const struct sbf_sealed *sealed, uint64_t block)
{
    const unsigned char *group = sealed->body + (block >> SBF_GROUP_BITS) * sizeof(uint64_t);
    uint16_t in_group;
    memcpy(&in_group, sealed->blocks + block * sizeof in_group, sizeof in_group);
    uint64_t before = le64toh(sbf_word_at(group)) + le16toh(in_group);
    return before < sealed->shape.entries ? before : sealed->shape.entries;
}

struct sbf_sealed_layout sbf_sealed_layout_of(const struct sbf_sealed_shape *shape);

/* Fails with ELIMIT if a body of this size would pass max_bytes. */
int sbf_sealed_check_room(const scalebloom *filter, uint64_t size, scalebloom_error *error);

/* Makes the handle a filter of this body, which is its own unless `capacity` is 0. */
void sbf_sealed_adopt(struct sbf_sealed *sealed, struct sbf_sealed_shape shape, unsigned char *body,
                      size_t capacity);

/* The share of all digests that its entries cover, by their codes. */
double sbf_sealed_measure(const scalebloom *filter);

/* Whether the index and the counts agree with the tally. Only then may its entries be gone through.
 */
bool sbf_sealed_is_consistent(const struct sbf_sealed *sealed);

/* As in struct sbf_entry_calls. */
int sbf_sealed_read_range(const scalebloom *filter, struct sbf_range range,
                          const struct sbf_clock *clock, struct sbf_buffer *list,
                          const scalebloom_allocator *allocator, scalebloom_error *error);

#endif

/* Passes over a whole part. They know nothing of when one is due, which is for resize.h to say. */
#ifndef SBF_TABLE_REBUILD_H
#define SBF_TABLE_REBUILD_H

#include "table/table.h"

/* Gives each bucket more slots, in place. It fails only for lack of memory, and changes nothing
 * then. */
int sbf_part_widen(struct sbf_part *part, uint8_t slots, const scalebloom_allocator *allocator,
                   scalebloom_error *error);

/* Fills new parts, which have twice the homes between them, from one with the most slots. They must
 * be wide enough to cut no entry short. `halves[1]` is NULL unless the part is cut in two. */
int sbf_part_double(struct sbf_part *const halves[2], const struct sbf_part *old,
                    const struct sbf_table *table, scalebloom_error *error);

/* Drops the expired entries, in place, and counts ages from the clock's tick. It cannot fail. */
void sbf_part_sweep(struct sbf_part *part, const struct sbf_table *table);

/* Writes tails one after another, and zeros over the word after the last. */
struct sbf_tail_writer {
    unsigned char *at;
    uint64_t pending;
    uint32_t pending_bits;
};

SBF_INLINE void sbf_write_tail(struct sbf_tail_writer *writer, uint64_t tail, uint32_t bits)
{
    writer->pending |= tail << writer->pending_bits;
    uint64_t word = htole64(writer->pending);
    memcpy(writer->at, &word, sizeof word);
    uint32_t total = writer->pending_bits + bits;
    writer->at += total / 8;
    writer->pending >>= total & ~7U;
    writer->pending_bits = total % 8;
}

#endif

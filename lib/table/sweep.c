#include "table/rebuild.h"

/* Closes a bucket up over its expired entries, and returns the sum of their marks. Neither loop
 * branches on an age, since those are in no order. They are two so that no store's address has to
 * wait for a load. */
SBF_INLINE double sweep_bucket(const struct sbf_part *part, uint32_t bucket, uint32_t elapsed)
{
    unsigned char *heads = sbf_heads_at(part, bucket), *tails = sbf_tails_at(part, bucket);
    uint32_t slots = part->geometry.slots, live = 0, kept = 0;
    uint64_t old_tails[SBF_MAX_SLOTS];
    double marks = 0;
    for (uint32_t slot = 0; slot < slots; slot++) {
        uint16_t head = sbf_read_head(heads, slot);
        uint64_t tail = old_tails[slot] = sbf_tail_at(part, tails, slot * part->tail_bits);
        uint32_t is_live = (head != 0) & (tail % SBF_AGES >= part->oldest_age);
        live |= is_live << slot;
        uint64_t mark = sbf_mark_of(sbf_join(part->geometry, head, tail));
        marks += (double)(int64_t)(mark & (is_live - UINT64_C(1)) & INT64_MAX);
    }
    unsigned char new_tails[(SBF_MAX_SLOTS + 1) * sizeof(uint64_t)] = {0};
    struct sbf_bit_writer writer = {new_tails, 0, 0};
    for (uint32_t slot = 0; slot < slots; slot++, live >>= 1) {
        uint64_t keep = -(uint64_t)(live & 1);
        uint16_t head = sbf_read_head(heads, slot);
        sbf_write_head(heads, slot, 0);
        sbf_write_head(heads, kept, (uint16_t)(head & keep));
        kept += live & 1;
        sbf_put_bits(&writer, (old_tails[slot] - elapsed) & keep, part->tail_bits & (uint32_t)keep);
    }
    memcpy(tails, new_tails, part->tail_stride);
    return marks;
}

SBF_INLINE uint64_t first_nibbles(uint32_t count)
{
    return ((UINT64_C(1) << 2 * count) << 2 * count) - 1;
}

/* The same where the tails are only ages, and so fit in one word. All are judged at once, and the
 * bucket's last entry then takes the place of each that has expired. */
SBF_INLINE double sweep_ages(const struct sbf_part *part, uint32_t bucket, uint32_t elapsed)
{
    const uint64_t byte_ones = UINT64_MAX / UINT8_MAX, low_nibbles = byte_ones * 0x0f;
    unsigned char *heads = sbf_heads_at(part, bucket), *tails = sbf_tails_at(part, bucket);
    uint32_t fill = sbf_bucket_fill(part, bucket);
    uint64_t word = le64toh(sbf_word_at(tails)), ages = word, in_use = first_nibbles(fill);
    /* An age that is live carries into the nibble above it. */
    uint64_t lift = byte_ones * (SBF_AGES - sbf_at_most(part->oldest_age, SBF_AGES));
    uint64_t live = (((ages & low_nibbles) + lift) >> 4 & byte_ones) |
                    (((ages >> 4 & low_nibbles) + lift) & byte_ones << 4);
    uint32_t marks = 0;
    for (uint64_t expired = ~live & in_use & UINT64_MAX / 15; expired;) {
        uint32_t shift = 63 - (uint32_t)__builtin_clzll(expired), slot = shift / SBF_AGE_BITS;
        expired ^= UINT64_C(1) << shift;
        uint16_t head = sbf_read_head(heads, slot);
        marks += head & -(uint32_t)head;
        sbf_write_head(heads, slot, sbf_read_head(heads, --fill));
        sbf_write_head(heads, fill, 0);
        ages ^= ((ages >> shift ^ ages >> fill * SBF_AGE_BITS) % SBF_AGES) << shift;
    }
    uint64_t left = first_nibbles(fill);
    word = htole64((word & ~in_use) | ((ages & left) - (UINT64_MAX / 15 * elapsed & left)));
    memcpy(tails, &word, sizeof word);
    return marks * 0x1p48;
}

void sbf_part_sweep(struct sbf_part *part, const scalebloom_allocator *allocator)
{
    uint32_t elapsed = part->newest_age - (uint32_t)SBF_TICKS_A_WINDOW;
    /* A copy, which the compiler knows that no store to a bucket can change. */
    const struct sbf_part before = *part;
    double marks = 0;
    for (uint32_t bucket = 0; bucket <= sbf_homes(before.geometry); bucket++)
        marks += before.tail_bits == SBF_AGE_BITS ? sweep_ages(&before, bucket, elapsed)
                                                  : sweep_bucket(&before, bucket, elapsed);
    for (uint32_t i = 0; i < part->spill.capacity; i++) {
        struct sbf_item item = sbf_spill_read(part, i);
        if (!item.count)
            continue;
        if (item.age < part->oldest_age) {
            marks += (double)sbf_mark_of(item.code);
            item.count = 0;
        }
        item.age = (item.age - elapsed) % SBF_AGES;
        sbf_spill_write(part, i, item);
    }

    part->entries = sbf_part_live_entries(&before);
    sbf_part_set_covered(part, sbf_part_covered(&before) -
                                   sbf_coverage_of(part, marks, before.entries - part->entries));
    for (uint32_t age = 0; age < SBF_AGES; age++) {
        uint32_t was = age + elapsed;
        part->by_age[age] = was >= before.oldest_age && was < SBF_AGES ? before.by_age[was] : 0;
    }
    part->swept_at = part->tick;
    part->newest_age = SBF_TICKS_A_WINDOW;
    part->oldest_age = (uint8_t)(before.oldest_age - elapsed);
    sbf_part_unspill(part, allocator);
}

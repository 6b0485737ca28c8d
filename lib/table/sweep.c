#include "table/home.h"
#include "table/rebuild.h"

/* Closes a bucket up over its expired entries, and returns the sum of their marks. It has no branch
 * on an age, since those are in no order. */
SBF_INLINE double sweep_bucket(const struct sbf_part *part, uint32_t bucket, uint32_t elapsed)
{
    unsigned char *heads = sbf_heads_at(part, bucket), *tails = sbf_tails_at(part, bucket);
    unsigned char kept_tails[(SBF_MAX_SLOTS + 1) * sizeof(uint64_t)] = {0};
    struct sbf_tail_writer writer = {kept_tails, 0, 0};
    uint32_t kept = 0;
    double marks = 0;
    for (uint32_t slot = 0; slot < part->geometry.slots; slot++) {
        uint16_t head = sbf_read_head(heads, slot);
        uint64_t tail = sbf_read_bits_at(tails, slot * part->tail_bits, part->tail_bits);
        uint64_t keep = -(uint64_t)((head != 0) & (tail % SBF_AGES >= part->oldest_age));
        sbf_write_head(heads, slot, 0);
        sbf_write_head(heads, kept, (uint16_t)(head & keep));
        kept += keep & 1;
        sbf_write_tail(&writer, (tail - elapsed) & keep, part->tail_bits & keep);
        marks += (double)(int64_t)(sbf_mark_of(sbf_join(part->geometry, head, tail)) & ~keep &
                                   INT64_MAX);
    }
    memcpy(tails, kept_tails, part->tail_stride);
    return marks;
}

void sbf_part_sweep(struct sbf_part *part, const struct sbf_table *table)
{
    uint32_t elapsed = part->newest_age - (uint32_t)SBF_TICKS_A_WINDOW;
    /* A copy, which the compiler knows that no store to a bucket can change. */
    const struct sbf_part before = *part;
    double marks = 0;
    for (uint32_t bucket = 0; bucket <= sbf_homes(before.geometry); bucket++)
        marks += sweep_bucket(&before, bucket, elapsed);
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
    part->swept_at = table->clock.tick;
    sbf_part_follow(part, &table->clock);
    sbf_part_unspill(part, sbf_allocator_of(table));
}

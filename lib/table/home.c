#include "table/home.h"

struct sbf_cursor sbf_cursor_at(const struct sbf_part *part, uint32_t home)
{
    /* A bucket serves two homes, which differ in their lowest bit. */
    const unsigned char *heads = sbf_heads_at(part, home);
    sbf_slot_set slots = 0;
    for (uint32_t slot = 2U * part->geometry.slots; slot--;) {
        uint32_t head = sbf_read_head(heads, slot);
        slots = slots << 2 | ((head != 0) & (head >> (SBF_HEAD_BITS - 1) == home % 2));
    }
    return sbf_cursor_over(part, home, slots, true);
}

SBF_INLINE uint32_t fill_of(const struct sbf_part *part, uint32_t bucket)
{
    const unsigned char *heads = sbf_heads_at(part, bucket);
    /* Over a fixed number of heads, so that compilers make it a few vector instructions. */
    static const uint16_t yes_then_no[2 * SBF_MAX_SLOTS] = {1, 1, 1, 1, 1, 1, 1, 1,
                                                            1, 1, 1, 1, 1, 1, 1, 1};
    const uint16_t *in_bucket = yes_then_no + SBF_MAX_SLOTS - part->geometry.slots;
    uint16_t all[SBF_MAX_SLOTS], fill = 0;
    memcpy(all, heads, sizeof all);
    for (size_t slot = 0; slot < SBF_MAX_SLOTS; slot++)
        fill += (all[slot] != 0) & in_bucket[slot];
    return fill;
}

static uint32_t copies_in_slots(const struct sbf_part *part, struct sbf_item item)
{
    const unsigned char *heads = sbf_heads_at(part, item.home);
    uint32_t copies = 0;
    for (uint32_t slot = 0; slot < 2U * part->geometry.slots; slot++)
        if (sbf_read_head(heads, slot) == sbf_head_of(item.code))
            copies += sbf_read_slot(part, item.home, slot).code == item.code;
    return copies;
}

uint32_t sbf_home_place(struct sbf_part *part, struct sbf_item item)
{
    uint32_t slots = part->geometry.slots;
    uint32_t fills[2] = {fill_of(part, item.home), fill_of(part, item.home + 1)};
    /* Single copies take any slot that is free, as they were paid for in the rate one by one. */
    uint32_t copies = item.count > 1 ? copies_in_slots(part, item) : 0;
    for (; item.count && copies < SBF_REPEATS_IN_SLOTS; item.count--, copies++) {
        uint32_t second = fills[1] < fills[0];
        if (fills[second] == slots || !sbf_head_of(item.code))
            break;
        uint32_t slot = second * slots + fills[second]++;
        sbf_write_head(sbf_heads_at(part, item.home), slot, sbf_head_of(item.code));
        if (part->tail_bits)
            sbf_flip_tail(part, item.home, slot, sbf_tail_of(part->geometry, item.code, item.age));
    }
    return item.count;
}

int sbf_home_store(struct sbf_part *part, struct sbf_item item,
                   const scalebloom_allocator *allocator, scalebloom_error *error)
{
    uint32_t copies = item.count;
    item.count = sbf_home_place(part, item);
    int status = item.count ? sbf_spill_add(part, item, allocator, error) : 0;
    sbf_part_count(part, item, (int)(copies - item.count) + (item.count && !status));
    return status;
}

/* Tells whether any copy of the record moved. */
static bool unspill(struct sbf_part *part, uint32_t index, struct sbf_item item)
{
    uint32_t before = item.count;
    item.count = sbf_home_place(part, item);
    if (item.count == before)
        return false;
    sbf_spill_write(part, index, item);
    sbf_part_count(part, item, (int)(before - item.count) - !item.count);
    return true;
}

void sbf_part_unspill(struct sbf_part *part, const scalebloom_allocator *allocator)
{
    for (uint32_t i = 0; i < part->spill.capacity; i++) {
        struct sbf_item item = sbf_spill_read(part, i);
        if (item.count)
            unspill(part, i, item);
    }
    if (!part->spill.live)
        sbf_spill_release(part, allocator);
}

static bool unspill_one(struct sbf_part *part, uint32_t home)
{
    struct sbf_spill_search search = {.home = home};
    for (struct sbf_item item; sbf_spill_next(part, &search, &item);)
        if (unspill(part, search.index, item))
            return true;
    return false;
}

/* A full bucket has lost an entry. Either of its two homes may have spilled for lack of that slot.
 */
static void refill(struct sbf_part *part, uint32_t bucket)
{
    if (bucket > 0 && sbf_bucket_full(part, bucket - 1) && unspill_one(part, bucket - 1))
        return;
    if (bucket <= part->home_mask && sbf_bucket_full(part, bucket + 1))
        unspill_one(part, bucket);
}

void sbf_home_update(struct sbf_part *part, const struct sbf_cursor *cursor, struct sbf_item item)
{
    if (cursor->in_spill)
        sbf_spill_write(part, cursor->search.index, item);
    else if (item.age != cursor->item.age)
        sbf_flip_tail(part, item.home, cursor->slot, item.age ^ cursor->item.age);
    part->by_age[cursor->item.age]--;
    part->by_age[item.age]++;
}

void sbf_home_delete(struct sbf_part *part, const struct sbf_cursor *cursor)
{
    struct sbf_item item = cursor->item;
    sbf_part_count(part, item, -1);
    if (cursor->in_spill) {
        item.count = 0;
        sbf_spill_write(part, cursor->search.index, item);
        return;
    }
    /* The bucket's last entry takes the slot. */
    uint32_t slots = part->geometry.slots, second = cursor->slot >= slots;
    uint32_t bucket = item.home + second, slot = cursor->slot - second * slots;
    uint32_t last = fill_of(part, bucket);
    last = last > slot ? last - 1 : slot;
    unsigned char *heads = sbf_heads_at(part, bucket);
    sbf_write_head(heads, slot, sbf_read_head(heads, last));
    sbf_write_head(heads, last, 0);
    if (part->tail_bits) {
        uint64_t moved = sbf_read_tail(part, bucket, last);
        sbf_flip_tail(part, bucket, slot, sbf_read_tail(part, bucket, slot) ^ moved);
        sbf_flip_tail(part, bucket, last, moved);
    }
    if (last + 1 == slots && part->spill.live)
        refill(part, bucket);
}

#include "table/home.h"

/* Over a fixed number of heads, so that compilers make it a few vector instructions. A bucket
 * serves two homes, which differ in their lowest bit. */
SBF_INLINE uint32_t slots_among_8(const unsigned char *heads, uint32_t home)
{
    static const uint16_t slot_bits[] = {1,      1 << 2,  1 << 4,  1 << 6,
                                         1 << 8, 1 << 10, 1 << 12, 1 << 14};
    uint16_t eight[SBF_LENGTH(slot_bits)], slots = 0, lowest_bit = home % 2;
    memcpy(eight, heads, sizeof eight);
    for (size_t i = 0; i < SBF_LENGTH(eight); i++) {
        uint16_t head = le16toh(eight[i]);
        slots |=
            slot_bits[i] & (uint16_t) - ((head != 0) & (head >> (SBF_HEAD_BITS - 1) == lowest_bit));
    }
    return slots;
}

sbf_slot_set sbf_home_slots(const struct sbf_part *part, uint32_t home)
{
    sbf_slot_set slots = 0;
    for (uint32_t offset = 0; offset < 64; offset += 16)
        slots |= (uint64_t)slots_among_8(sbf_heads_at(part, home) + offset, home) << offset;
    return slots & UINT64_MAX >> (64 - 2 * part->head_stride);
}

static uint32_t copies_in_slots(const struct sbf_part *part, uint32_t home, uint64_t code)
{
    uint32_t copies = 0;
    for (uint32_t slot = 0; slot < 2U * part->geometry.slots; slot++)
        copies += sbf_read_slot(part, home, slot).code == code;
    return copies;
}

uint32_t sbf_cell_slots_to_come(const struct sbf_part *part, struct sbf_item cell)
{
    uint32_t copies = copies_in_slots(part, cell.home & part->home_mask, cell.code);
    return (uint32_t)sbf_at_most(cell.count - 1,
                                 SBF_REPEATS_IN_SLOTS - sbf_at_most(copies, SBF_REPEATS_IN_SLOTS));
}

bool sbf_home_displace(struct sbf_part *part, const struct sbf_item *item)
{
    uint32_t slots = part->geometry.slots, home = item->home;
    uint32_t before = home ? sbf_bucket_fill(part, home - 1) : slots;
    uint32_t after = home < part->home_mask ? sbf_bucket_fill(part, home + 2) : slots;
    uint32_t rightward = after < before, fill = rightward ? after : before;
    uint32_t from = home + rightward;
    const unsigned char *heads = sbf_heads_at(part, from);
    sbf_slot_set others = (slots_among_8(heads, ~home) | slots_among_8(heads + 16, ~home) << 16) &
                          ((UINT64_C(1) << 2 * slots) - 1);
    if (fill == slots || !others)
        return false;
    uint32_t slot = sbf_first_slot(others);
    sbf_write_slot(part, home - 1 + 3 * rightward, fill, sbf_read_head(heads, slot),
                   part->tail_bits ? sbf_read_tail(part, from, slot) : 0);
    sbf_write_slot(part, from, slot, sbf_head_of(item->code),
                   sbf_tail_of(part->geometry, item->code, item->age));
    return true;
}

uint32_t sbf_home_place(struct sbf_part *part, const struct sbf_item *item)
{
    uint32_t slots = part->geometry.slots, home = item->home, left = item->count;
    uint32_t in_first = sbf_bucket_fill(part, home), in_second = sbf_bucket_fill(part, home + 1);
    /* Single copies take any slot that is free, as they were paid for in the rate one by one. */
    uint32_t copies = left > 1 ? copies_in_slots(part, home, item->code) : 0;
    for (; left && copies < SBF_REPEATS_IN_SLOTS && sbf_head_of(item->code); left--, copies++) {
        if (in_first + in_second == 2 * slots)
            return left - sbf_home_displace(part, item);
        uint32_t second = in_second < in_first, slot = sbf_emptier_slot(slots, in_first, in_second);
        in_first += !second;
        in_second += second;
        sbf_fill_slot(part, slot, item);
    }
    return left;
}

/* Adds copies to a cell that the spill has of the entry already, if there is one. Otherwise a key
 * that thousands of united tables share would crowd its home. */
static bool join_cell(struct sbf_part *part, const struct sbf_item *item, uint32_t copies)
{
    struct sbf_spill_search search = {.home = item->home};
    for (struct sbf_item cell; part->is_removable && sbf_spill_next(part, &search, &cell);) {
        if (cell.code == item->code && cell.count + copies <= SBF_MAX_CELL_COUNT) {
            cell.count += copies;
            sbf_spill_write(part, search.index, cell);
            return true;
        }
    }
    return false;
}

int sbf_home_store(struct sbf_part *part, const struct sbf_item *item,
                   const scalebloom_allocator *allocator, scalebloom_error *error)
{
    uint32_t left = sbf_home_place(part, item);
    bool needs_cell = left && !join_cell(part, item, left);
    int status =
        needs_cell ? sbf_spill_add(part, (struct sbf_item){item->code, item->home, item->age, left},
                                   allocator, error)
                   : 0;
    sbf_part_count(part, *item, (int)(item->count - left) + (needs_cell && !status));
    return status;
}

/* Tells whether any copy of the cell moved. */
static bool unspill(struct sbf_part *part, uint32_t index, struct sbf_item item)
{
    uint32_t before = item.count;
    item.count = sbf_home_place(part, &item);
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
    if (allocator && !part->spill.live)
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

void sbf_bucket_refill(struct sbf_part *part, uint32_t bucket)
{
    if (bucket > 0 && sbf_bucket_full(part, bucket - 1) && unspill_one(part, bucket - 1))
        return;
    if (bucket <= part->home_mask && sbf_bucket_full(part, bucket + 1))
        unspill_one(part, bucket);
}

void sbf_home_update(struct sbf_part *part, uint32_t position, uint32_t old_age,
                     const struct sbf_item *item)
{
    if (position >= SBF_IN_SPILL)
        sbf_spill_write(part, position - SBF_IN_SPILL, *item);
    else
        sbf_flip_tail(part, item->home, position, item->age ^ old_age);
    part->by_age[old_age]--;
    part->by_age[item->age]++;
}

void sbf_home_delete(struct sbf_part *part, uint32_t position, const struct sbf_item *item)
{
    sbf_part_count(part, *item, -1);
    if (position >= SBF_IN_SPILL) {
        sbf_spill_write(part, position - SBF_IN_SPILL, (struct sbf_item){0});
        return;
    }
    /* The bucket's last entry takes the slot. */
    uint32_t slots = part->geometry.slots, second = position >= slots;
    uint32_t bucket = item->home + second, slot = position - second * slots;
    uint32_t last = sbf_bucket_fill(part, bucket) - 1;
    unsigned char *heads = sbf_heads_at(part, bucket);
    uint64_t tail = part->tail_bits ? sbf_read_tail(part, bucket, last) : 0;
    sbf_write_slot(part, bucket, slot, sbf_read_head(heads, last), tail);
    sbf_write_head(heads, last, 0);
    if (part->tail_bits)
        sbf_flip_tail(part, bucket, last, tail);
    if (last + 1 == slots)
        sbf_bucket_refill(part, bucket);
}

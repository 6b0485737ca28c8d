#include "table/rebuild.h"

static void move_buckets(struct sbf_part *part, struct sbf_geometry old, sbf_spread_fn *spread)
{
    uint32_t buckets = sbf_homes(old) + 1;
    if (part->tail_bits)
        spread(part->tails, part->heads + (size_t)buckets * sbf_head_stride(old) + SBF_PART_PADDING,
               buckets, sbf_tail_stride(old), part->tail_stride);
    spread(part->heads, part->heads, buckets, sbf_head_stride(old), part->head_stride);
    memset(sbf_heads_at(part, buckets), 0, SBF_PART_PADDING);
    unsigned char *end = sbf_tails_at(part, buckets);
    memset(end, 0, (size_t)(part->heads + sbf_block_size(part->geometry) - end));
}

/* Most spilled entries find room in the wider buckets. The rest go to `fresh`, so that no search
 * has to step over the cells of those that left. */
static void store_spill_again(struct sbf_part *part, struct sbf_spill fresh,
                              const scalebloom_allocator *allocator)
{
    struct sbf_part old = *part;
    part->spill = fresh;
    struct sbf_item items[SBF_SPILL_PIECE];
    for (uint32_t first = 0; first < old.spill.capacity; first += SBF_SPILL_PIECE) {
        size_t count = sbf_spill_collect(&old, first, items);
        for (size_t i = 0; i < count; i++)
            sbf_prefetch_home(part, items[i].home);
        for (size_t i = 0; i < count; i++) {
            struct sbf_item *item = &items[i];
            uint32_t before = item->count;
            item->count = sbf_home_place(part, item);
            if (item->count)
                sbf_spill_insert(part, *item);
            if (before > 1)
                sbf_part_count(part, *item, (int)(before - item->count) - !item->count);
        }
    }
    sbf_spill_release(&old, allocator);
}

int sbf_part_widen(struct sbf_part *part, uint8_t slots, sbf_spread_fn *spread,
                   const scalebloom_allocator *allocator, scalebloom_error *error)
{
    struct sbf_geometry old = part->geometry, wider = old;
    wider.slots = slots;
    size_t old_size = sbf_block_size(old), size = sbf_block_size(wider);
    unsigned char *block = part->heads;
    struct sbf_part spare = {.geometry = old};
    int status = sbf_spill_prepare(&spare.spill, part, 0, allocator, error);
    if (!status)
        status = part->is_borrowed ? sbf_duplicate(allocator, block, old_size, size, &block, error)
                                   : sbf_enlarge(allocator, &block, old_size, size, error);
    if (status) {
        sbf_spill_release(&spare, allocator);
        return status;
    }
    part->is_borrowed = false;
    sbf_part_lay_out(part, wider, block);
    move_buckets(part, old, spread);
    store_spill_again(part, spare.spill, allocator);
    return 0;
}

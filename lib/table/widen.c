#include "table/rebuild.h"

enum {
    CHUNK = 32
};

typedef unsigned char chunk __attribute__((vector_size(CHUNK)));

/* Moves buckets of `old_size` bytes, end to end, to a later address and a larger size, and fills
 * each up with zeros. It goes from the last to the first, so none is overwritten before it moves.
 */
static void spread_out(unsigned char *to, const unsigned char *from, size_t count, size_t old_size,
                       size_t new_size)
{
    static const unsigned char ones_then_zeros[2 * CHUNK] = {
        255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255,
        255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255};
    /* A bucket that moves far enough is copied in whole chunks, from its new end. The last may
     * reach back before it, over bytes that an earlier bucket is still to be written to. */
    size_t added = new_size - old_size;
    chunk keep, bytes;
    memcpy(&keep, ones_then_zeros + sbf_at_most(added, CHUNK), CHUNK);
    for (; count > CHUNK && added <= CHUNK; count--) {
        unsigned char *target = to + (count - 1) * new_size;
        const unsigned char *source = from + (count - 1) * old_size;
        if (target - source < 2 * CHUNK)
            break;
        memcpy(&bytes, source + new_size - CHUNK, CHUNK);
        bytes &= keep;
        memcpy(target + new_size - CHUNK, &bytes, CHUNK);
        for (ptrdiff_t end = (ptrdiff_t)new_size - CHUNK; end > 0; end -= CHUNK)
            memcpy(target + end - CHUNK, source + end - CHUNK, CHUNK);
    }
    while (count--) {
        memmove(to + count * new_size, from + count * old_size, old_size);
        memset(to + count * new_size + old_size, 0, added);
    }
}

static void move_buckets(struct sbf_part *part, struct sbf_geometry old)
{
    uint32_t buckets = sbf_homes(old) + 1;
    if (part->tail_bits)
        spread_out(part->tails,
                   part->heads + (size_t)buckets * sbf_head_stride(old) + SBF_PART_PADDING, buckets,
                   sbf_tail_stride(old), part->tail_stride);
    spread_out(part->heads, part->heads, buckets, sbf_head_stride(old), part->head_stride);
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

int sbf_part_widen(struct sbf_part *part, uint8_t slots, const scalebloom_allocator *allocator,
                   scalebloom_error *error)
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
    move_buckets(part, old);
    store_spill_again(part, spare.spill, allocator);
    return 0;
}

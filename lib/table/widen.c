#include "table/home.h"
#include "table/rebuild.h"

enum {
    CHUNK = 16
};

/* Moves records of `old_size` bytes, end to end, to a later address and a larger size, and fills
 * each up with zeros. It goes from the last to the first, so none is overwritten before it moves.
 */
static void spread_out(unsigned char *to, const unsigned char *from, size_t count, size_t old_size,
                       size_t new_size)
{
    /* A record that moves far enough is copied in whole chunks, from its end. The last may reach
     * back before it, over bytes that an earlier record is still to be written to. */
    for (; count > CHUNK && new_size - old_size <= CHUNK; count--) {
        unsigned char *target = to + (count - 1) * new_size;
        const unsigned char *source = from + (count - 1) * old_size;
        if (target - source < 2 * CHUNK)
            break;
        memset(target + new_size - CHUNK, 0, CHUNK);
        for (ptrdiff_t end = (ptrdiff_t)old_size; end > 0; end -= CHUNK)
            memcpy(target + end - CHUNK, source + end - CHUNK, CHUNK);
    }
    while (count--) {
        memmove(to + count * new_size, from + count * old_size, old_size);
        memset(to + count * new_size + old_size, 0, new_size - old_size);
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

/* Most spilled entries now find room. The rest go to a fresh spill, in which a search has no
 * removed records to step over. It is as large as the old, so it takes them without growing. */
static void store_spill_again(struct sbf_part *part, void *fresh,
                              const scalebloom_allocator *allocator)
{
    struct sbf_part old = *part;
    part->spill = (struct sbf_spill){fresh, old.spill.capacity, 0, 0};
    struct sbf_item items[SBF_SPILL_PIECE];
    for (uint32_t first = 0; first < old.spill.capacity; first += SBF_SPILL_PIECE) {
        size_t count = sbf_spill_collect(&old, first, items);
        for (size_t i = 0; i < count; i++) {
            __builtin_prefetch(sbf_heads_at(part, items[i].home + 1));
            __builtin_prefetch(sbf_heads_at(part, items[i].home + 2));
            __builtin_prefetch(sbf_tails_at(part, items[i].home + 1));
            __builtin_prefetch(sbf_tails_at(part, items[i].home + 2));
        }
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
    void *block = part->heads, *fresh = NULL;
    size_t spill_size = sbf_spill_size(part);
    int status = spill_size ? sbf_allocate(allocator, spill_size, true, &fresh, error) : 0;
    if (!status)
        status = sbf_enlarge(allocator, &block, sbf_block_size(old), sbf_block_size(wider), error);
    if (status) {
        sbf_release(allocator, fresh, spill_size);
        return status;
    }
    sbf_part_lay_out(part, wider, block);
    move_buckets(part, old);
    store_spill_again(part, fresh, allocator);
    return 0;
}

/* What a doubling does besides the kernel's dealing: the strays, and the new parts' accounts. */
#include "table/rebuild.h"

#include <math.h>

void sbf_set_aside(struct sbf_doubling *doubling, struct sbf_item item)
{
    struct sbf_buffer *strays = &doubling->strays;
    if (!doubling->status)
        doubling->status =
            sbf_buffer_reserve(strays, doubling->allocator, sizeof item, doubling->error);
    if (doubling->status)
        return;
    memcpy(strays->bytes + strays->size, &item, sizeof item);
    strays->size += sizeof item;
}

/* `home` counts through both halves. */
static struct sbf_part *part_of(struct sbf_doubling *doubling, uint32_t home)
{
    return &doubling->halves[home >> doubling->halves[0].geometry.home_bits];
}

/* An entry gives up its first bit to say which of two homes is its own. One that has no bit left
 * goes to both. */
static void store_stray(struct sbf_doubling *doubling, struct sbf_item item)
{
    uint64_t code = item.code << 1;
    uint32_t is_spent = !(code << 1),
             first = 2 * item.home + (is_spent ? 0 : (uint32_t)(code >> 63));
    for (uint32_t home = first; !doubling->status && home <= first + is_spent; home++) {
        struct sbf_part *part = part_of(doubling, home);
        item.code = is_spent ? sbf_code_of((uint64_t)home << 63, 0) : code;
        item.home = home & part->home_mask;
        doubling->copies[part - doubling->halves] += home > first ? item.count : 0;
        doubling->status = sbf_home_store(part, &item, doubling->allocator, doubling->error);
    }
}

/* Each half counts the adds that its entries stand for, less the copies among them of entries that
 * have no bit left. The copies that earlier doublings made cannot be told from keys, so they are
 * taken to be divided between the halves as this doubling's copies are. */
static void divide_keys(struct sbf_doubling *doubling)
{
    struct sbf_part *halves = doubling->halves;
    int64_t adds[2] = {halves[0].entries, halves[1].entries};
    for (size_t half = 0; half < 2; half++)
        for (uint32_t i = 0; halves[half].is_removable && i < halves[half].spill.capacity; i++) {
            uint32_t count = sbf_spill_read(&halves[half], i).count;
            adds[half] += count - (count > 0);
        }
    double copies = (double)(doubling->copies[0] + doubling->copies[1]);
    double in_second = copies > 0 ? (double)doubling->copies[1] / copies : 0.5;
    halves[1].keys =
        adds[1] - llround((double)(adds[0] + adds[1] - doubling->old->keys) * in_second);
    halves[0].keys = doubling->old->keys - halves[1].keys;
}

/* Short entries may make one half cover far more than the other. That half then takes as much of
 * the other's allowance as leaves it 7/8 of what the whole had left. Otherwise allowances stay as
 * they are, so that parts go on choosing slots of one width. */
static void divide_rate(struct sbf_part halves[2])
{
    double mean = (sbf_part_covered(&halves[0]) + sbf_part_covered(&halves[1])) / 2;
    double excess = (sbf_part_measure(&halves[0], 0) - sbf_part_measure(&halves[1], 0)) / 2;
    sbf_part_set_covered(&halves[0], mean + excess);
    sbf_part_set_covered(&halves[1], mean - excess);
    double first = sbf_part_left(&halves[0]), second = sbf_part_left(&halves[1]);
    double lent = fmax((first + second) * 7 / 16 - fmin(first, second), 0);
    halves[first > second].allowance += lent;
    halves[first <= second].allowance -= lent;
}

int sbf_part_double(struct sbf_doubling *doubling, sbf_deal_fn *deal)
{
    enum {
        AHEAD = 8
    };
    const struct sbf_part *old = doubling->old;
    deal(doubling);
    struct sbf_item items[SBF_SPILL_PIECE];
    for (uint32_t first = 0; first < old->spill.capacity; first += SBF_SPILL_PIECE)
        for (size_t i = 0, count = sbf_spill_collect(old, first, items); i < count; i++)
            sbf_set_aside(doubling, items[i]);

    /* The account of what is covered goes over as a whole, so each stray is taken out of it here,
     * and is counted again as it is stored. */
    const struct sbf_item *strays = (const void *)doubling->strays.bytes;
    size_t count = doubling->strays.size / sizeof *strays;
    double marks = 0;
    for (size_t i = 0; i < count; i++)
        marks += (double)sbf_mark_of(strays[i].code);
    double covered = sbf_part_covered(old) - sbf_coverage_of(old, marks, (uint32_t)count);
    for (size_t half = 0; half < doubling->count; half++)
        sbf_part_set_covered(&doubling->halves[half], covered);
    for (size_t i = 0; i < count; i++) {
        uint32_t later = 2 * strays[sbf_at_most(i + AHEAD, count - 1)].home;
        sbf_prefetch_home(part_of(doubling, later), later & doubling->halves[0].home_mask);
        store_stray(doubling, strays[i]);
    }
    sbf_buffer_release(&doubling->strays, doubling->allocator);
    doubling->halves[0].keys = old->keys;
    if (doubling->count > 1) {
        divide_keys(doubling);
        divide_rate(doubling->halves);
    }
    return doubling->status;
}

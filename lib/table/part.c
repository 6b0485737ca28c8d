#include "table/part.h"

#include "table/home.h"

#include <math.h>

void sbf_part_follow(struct sbf_part *part, const struct sbf_clock *clock)
{
    if (part->swept_at == SBF_NO_TICK || (clock->tick == SBF_NO_TICK && part->tick != SBF_NO_TICK))
        part->swept_at = clock->tick;
    part->tick = clock->tick;
    if (!part->geometry.age_bits)
        return;
    /* Only a file that lies has a part that was swept after its time. */
    int newest = sbf_age_of_now(part, clock);
    part->newest_age = (uint8_t)(newest < SBF_TICKS_A_WINDOW ? SBF_TICKS_A_WINDOW : newest);
    part->oldest_age = (uint8_t)(part->newest_age - clock->live_ticks);
}

void sbf_part_lay_out(struct sbf_part *part, struct sbf_geometry geometry, unsigned char *block)
{
    part->geometry = geometry;
    part->home_mask = sbf_homes(geometry) - 1;
    part->home_shift = (uint8_t)(64 - sbf_level(geometry));
    part->head_stride = (uint8_t)sbf_head_stride(geometry);
    part->tail_stride = (uint8_t)sbf_tail_stride(geometry);
    part->tail_bits = (uint8_t)sbf_tail_bits(geometry);
    part->tail_padding = (uint8_t)(part->tail_stride * 8 - geometry.slots * part->tail_bits);
    part->tail_mask = (UINT64_C(1) << part->tail_bits) - 1;
    part->limit = sbf_entry_limit(geometry);
    part->heads = block;
    part->tails = sbf_heads_at(part, sbf_homes(geometry) + 1) + SBF_PART_PADDING;
}

int sbf_part_start(struct sbf_part *part, const struct sbf_part *like, struct sbf_geometry geometry,
                   uint64_t start, const scalebloom_allocator *allocator, scalebloom_error *error)
{
    *part = (struct sbf_part){
        .newest_age = like->newest_age,
        .oldest_age = like->oldest_age,
        .start = start,
        .allowance = like->allowance,
        .hash_bits = like->hash_bits,
        .swept_at = like->swept_at,
        .tick = like->tick,
        .is_removable = like->is_removable,
    };
    void *block = NULL;
    int status = sbf_allocate(allocator, sbf_block_size(geometry), true, &block, error);
    if (!status)
        sbf_part_lay_out(part, geometry, block);
    return status;
}

void sbf_part_release(struct sbf_part *part, const scalebloom_allocator *allocator)
{
    if (part->heads && !part->is_borrowed)
        sbf_release(allocator, part->heads, sbf_block_size(part->geometry));
    sbf_spill_release(part, allocator);
}

size_t sbf_part_bytes(const struct sbf_part *part)
{
    return (part->is_borrowed ? 0 : sbf_block_size(part->geometry)) +
           (part->spill.is_borrowed ? 0 : sbf_spill_size(part));
}

double sbf_coverage_of(const struct sbf_part *part, double marks, uint32_t entries)
{
    /* Each entry adds to that through the hash's own width. */
    return marks * sbf_mark_share(part) +
           entries * sbf_share_of((uint32_t)part->hash_bits - part->geometry.depth);
}

static double full_coverage(const struct sbf_part *part)
{
    return sbf_coverage_of(part, (double)sbf_full_code(part, 0), 1);
}

double sbf_part_covered(const struct sbf_part *part)
{
    return part->entries * full_coverage(part) + part->surplus;
}

void sbf_part_set_covered(struct sbf_part *part, double covered)
{
    part->surplus = covered - part->entries * full_coverage(part);
}

/* Over a fixed number of heads, so that compilers make it a few vector instructions. The last
 * piece reaches into the zeros that follow. */
static double marks_of_heads(const struct sbf_part *part)
{
    uint64_t marks = 0;
    const unsigned char *end = sbf_heads_at(part, sbf_homes(part->geometry) + 1);
    for (const unsigned char *heads = part->heads; heads < end; heads += SBF_PART_PADDING) {
        uint32_t piece = 0;
        for (uint32_t i = 0; i < SBF_PART_PADDING / sizeof(uint16_t); i++)
            piece += (uint16_t)(sbf_read_head(heads, i) & -sbf_read_head(heads, i));
        marks += piece;
    }
    return ldexp((double)marks, 64 - SBF_HEAD_BITS);
}

/* A code with no mark is an empty slot's, and adds nothing. */
double sbf_part_measure(const struct sbf_part *part, uint32_t oldest_age)
{
    double marks = part->tail_bits ? 0 : marks_of_heads(part);
    for (uint32_t bucket = 0; part->tail_bits && bucket <= sbf_homes(part->geometry); bucket++) {
        for (uint32_t slot = 0; slot < part->geometry.slots; slot++) {
            struct sbf_item item = sbf_read_slot(part, bucket, slot);
            uint64_t mark = item.age >= oldest_age ? sbf_mark_of(item.code) : 0;
            marks += (double)(int64_t)(mark & INT64_MAX);
        }
    }
    for (uint32_t i = 0; i < part->spill.capacity; i++) {
        struct sbf_item item = sbf_spill_read(part, i);
        if (item.count && item.age >= oldest_age)
            marks += (double)sbf_mark_of(item.code);
    }
    return sbf_coverage_of(part, marks, oldest_age ? sbf_part_live_entries(part) : part->entries);
}

double sbf_part_spent(const struct sbf_part *part)
{
    double spent = sbf_part_covered(part);
    for (uint32_t i = 0; part->is_removable && i < part->spill.capacity; i++) {
        struct sbf_item cell = sbf_spill_read(part, i);
        if (cell.count > 1)
            spent += sbf_coverage_of(part, (double)sbf_mark_of(cell.code), 1) *
                     sbf_cell_slots_to_come(part, cell);
    }
    return spent;
}

uint32_t sbf_part_live_entries(const struct sbf_part *part)
{
    uint32_t expired = 0;
    for (uint32_t age = 0; age < part->oldest_age && age < SBF_AGES; age++)
        expired += part->by_age[age];
    return part->entries - expired;
}

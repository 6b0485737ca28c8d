#include "table/part.h"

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
    /* A mark in the code's second bit stands for a whole home. */
    part->mark_share = 0x1p-62 / sbf_homes(geometry);
    part->heads = block;
    part->tails = sbf_heads_at(part, sbf_homes(geometry) + 1) + SBF_PART_PADDING;
}

double sbf_coverage_of(const struct sbf_part *part, double marks, uint32_t entries)
{
    return marks * part->mark_share + entries * part->collision_rate;
}

double sbf_coverage(const struct sbf_part *part, uint64_t code)
{
    return sbf_coverage_of(part, (double)sbf_mark_of(code), 1);
}

static double full_coverage(const struct sbf_part *part)
{
    return sbf_coverage(part, sbf_full_code(part, 0));
}

double sbf_part_covered(const struct sbf_part *part)
{
    return part->entries * full_coverage(part) + part->surplus;
}

void sbf_part_set_covered(struct sbf_part *part, double covered)
{
    part->surplus = covered - part->entries * full_coverage(part);
}

uint32_t sbf_part_live_entries(const struct sbf_part *part)
{
    uint32_t expired = 0;
    for (uint32_t age = 0; age < part->oldest_age && age < SBF_AGES; age++)
        expired += part->by_age[age];
    return part->entries - expired;
}

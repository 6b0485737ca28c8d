#include "table/resize.h"

#include "entries/stream.h"
#include "table/kernel/kernel.h"
#include "table/transfer.h"

static struct sbf_demand demand_of(const struct sbf_table *table, const struct sbf_part *part)
{
    struct sbf_demand demand = sbf_demand_of(&table->handle.settings, &table->handle.hash,
                                             part->allowance, sbf_part_left(part));
    /* Releases 1.1 and 1.2 held nothing back for the copies in cells, so their files can show
     * nothing left. Their slots were made wide enough to leave more than this. */
    if (part->is_removable && demand.left <= 0)
        demand.left = sbf_most_spent(part->geometry, &demand);
    demand.entries = part->entries;
    demand.longest = sbf_full_length(part->geometry);
    return demand;
}

/* Gives the next geometry, and the most memory that the part will take in it. */
static int plan_step(const struct sbf_table *table, const struct sbf_part *part,
                     struct sbf_geometry *next, uint64_t *bytes, scalebloom_error *error)
{
    *next = part->geometry;
    int status = sbf_plan_growth(next, demand_of(table, part), error);
    bool widens = next->slots > part->geometry.slots, splits = next->depth > part->geometry.depth;
    if (status)
        return status;
    /* A step empties an ordinary spill, but the cells that count repeats stay, and a doubling
     * spills many of their copies too. */
    size_t spill = sbf_spill_size_with(part, 0);
    if (part->is_removable && spill > sbf_spill_size_at_most(part->geometry))
        spill *= widens ? 2 : 4;
    else if (!widens)
        spill = sbf_spill_size_at_most(*next);
    *bytes = sbf_block_size(*next) + spill;
    if (!splits)
        return 0;
    uint32_t depth = sbf_directory_of(table)->depth;
    *bytes +=
        *bytes + sbf_listing_bytes() +
        (next->depth > depth ? sbf_directories_bytes(next->depth) - sbf_directories_bytes(depth)
                             : 0);
    return sbf_table_check_depth(next->depth, table->part_count + 1, error);
}

int sbf_check_step(const struct sbf_table *table, const struct sbf_part *part,
                   scalebloom_error *error)
{
    struct sbf_geometry next;
    uint64_t bytes = 0;
    int status = plan_step(table, part, &next, &bytes, error);
    return status ? status : sbf_table_check_room(table, part, bytes, error);
}

static int double_part(struct sbf_table *table, struct sbf_part *part, struct sbf_geometry next,
                       scalebloom_error *error)
{
    struct sbf_doubling doubling = {.old = part,
                                    .count = next.depth > part->geometry.depth ? 2 : 1,
                                    .allocator = sbf_allocator_of(table),
                                    .error = error};
    int status = 0;
    for (size_t half = 0; !status && half < doubling.count; half++)
        status = sbf_part_start(&doubling.halves[half], part, next,
                                half ? sbf_part_end(&doubling.halves[0]) : part->start,
                                doubling.allocator, error);
    if (!status)
        status = sbf_part_double(&doubling, sbf_kernel_of(table)->deal);
    return sbf_table_replace(table, part, doubling.halves, doubling.count, status, error);
}

static int grow(struct sbf_table *table, struct sbf_part *part, scalebloom_error *error)
{
    struct sbf_geometry next;
    uint64_t bytes = 0;
    int status = plan_step(table, part, &next, &bytes, error);
    if (!status)
        status = sbf_table_charge(table, part, bytes, error);
    if (status)
        return status;
    return next.slots > part->geometry.slots
               ? sbf_part_widen(part, next.slots, sbf_kernel_of(table)->spread,
                                sbf_allocator_of(table), error)
               : double_part(table, part, next, error);
}

/* The old part has been swept, so its ages stay as they are. */
static int transfer(struct sbf_part *to, const struct sbf_part *from,
                    const scalebloom_allocator *allocator)
{
    const struct sbf_clock clock = {.tick = from->tick, .live_ticks = SBF_TICKS_A_WINDOW};
    uint32_t bits =
        (uint32_t)sbf_at_most(sbf_slice_depth(from->entries, 1), to->geometry.home_bits);
    uint32_t depth = from->geometry.depth + bits;
    struct sbf_buffer list = {0};
    int status = 0;
    for (uint64_t slice = 0; !status && slice < UINT64_C(1) << bits; slice++, list.size = 0) {
        struct sbf_range range = {from->start | sbf_range_start(slice, depth), depth};
        status = sbf_part_read(from, range, &clock, &list, allocator, NULL);
        if (!status)
            status =
                sbf_part_store(to, sbf_entries_in(&list), sbf_entries_size(&list), allocator, NULL);
    }
    sbf_buffer_release(&list, allocator);
    return status;
}

void sbf_shrink(struct sbf_table *table, struct sbf_part *part)
{
    const scalebloom_allocator *allocator = sbf_allocator_of(table);
    if (part->geometry.age_bits) {
        sbf_part_sweep(part, allocator);
        sbf_table_recharge(table, part);
    }
    struct sbf_demand demand = demand_of(table, part);
    struct sbf_geometry geometry = part->geometry;
    int status =
        sbf_plan_part(&geometry, (uint64_t)part->entries + part->entries / 4, &demand, NULL);
    if (status || sbf_block_size(geometry) >= sbf_block_size(part->geometry))
        return;

    struct sbf_part smaller;
    status = sbf_part_start(&smaller, part, geometry, part->start, allocator, NULL);
    if (!status)
        status = transfer(&smaller, part, allocator);
    /* In a file of 1.1 or 1.2 only the sum of the parts' accounts is right, so this one keeps its
     * error. */
    if (part->geometry.depth)
        smaller.surplus += sbf_part_covered(part) - sbf_part_measure(part, 0);
    smaller.keys = part->keys;
    if (sbf_table_replace(table, part, &smaller, 1, status, NULL))
        table->handle.improvised = true;
}

/* In a steady stream at least 70% of a part's limit is live. */
bool sbf_part_has_faded(const struct sbf_part *part)
{
    uint32_t live = sbf_part_live_entries(part);
    return live < part->entries && live < part->limit / 5 * 3;
}

/* A full part is swept, not grown, if at least one entry in this many has expired. At 9, a steady
 * stream is swept every other tick. A doubling would overshoot that size, so there it is 10. */
static uint32_t sweep_one_in(const struct sbf_part *part)
{
    return part->geometry.slots == SBF_MAX_SLOTS ? 10 : 9;
}

int sbf_make_room(struct sbf_table *table, struct sbf_part *part, scalebloom_error *error)
{
    uint32_t expired = part->entries - sbf_part_live_entries(part);
    bool sweeps =
        part->newest_age >= SBF_AGES || (expired && expired >= part->limit / sweep_one_in(part));
    int status = sweeps ? 0 : grow(table, part, error);
    if (status && expired)
        table->handle.improvised = true;
    if (sweeps && sbf_part_has_faded(part))
        sbf_shrink(table, part);
    else if (sweeps || (status && expired))
        sbf_part_sweep(part, sbf_allocator_of(table));
    sbf_table_recharge(table, part);
    return expired ? 0 : status;
}

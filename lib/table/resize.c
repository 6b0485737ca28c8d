#include "table/resize.h"

#include "table/entry.h"
#include "table/rebuild.h"

/* A full part is swept, not grown, if at least one entry in this many has expired. At 9, a steady
 * stream is swept every other tick. A doubling would overshoot that size, so there it is 10. */
static uint32_t sweep_one_in(const struct sbf_part *part)
{
    return part->geometry.slots == SBF_MAX_SLOTS ? 10 : 9;
}

static struct sbf_demand demand_of(const struct sbf_table *table, const struct sbf_part *part,
                                   uint32_t entries)
{
    struct sbf_demand demand =
        sbf_demand_of(&table->handle.settings, &table->handle.hash, part->allowance,
                      part->allowance - sbf_part_covered(part));
    demand.entries = entries;
    demand.longest = sbf_full_length(part->geometry);
    return demand;
}

static size_t bytes_of(const struct sbf_part *part)
{
    return part ? sbf_part_bytes(part->geometry) + sbf_spill_size(part) : 0;
}

static size_t directory_growth(const struct sbf_table *table, uint32_t depth)
{
    return depth > table->depth ? sbf_directory_bytes(depth) - sbf_directory_bytes(table->depth)
                                : 0;
}

static int plan_step(const struct sbf_table *table, const struct sbf_part *part,
                     struct sbf_geometry *next, scalebloom_error *error)
{
    *next = part->geometry;
    int status = sbf_plan_growth(next, demand_of(table, part, part->entries), error);
    if (status)
        return status;
    if (next->slots > part->geometry.slots)
        return sbf_table_check_room(table, sbf_block_size(part->geometry), sbf_block_size(*next),
                                    error);
    uint64_t part_count = 1, bytes = sbf_part_bytes(*next) + sbf_spill_size_at_most(*next);
    SBF_EACH_PART (other, table)
        part_count++;
    bytes <<= next->depth - part->geometry.depth;
    status = sbf_table_check_depth(next->depth, part_count, error);
    return status ? status
                  : sbf_table_check_room(table, bytes_of(part),
                                         bytes + directory_growth(table, next->depth), error);
}

int sbf_check_step(const struct sbf_table *table, const struct sbf_part *part,
                   scalebloom_error *error)
{
    struct sbf_geometry next;
    return plan_step(table, part, &next, error);
}

/* Puts the one or two new parts in the old one's place if `status` is 0, and frees them otherwise.
 */
static int replace(struct sbf_table *table, struct sbf_part *old, struct sbf_part *const parts[2],
                   int status, scalebloom_error *error)
{
    if (!status)
        status = sbf_table_check_room(table, bytes_of(old),
                                      bytes_of(parts[0]) + bytes_of(parts[1]) +
                                          directory_growth(table, parts[0]->geometry.depth),
                                      error);
    if (!status)
        status = sbf_table_deepen(table, parts[0]->geometry.depth, error);
    for (size_t i = 0; i < 2 && parts[i]; i++) {
        if (status)
            sbf_part_free(table, parts[i]);
        else
            sbf_table_enter(table, parts[i]);
    }
    if (!status)
        sbf_part_free(table, old);
    return status;
}

static int grow(struct sbf_table *table, struct sbf_part *part, scalebloom_error *error)
{
    struct sbf_geometry next;
    int status = plan_step(table, part, &next, error);
    if (status)
        return status;
    if (next.slots > part->geometry.slots)
        return sbf_part_widen(part, next.slots, sbf_allocator_of(table), error);
    struct sbf_part *halves[2] = {NULL, NULL};
    status = sbf_part_new(&halves[0], table, next, part->start, NULL, error);
    if (!status && next.depth > part->geometry.depth)
        status = sbf_part_new(&halves[1], table, next, sbf_part_end(halves[0]), NULL, error);
    if (!status)
        status = sbf_part_double(halves, part, table, error);
    return replace(table, part, halves, status, error);
}

struct move {
    struct sbf_part *to;
    const scalebloom_allocator *allocator;
    double covered; /* by the entries as they were */
};

static int move_entry(void *context, const struct sbf_entry *entry)
{
    struct move *move = context;
    move->covered += sbf_entry_coverage(entry, move->to->geometry.depth) + move->to->collision_rate;
    return sbf_entry_store(entry, move->to, move->allocator, NULL);
}

void sbf_shrink(struct sbf_table *table, struct sbf_part *part)
{
    if (part->geometry.age_bits)
        sbf_part_sweep(part, table);
    struct sbf_demand demand = demand_of(table, part, part->entries);
    struct sbf_geometry smaller = part->geometry;
    struct move move = {.allocator = sbf_allocator_of(table)};
    int status =
        sbf_plan_part(&smaller, (uint64_t)part->entries + part->entries / 4, &demand, NULL);
    if (status || sbf_block_size(smaller) >= sbf_block_size(part->geometry))
        return;
    status = sbf_part_new(&move.to, table, smaller, part->start, NULL, NULL);
    if (!status)
        status = sbf_part_visit(part, &table->clock, move_entry, &move);
    if (!status) {
        move.to->keys = part->keys;
        move.to->allowance = demand.left + move.covered;
    }
    table->handle.outruns_journal |=
        replace(table, part, (struct sbf_part *[]){move.to, NULL}, status, NULL) != 0;
}

/* In a steady stream at least 70% of a part's limit is live. */
static bool has_mostly_expired(const struct sbf_part *part)
{
    uint32_t live = sbf_part_live_entries(part);
    return live < part->entries && live < part->limit / 5 * 3;
}

bool sbf_tidy(struct sbf_table *table)
{
    SBF_EACH_PART (part, table) {
        if (has_mostly_expired(part)) {
            sbf_shrink(table, part);
            return true;
        }
    }
    return false;
}

void sbf_catch_up(struct sbf_table *table, struct sbf_part *part)
{
    if (has_mostly_expired(part))
        sbf_shrink(table, part);
    else
        sbf_part_sweep(part, table);
}

int sbf_make_room(struct sbf_table *table, struct sbf_part *part, scalebloom_error *error)
{
    uint32_t expired = part->entries - sbf_part_live_entries(part);
    if (expired && expired >= part->limit / sweep_one_in(part)) {
        sbf_catch_up(table, part);
        return 0;
    }
    int status = grow(table, part, error);
    if (!status || !expired)
        return status;
    sbf_part_sweep(part, table);
    table->handle.outruns_journal = true;
    return 0;
}

#include "table/table.h"

#include "base/error.h"
#include "table/calls.h"
#include "table/spill.h"

#include <math.h>

/* Parts fill evenly, so their depths differ by one or two. This bounds the directory that a file or
 * a stream of chosen keys can ask for. */
enum {
    MAX_PLACES_A_PART = 64
};

void sbf_table_start(struct sbf_table *table, struct sbf_clock clock)
{
    table->clock = clock;
    sbf_table_choose_calls(table);
}

size_t sbf_directory_bytes(uint32_t depth)
{
    return (size_t)sbf_round_up((uint64_t)sizeof(struct sbf_part *) << depth, SBF_LINE);
}

size_t sbf_part_bytes(struct sbf_geometry geometry)
{
    return (size_t)sbf_round_up(sizeof(struct sbf_part), SBF_LINE) + sbf_block_size(geometry);
}

/* The next part in a directory that may have empty places, from `*place` on. */
static struct sbf_part *next_part(const struct sbf_table *table, size_t *place)
{
    bool at_end = !table->directory || *place >> table->depth;
    struct sbf_part *part = at_end ? NULL : table->directory[*place];
    if (part)
        *place += (size_t)1 << (table->depth - part->geometry.depth);
    return part;
}

uint64_t sbf_table_bytes(const struct sbf_table *table)
{
    uint64_t bytes = sbf_filter_handle_bytes(sbf_scheme_table.kind, &table->handle.hash) +
                     (table->directory ? sbf_directory_bytes(table->depth) : 0);
    size_t place = 0;
    for (const struct sbf_part *part; (part = next_part(table, &place));)
        bytes += table->handle.borrowed ? sbf_round_up(sizeof *part, SBF_LINE)
                                        : sbf_part_bytes(part->geometry) + sbf_spill_size(part);
    return bytes;
}

int sbf_table_check_room(const struct sbf_table *table, uint64_t less, uint64_t more,
                         scalebloom_error *error)
{
    const struct sbf_handle_options *options = &table->handle.options;
    return options->max_bytes
               ? sbf_options_check_bytes(options, sbf_table_bytes(table) - less + more, error)
               : 0;
}

int sbf_table_check_depth(uint32_t depth, uint64_t part_count, scalebloom_error *error)
{
    if (UINT64_C(1) << depth <= part_count * MAX_PLACES_A_PART)
        return 0;
    return SBF_FAIL(error, SCALEBLOOM_ELIMIT,
                    "the keys crowd one range of digests past the limit; use another seed");
}

static void release_block(const struct sbf_table *table, unsigned char *block,
                          struct sbf_geometry geometry)
{
    if (!table->handle.borrowed)
        sbf_release(sbf_allocator_of(table), block, sbf_block_size(geometry));
}

int sbf_part_new(struct sbf_part **out, const struct sbf_table *table, struct sbf_geometry geometry,
                 uint64_t start, unsigned char *block, scalebloom_error *error)
{
    const scalebloom_allocator *allocator = sbf_allocator_of(table);
    void *buckets = block, *memory = NULL;
    int status =
        block ? 0 : sbf_allocate(allocator, sbf_block_size(geometry), true, &buckets, error);
    if (!status)
        status = sbf_allocate(allocator, sizeof **out, true, &memory, error);
    struct sbf_part *part = *out = memory;
    if (status) {
        release_block(table, buckets, geometry);
        return status;
    }
    sbf_part_lay_out(part, geometry, buckets);
    part->start = start;
    part->collision_rate = ldexp(sbf_hash_floor(&table->handle.hash, 1), geometry.depth);
    part->swept_at = table->clock.tick;
    part->is_removable = sbf_is_removable(table);
    sbf_part_follow(part, &table->clock);
    return 0;
}

void sbf_part_free(const struct sbf_table *table, struct sbf_part *part)
{
    if (!part)
        return;
    release_block(table, part->heads, part->geometry);
    if (!table->handle.borrowed)
        sbf_spill_release(part, sbf_allocator_of(table));
    sbf_release(sbf_allocator_of(table), part, sizeof *part);
}

int sbf_table_deepen(struct sbf_table *table, uint32_t depth, scalebloom_error *error)
{
    if (table->directory && depth <= table->depth)
        return 0;
    void *block = NULL;
    int status =
        sbf_allocate(sbf_allocator_of(table), sbf_directory_bytes(depth), true, &block, error);
    if (status)
        return status;
    struct sbf_part **directory = block;
    for (size_t place = 0; table->directory && place < (size_t)1 << depth; place++)
        directory[place] = table->directory[place >> (depth - table->depth)];
    sbf_release(sbf_allocator_of(table), table->directory, sbf_directory_bytes(table->depth));
    table->directory = directory;
    table->depth = depth;
    return 0;
}

void sbf_table_enter(struct sbf_table *table, struct sbf_part *part)
{
    size_t first = (size_t)(part->start >> 1 >> (63 - table->depth));
    for (size_t i = 0; i < (size_t)1 << (table->depth - part->geometry.depth); i++)
        table->directory[first + i] = part;
}

int sbf_table_fill(struct sbf_table *table, struct sbf_geometry geometry, double allowance,
                   scalebloom_error *error)
{
    uint64_t bytes = (uint64_t)sbf_part_bytes(geometry) << geometry.depth;
    int status = sbf_table_check_room(table, 0, bytes + sbf_directory_bytes(geometry.depth), error);
    if (!status)
        status = sbf_table_deepen(table, geometry.depth, error);
    for (uint64_t i = 0; !status && i < UINT64_C(1) << geometry.depth; i++) {
        struct sbf_part *part = NULL;
        status = sbf_part_new(&part, table, geometry, i << 1 << (63 - geometry.depth), NULL, error);
        if (!status) {
            part->allowance = allowance;
            sbf_table_enter(table, part);
        }
    }
    return status;
}

static int duplicate(const struct sbf_table *table, const unsigned char *bytes, size_t size,
                     unsigned char **out, scalebloom_error *error)
{
    void *block = NULL;
    int status = size ? sbf_allocate(sbf_allocator_of(table), size, false, &block, error) : 0;
    *out = block ? memcpy(block, bytes, size) : NULL;
    return status;
}

static int copy_part(struct sbf_table *table, const struct sbf_part *model, scalebloom_error *error)
{
    unsigned char *block = NULL;
    struct sbf_part *part = NULL;
    int status = duplicate(table, model->heads, sbf_block_size(model->geometry), &block, error);
    if (!status)
        status = sbf_part_new(&part, table, model->geometry, model->start, block, error);
    if (status)
        return status;
    *part = *model;
    sbf_part_lay_out(part, model->geometry, block);
    sbf_table_enter(table, part);
    status =
        duplicate(table, model->spill.records, sbf_spill_size(model), &part->spill.records, error);
    /* A view that was not verified has not counted them. */
    if (!status)
        sbf_spill_recount(part);
    return status;
}

int sbf_table_copy(scalebloom *filter, const scalebloom *from, scalebloom_error *error)
{
    struct sbf_table *table = sbf_table_of(filter);
    const struct sbf_table *model = sbf_table_of(from);
    sbf_table_start(table, model->clock);
    uint64_t bytes = sbf_directory_bytes(model->depth);
    SBF_EACH_PART (part, model)
        bytes += sbf_part_bytes(part->geometry) + sbf_spill_size(part);
    int status = sbf_table_check_room(table, 0, bytes, error);
    if (!status)
        status = sbf_table_deepen(table, model->depth, error);
    SBF_EACH_PART (part, model)
        if (!status)
            status = copy_part(table, part, error);
    return status;
}

void sbf_table_release(scalebloom *filter)
{
    struct sbf_table *table = sbf_table_of(filter);
    size_t place = 0;
    for (struct sbf_part *part; (part = next_part(table, &place));)
        sbf_part_free(table, part);
    sbf_release(sbf_allocator_of(table), table->directory, sbf_directory_bytes(table->depth));
}

void sbf_table_take(struct sbf_table *table, scalebloom *other)
{
    struct sbf_table *from = sbf_table_of(other);
    sbf_table_release(&table->handle);
    table->handle.settings = other->settings;
    table->directory = from->directory;
    table->depth = from->depth;
    table->clock = from->clock;
    table->tidy = false;
    from->directory = NULL;
    sbf_filter_free(other);
}

double sbf_table_covered(const struct sbf_table *table)
{
    double covered = 0;
    SBF_EACH_PART (part, table)
        covered += ldexp(sbf_part_covered(part), -part->geometry.depth);
    return fmax(covered, 0);
}

double sbf_table_allowance(const struct sbf_table *table)
{
    double allowance = 0;
    SBF_EACH_PART (part, table)
        allowance += ldexp(part->allowance, -part->geometry.depth);
    return allowance;
}

struct sbf_demand sbf_demand_of(const struct sbf_settings *settings, const struct sbf_hash *hash,
                                double allowance, double left)
{
    return (struct sbf_demand){.allowance = allowance,
                               .left = left,
                               .hash_bits = hash->bits,
                               .sharded = settings->shards > 1};
}

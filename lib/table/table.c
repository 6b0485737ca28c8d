#include "table/table.h"

#include "base/error.h"
#include "table/sharing.h"

enum {
    /* Parts fill evenly, so their depths differ by one or two. This bounds the directory that a
     * file or a stream of chosen keys can ask for. */
    MAX_LISTINGS_A_PART = 64
};

static size_t directory_size(uint32_t depth)
{
    return sizeof(struct sbf_directory) + (sizeof(void *) << depth);
}

static size_t directory_bytes(uint32_t depth)
{
    return (size_t)sbf_round_up(directory_size(depth), SBF_LINE);
}

uint64_t sbf_directories_bytes(uint32_t depth)
{
    uint64_t bytes = 0;
    for (uint32_t each = 0; each <= depth; each++)
        bytes += directory_bytes(each);
    return bytes;
}

size_t sbf_listing_bytes(void)
{
    return (size_t)sbf_round_up(sizeof(struct sbf_listed_part), SBF_LINE);
}

static int charge(struct sbf_table *table, size_t less, uint64_t more, scalebloom_error *error)
{
    size_t bytes = table->bytes;
    do {
        int status = more > less ? sbf_options_check_bytes(&table->handle.options,
                                                           bytes - less + more, error)
                                 : 0;
        if (status)
            return status;
    } while (!atomic_compare_exchange_weak(&table->bytes, &bytes, bytes - less + (size_t)more));
    return 0;
}

int sbf_table_charge(struct sbf_table *table, struct sbf_part *part, uint64_t bytes,
                     scalebloom_error *error)
{
    int status = charge(table, sbf_listed(part)->charged, bytes, error);
    if (!status)
        sbf_listed(part)->charged = (size_t)bytes;
    return status;
}

void sbf_table_recharge(struct sbf_table *table, struct sbf_part *part)
{
    size_t bytes = sbf_part_bytes(part);
    table->bytes += bytes - sbf_listed(part)->charged;
    sbf_listed(part)->charged = bytes;
}

int sbf_table_check_room(const struct sbf_table *table, const struct sbf_part *part, uint64_t bytes,
                         scalebloom_error *error)
{
    size_t less = part ? sbf_listed(part)->charged : 0;
    return sbf_options_check_bytes(&table->handle.options, table->bytes - less + bytes, error);
}

int sbf_table_check_depth(uint32_t depth, uint64_t part_count, scalebloom_error *error)
{
    if (UINT64_C(1) << depth <= part_count * MAX_LISTINGS_A_PART)
        return 0;
    return SBF_FAIL(error, SCALEBLOOM_ELIMIT,
                    "the keys crowd one range of digests past the limit; use another seed");
}

static int allocate_charged(struct sbf_table *table, size_t size, void **block,
                            scalebloom_error *error)
{
    size_t lines = (size_t)sbf_round_up(size, SBF_LINE);
    int status = charge(table, 0, lines, error);
    if (!status && (status = sbf_allocate(sbf_allocator_of(table), size, true, block, error)))
        table->bytes -= lines;
    return status;
}

/* Makes the directory tell ranges of this depth apart. */
static int deepen(struct sbf_table *table, uint32_t depth, scalebloom_error *error)
{
    struct sbf_directory *old = table->directory;
    if (old && depth <= old->depth)
        return 0;
    void *block = NULL;
    int status = allocate_charged(table, directory_size(depth), &block, error);
    if (status)
        return status;
    struct sbf_directory *directory = block;
    directory->outgrown = old;
    directory->depth = depth;
    for (size_t i = 0; old && i < (size_t)1 << depth; i++)
        atomic_init(&directory->parts[i], old->parts[i >> (depth - old->depth)]);
    table->directory = directory;
    return 0;
}

/* Lists a copy of the part, over whatever stood for its range. Its bytes have been charged. */
static int list(struct sbf_table *table, const struct sbf_part *part, bool is_held,
                scalebloom_error *error)
{
    void *block = NULL;
    int status = allocate_charged(table, sizeof(struct sbf_listed_part), &block, error);
    if (status)
        return status;
    struct sbf_listed_part *listed = block;
    listed->part = *part;
    listed->charged = sbf_part_bytes(part);
    listed->lock.holders = is_held ? SBF_LOCK_WRITER : 0;
    listed->closers = is_held;

    struct sbf_lock *lock = table->seats ? &table->seats->directory_lock : NULL;
    sbf_lock(lock);
    status = deepen(table, part->geometry.depth, error);
    struct sbf_directory *directory = table->directory;
    for (size_t i = 0; !status && i < (size_t)1 << (directory->depth - part->geometry.depth); i++)
        directory->parts[sbf_range_index(part->start, directory->depth) + i] = listed;
    table->part_count += !status;
    sbf_unlock(lock);
    if (status) {
        sbf_release(sbf_allocator_of(table), listed, sbf_listing_bytes());
        table->bytes -= sbf_listing_bytes();
    }
    return status;
}

struct sbf_part sbf_table_prototype(const struct sbf_table *table, double allowance)
{
    const struct sbf_settings *settings = &table->handle.settings;
    struct sbf_part part = {.geometry.age_bits = settings->window ? SBF_AGE_BITS : 0,
                            .allowance = allowance,
                            .hash_bits = (uint8_t)table->handle.hash.bits,
                            .swept_at = SBF_NO_TICK,
                            .is_removable = settings->flags & SCALEBLOOM_REMOVABLE};
    sbf_part_follow(&part, &table->clock);
    return part;
}

int sbf_table_adopt(struct sbf_table *table, struct sbf_part *part, scalebloom_error *error)
{
    int status = charge(table, 0, sbf_part_bytes(part), error);
    if (!status && (status = list(table, part, false, error)))
        table->bytes -= sbf_part_bytes(part);
    if (status)
        sbf_part_release(part, sbf_allocator_of(table));
    return status;
}

int sbf_table_fill(struct sbf_table *table, struct sbf_geometry geometry, double allowance,
                   scalebloom_error *error)
{
    const struct sbf_part prototype = sbf_table_prototype(table, allowance);
    uint64_t bytes = (uint64_t)(sbf_listing_bytes() + sbf_block_size(geometry)) << geometry.depth;
    int status = sbf_table_check_room(table, NULL, bytes + directory_bytes(geometry.depth), error);
    for (uint64_t i = 0; !status && i < UINT64_C(1) << geometry.depth; i++) {
        struct sbf_part part;
        status = sbf_part_start(&part, &prototype, geometry, sbf_range_start(i, geometry.depth),
                                sbf_allocator_of(table), error);
        if (!status)
            status = sbf_table_adopt(table, &part, error);
    }
    return status;
}

int sbf_table_replace(struct sbf_table *table, struct sbf_part *old, struct sbf_part *parts,
                      size_t count, int status, scalebloom_error *error)
{
    size_t second = count > 1 && !status ? sbf_part_bytes(&parts[1]) : 0;
    if (!status)
        status = sbf_table_charge(table, old, sbf_part_bytes(&parts[0]) + second, error);
    if (!status && count > 1)
        status = list(table, &parts[1], table->seats != NULL, error);
    for (size_t i = 0; status && i < count; i++)
        sbf_part_release(&parts[i], sbf_allocator_of(table));
    if (!status) {
        sbf_listed(old)->charged -= second;
        sbf_part_release(old, sbf_allocator_of(table));
        *old = parts[0];
    }
    sbf_table_recharge(table, old);
    return status;
}

/* A table that could not be made whole has nothing listed after its last part. */
void sbf_table_release_parts(struct sbf_table *table)
{
    const scalebloom_allocator *allocator = sbf_allocator_of(table);
    struct sbf_directory *directory = table->directory;
    for (size_t i = 0; directory && !(i >> directory->depth) && directory->parts[i];) {
        struct sbf_listed_part *listed = directory->parts[i];
        i += (size_t)1 << (directory->depth - listed->part.geometry.depth);
        sbf_part_release(&listed->part, allocator);
        sbf_release(allocator, listed, sbf_listing_bytes());
    }
    while (directory) {
        struct sbf_directory *outgrown = directory->outgrown;
        sbf_release(allocator, directory, directory_bytes(directory->depth));
        directory = outgrown;
    }
    table->directory = NULL;
}

void sbf_table_take(scalebloom *filter, scalebloom *other)
{
    struct sbf_table *table = sbf_table_of(filter), *from = sbf_table_of(other);
    sbf_table_release_parts(table);
    table->handle.settings = other->settings;
    table->directory = atomic_exchange(&from->directory, NULL);
    table->clock = from->clock;
    table->tidy = false;
    table->bytes = atomic_load(&from->bytes);
    table->part_count = atomic_load(&from->part_count);
    table->handle.was_united = other->was_united;
    table->owns_count = from->owns_count;
    table->least_keys = 0;
    sbf_filter_free(other);
}

struct sbf_demand sbf_demand_of(const struct sbf_settings *settings, const struct sbf_hash *hash,
                                double allowance, double left)
{
    return (struct sbf_demand){.allowance = allowance,
                               .left = left,
                               .hash_bits = hash->bits,
                               .sharded = settings->shards > 1};
}

/* The table: a directory of parts, and the memory that they take. sharing.h says how threads get at
 * the parts. A call that fails changes nothing. */
#ifndef SBF_TABLE_TABLE_H
#define SBF_TABLE_TABLE_H

#include "core/kind.h"
#include "table/part.h"

/* A part as the directory has it. It stays where it is for the life of the table, however often the
 * part is rebuilt, so a thread may always take its lock. */
struct sbf_listed_part {
    struct sbf_part part;
    size_t charged; /* its share of the table's bytes */
    struct sbf_lock lock;
    /* The adds that it can surely take, those of them that threads have claimed, and the threads
     * that want it with no claim left. */
    atomic_uint sure, claimed, closers;
    atomic_bool is_nearly_full;
};

/* By a digest's top `depth` bits. A part of a lesser depth is listed several times. Other threads
 * may still be reading a directory that has been outgrown, so it is kept. */
struct sbf_directory {
    struct sbf_directory *outgrown;
    uint32_t depth;
    _Atomic(struct sbf_listed_part *) parts[];
};

struct sbf_table {
    scalebloom handle;
    _Atomic(struct sbf_directory *) directory;
    struct sbf_seats *seats; /* NULL unless it is concurrent */
    atomic_size_t bytes;
    /* The handle's lock guards these two. */
    struct sbf_clock clock;
    bool tidy; /* no part has been found worth shrinking since entries last expired */
    /* Its count follows from its own adds and removes alone, and no file or other filter has had a
     * say in it. It then has at least `least_keys`, and counts them again when those run out. */
    bool owns_count;
    atomic_uint part_count;
    _Atomic int64_t least_keys;
};

extern const struct sbf_scheme sbf_scheme_table;

/* Like strchr, these leave `const` to the caller. */
SBF_INLINE struct sbf_table *sbf_table_of(const scalebloom *filter)
{
    return (struct sbf_table *)filter;
}

SBF_INLINE struct sbf_listed_part *sbf_listed(const struct sbf_part *part)
{
    return (struct sbf_listed_part *)part;
}

SBF_INLINE const scalebloom_allocator *sbf_allocator_of(const struct sbf_table *table)
{
    return &table->handle.options.allocator;
}

SBF_INLINE const struct sbf_directory *sbf_directory_of(const struct sbf_table *table)
{
    return atomic_load_explicit(&table->directory, memory_order_acquire);
}

SBF_INLINE struct sbf_part *sbf_part_in(const struct sbf_directory *directory, uint64_t high)
{
    size_t index = (size_t)sbf_range_index(high, directory->depth);
    return &atomic_load_explicit(&directory->parts[index], memory_order_acquire)->part;
}

SBF_INLINE struct sbf_part *sbf_part_at(const struct sbf_table *table, uint64_t high)
{
    return sbf_part_in(sbf_directory_of(table), high);
}

/* Where the range after a part's starts, which is 0 after the last. */
SBF_INLINE uint64_t sbf_part_end(const struct sbf_part *part)
{
    return sbf_range_last(sbf_part_range(part)) + 1;
}

SBF_INLINE struct sbf_part *sbf_part_after(const struct sbf_table *table,
                                           const struct sbf_part *part)
{
    return sbf_part_end(part) ? sbf_part_at(table, sbf_part_end(part)) : NULL;
}

/* For a caller that has the table to itself. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `part` is a name that it declares */
#define SBF_EACH_PART(part, table) \
    for (struct sbf_part *part = sbf_part_at(table, 0); part; part = sbf_part_after(table, part))
/* NOLINTEND(bugprone-macro-parentheses) */

/* What the first parts of this table inherit, as in sbf_part_start. */
struct sbf_part sbf_table_prototype(const struct sbf_table *table, double allowance);

/* Lists a new part, for a range that has none yet. It is the table's then, or on failure released.
 */
int sbf_table_adopt(struct sbf_table *table, struct sbf_part *part, scalebloom_error *error);

/* Gives a table that has no parts empty ones of one geometry. */
int sbf_table_fill(struct sbf_table *table, struct sbf_geometry geometry, double allowance,
                   scalebloom_error *error);

/* If `status` is 0, puts one new part or two in the place of the old, which the caller holds, and
 * then holds both. Whatever does not end up in the table is released. */
int sbf_table_replace(struct sbf_table *table, struct sbf_part *old, struct sbf_part *parts,
                      size_t count, int status, scalebloom_error *error);

/* Charges the table for a part that is to take this much, or fails with ELIMIT past max_bytes. The
 * second must follow, whatever has come of it, and charges what the part does take. */
int sbf_table_charge(struct sbf_table *table, struct sbf_part *part, uint64_t bytes,
                     scalebloom_error *error);
void sbf_table_recharge(struct sbf_table *table, struct sbf_part *part);

/* Tells whether the first of those would pass, and changes nothing. */
int sbf_table_check_room(const struct sbf_table *table, const struct sbf_part *part, uint64_t bytes,
                         scalebloom_error *error);

/* The memory of the directories up to this depth, and of one part's listing. */
uint64_t sbf_directories_bytes(uint32_t depth);
size_t sbf_listing_bytes(void);

/* Fails with ELIMIT if that many parts may not have so deep a directory. */
int sbf_table_check_depth(uint32_t depth, uint64_t part_count, scalebloom_error *error);

/* A demand with what is the same for any part of this filter. */
struct sbf_demand sbf_demand_of(const struct sbf_settings *settings, const struct sbf_hash *hash,
                                double allowance, double left);

/* As in struct sbf_kind. */
void sbf_table_take(scalebloom *filter, scalebloom *other);

void sbf_table_release_parts(struct sbf_table *table);

#endif

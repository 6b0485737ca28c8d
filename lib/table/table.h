/* The table: a directory of parts, and the memory that they take. The lock is held as a reader to
 * look at any of it, and as the writer to change any. A call that fails changes nothing. */
#ifndef SBF_TABLE_TABLE_H
#define SBF_TABLE_TABLE_H

#include "core/kind.h"
#include "table/clock.h"

struct sbf_table {
    scalebloom handle;
    /* By a digest's top `depth` bits. A part of a lesser depth stands in several places. */
    struct sbf_part **directory;
    uint32_t depth;
    const struct sbf_table_kernel *kernel;
    struct sbf_clock clock;
    bool tidy; /* no part has been found worth shrinking since entries last expired */
};

extern const struct sbf_scheme sbf_scheme_table;

/* Like strchr, it leaves `const` to the caller. */
SBF_INLINE struct sbf_table *sbf_table_of(const scalebloom *filter)
{
    return (struct sbf_table *)filter;
}

SBF_INLINE const scalebloom_allocator *sbf_allocator_of(const struct sbf_table *table)
{
    return &table->handle.options.allocator;
}

SBF_INLINE bool sbf_is_removable(const struct sbf_table *table)
{
    return table->handle.settings.flags & SCALEBLOOM_REMOVABLE;
}

/* In two shifts, since C has none by 64. */
SBF_INLINE struct sbf_part *sbf_part_at(const struct sbf_table *table, uint64_t high)
{
    return table->directory[high >> 1 >> (63 - table->depth)];
}

/* Where the range after a part's starts, which is 0 after the last. */
static inline uint64_t sbf_part_end(const struct sbf_part *part)
{
    return part->start + (UINT64_MAX >> part->geometry.depth) + 1;
}

static inline struct sbf_part *sbf_part_after(const struct sbf_table *table,
                                              const struct sbf_part *part)
{
    return sbf_part_end(part) ? sbf_part_at(table, sbf_part_end(part)) : NULL;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `part` is a name that it declares */
#define SBF_EACH_PART(part, table) \
    for (struct sbf_part *part = sbf_part_at(table, 0); part; part = sbf_part_after(table, part))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Makes a new handle into a table with no directory yet. */
void sbf_table_start(struct sbf_table *table, struct sbf_clock clock);

/* Gives such a table empty parts of one geometry. */
int sbf_table_fill(struct sbf_table *table, struct sbf_geometry geometry, double allowance,
                   scalebloom_error *error);

/* A part that is in no directory yet. With a NULL `block` it gets empty buckets of its own, and
 * otherwise that block, which on failure is freed unless it is borrowed. */
int sbf_part_new(struct sbf_part **out, const struct sbf_table *table, struct sbf_geometry geometry,
                 uint64_t start, unsigned char *block, scalebloom_error *error);
void sbf_part_free(const struct sbf_table *table, struct sbf_part *part);

/* Makes the directory tell ranges of this depth apart. It may have places that are still empty. */
int sbf_table_deepen(struct sbf_table *table, uint32_t depth, scalebloom_error *error);

/* Enters a part in the directory, over whatever stood for its range. */
void sbf_table_enter(struct sbf_table *table, struct sbf_part *part);

/* The memory of a directory, of a part with this geometry but for its spill, and of all the table.
 */
size_t sbf_directory_bytes(uint32_t depth);
size_t sbf_part_bytes(struct sbf_geometry geometry);
uint64_t sbf_table_bytes(const struct sbf_table *table);

/* Fails with ELIMIT if giving up `less` bytes and taking `more` would pass max_bytes. */
int sbf_table_check_room(const struct sbf_table *table, uint64_t less, uint64_t more,
                         scalebloom_error *error);

/* Fails with ELIMIT if that many parts may not have so deep a directory. */
int sbf_table_check_depth(uint32_t depth, uint64_t part_count, scalebloom_error *error);

/* The sums over the parts, as shares of all digests. */
double sbf_table_covered(const struct sbf_table *table);
double sbf_table_allowance(const struct sbf_table *table);

/* A demand with what is the same for any part of this filter. */
struct sbf_demand sbf_demand_of(const struct sbf_settings *settings, const struct sbf_hash *hash,
                                double allowance, double left);

/* Gives the table the contents of one that was made like it, and frees that one. */
void sbf_table_take(struct sbf_table *table, scalebloom *other);

/* As in struct sbf_kind. */
int sbf_table_copy(scalebloom *filter, const scalebloom *from, scalebloom_error *error);
void sbf_table_release(scalebloom *filter);

#endif

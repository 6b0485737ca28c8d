/* A part's spill: a small hash table, by home, of the entries that are not in buckets.
 *
 * An entry lies there only if both of its buckets are full, if its head is 0, or if the buckets
 * already have SBF_REPEATS_IN_SLOTS copies of it. So a lookup seldom has to ask it. */
#ifndef SBF_TABLE_SPILL_H
#define SBF_TABLE_SPILL_H

#include "table/part.h"

enum {
    /* A cell is a word of the head, the home, the tail's low bits and the count, in that order
     * from its lowest bit. A longer tail has the rest in a second word. */
    SBF_CELL_TAIL_SHIFT = SBF_HEAD_BITS + SBF_MAX_HOME_BITS,
    SBF_CELL_TAIL_BITS = 8,
    SBF_CELL_COUNT_SHIFT = SBF_CELL_TAIL_SHIFT + SBF_CELL_TAIL_BITS,
    SBF_MAX_CELL_COUNT = (1 << (64 - SBF_CELL_COUNT_SHIFT)) - 1,
    SBF_MIN_SPILL = 8,
    SBF_MAX_SPILL = 1 << 26,
    SBF_SPILL_PIECE = 128,
    /* The cells that an add may have to step over. Chance never comes near a tenth of this. */
    SBF_MAX_SPILL_SEARCH = 2048
};

SBF_INLINE size_t sbf_cell_size(struct sbf_geometry geometry)
{
    return sbf_tail_bits(geometry) > SBF_CELL_TAIL_BITS ? 2 * sizeof(uint64_t) : sizeof(uint64_t);
}

static inline size_t sbf_spill_size(const struct sbf_part *part)
{
    return part->spill.capacity * sbf_cell_size(part->geometry);
}

/* Where the search for a home's cells starts. Neighbouring homes tend to spill together, so they
 * are scattered. */
SBF_INLINE uint32_t sbf_spill_start(const struct sbf_part *part, uint32_t home)
{
    return (uint32_t)((uint64_t)(uint32_t)(home * UINT32_C(0x9e3779b1)) * part->spill.capacity >>
                      32);
}

SBF_INLINE void sbf_prefetch_spill(const struct sbf_part *part, uint32_t home)
{
    if (part->spill.cells)
        __builtin_prefetch(part->spill.cells +
                           sbf_spill_start(part, home) * sbf_cell_size(part->geometry));
}

/* A search, which starts as all zeros but for the home. */
struct sbf_spill_search {
    uint32_t home, steps, index;
};

/* Finds the home's next cell, whose place is then `search->index`. */
bool sbf_spill_next(const struct sbf_part *part, struct sbf_spill_search *search,
                    struct sbf_item *item);

/* Whether a live entry of the home covers the key. */
bool sbf_spill_covers(const struct sbf_part *part, uint32_t home, uint64_t aligned);

/* Gives the entries among a piece of the cells from `first` on, and returns their number. */
size_t sbf_spill_collect(const struct sbf_part *part, uint32_t first,
                         struct sbf_item items[SBF_SPILL_PIECE]);

/* A cell that is not in use has a count of 0. */
struct sbf_item sbf_spill_read(const struct sbf_part *part, uint32_t index);

/* Changes a cell that is in use, or with a count of 0 removes it. */
void sbf_spill_write(struct sbf_part *part, uint32_t index, struct sbf_item item);

/* How many more cells it takes as it is. It is kept three eighths empty, so that searches are
 * short. */
SBF_INLINE uint32_t sbf_spill_room(const struct sbf_part *part)
{
    uint32_t most = part->spill.capacity / 8 * 5;
    return most > part->spill.taken ? most - part->spill.taken : 0;
}

/* An empty spill for the part's cells and `more`, and putting them there in place of its own. */
int sbf_spill_prepare(struct sbf_spill *fresh, const struct sbf_part *part, uint32_t more,
                      const scalebloom_allocator *allocator, scalebloom_error *error);
void sbf_spill_move(struct sbf_part *part, struct sbf_spill fresh,
                    const scalebloom_allocator *allocator);

/* For a spill that is known to have room. */
void sbf_spill_insert(struct sbf_part *part, struct sbf_item item);

/* Fails only for lack of memory, and then changes nothing. */
int sbf_spill_add(struct sbf_part *part, struct sbf_item item,
                  const scalebloom_allocator *allocator, scalebloom_error *error);

/* The bytes of a spill that is prepared for this many more. */
size_t sbf_spill_size_with(const struct sbf_part *part, uint32_t more);

/* The bytes that chance hardly ever makes the spill of such a part pass. */
size_t sbf_spill_size_at_most(struct sbf_geometry geometry);

/* Whether the search for a free cell for this home has reached its limit. */
bool sbf_spill_crowded(const struct sbf_part *part, uint32_t home);

/* Counts the cells of a spill that was read from a file, and tells whether they are valid. */
bool sbf_spill_recount(struct sbf_part *part);

void sbf_spill_release(struct sbf_part *part, const scalebloom_allocator *allocator);

#endif

/* The entries of one home, wherever they lie: going through them, storing one and deleting one.
 * These keep the part's totals, all but `keys`, and the spill's rule. */
#ifndef SBF_TABLE_HOME_H
#define SBF_TABLE_HOME_H

#include "table/spill.h"

/* Some of the slots of a home's two buckets. Slot i is bit 2i, which is how vectors give them. */
typedef uint64_t sbf_slot_set;

/* What the heads of a home's two buckets say about a key. */
struct sbf_look {
    sbf_slot_set candidates; /* their heads cover the key's; their tails may not */
    sbf_slot_set empty;
};

SBF_INLINE uint32_t sbf_first_slot(sbf_slot_set slots)
{
    return (uint32_t)__builtin_ctzll(slots) / 2;
}

/* The next slot of the emptier of two buckets that have this many entries. It uses a mask because
 * compilers turn a choice into a branch, which would be a guess. */
SBF_INLINE uint32_t sbf_emptier_slot(uint32_t slots, uint32_t in_first, uint32_t in_second)
{
    return in_first + ((slots + in_second - in_first) & -(uint32_t)(in_second < in_first));
}

/* The same from the set of empty slots, given that there is one. */
SBF_INLINE uint32_t sbf_free_slot(const struct sbf_part *part, sbf_slot_set empty)
{
    uint64_t past_bucket = UINT64_C(1) << part->head_stride;
    return sbf_emptier_slot(part->geometry.slots, sbf_first_slot(empty | past_bucket),
                            sbf_first_slot(empty >> part->head_stride | past_bucket));
}

/* Whether the spill may have an entry for the key that the buckets do not have too. */
SBF_INLINE bool sbf_may_have_spilled(struct sbf_look look, uint16_t key_head)
{
    return !look.empty || !key_head;
}

/* An entry's position is its slot, or this plus the index of its cell in the spill. */
enum {
    SBF_IN_SPILL = 2 * SBF_MAX_SLOTS
};

/* Goes through some slots of a home, and then maybe its cells in the spill. */
struct sbf_cursor {
    const struct sbf_part *part;
    uint32_t home;
    sbf_slot_set slots; /* still to be visited */
    bool then_spill;
    uint32_t spill_steps, position;
};

SBF_INLINE struct sbf_cursor sbf_cursor_over(const struct sbf_part *part, uint32_t home,
                                             sbf_slot_set slots, bool then_spill)
{
    return (struct sbf_cursor){part, home, slots, then_spill, 0, 0};
}

/* Gives the next entry, expired or not, and leaves its position in the cursor. */
SBF_INLINE bool sbf_cursor_next(struct sbf_cursor *cursor, struct sbf_item *item)
{
    if (cursor->slots) {
        cursor->position = sbf_first_slot(cursor->slots);
        cursor->slots &= cursor->slots - 1;
        *item = sbf_read_slot(cursor->part, cursor->home, cursor->position);
        return true;
    }
    if (!cursor->then_spill)
        return false;
    /* Copies go to the call, so that the cursor and the item can stay in registers. */
    struct sbf_spill_search search = {cursor->home, cursor->spill_steps,
                                      cursor->position - SBF_IN_SPILL};
    struct sbf_item cell;
    if (!sbf_spill_next(cursor->part, &search, &cell))
        return false;
    cursor->spill_steps = search.steps;
    cursor->position = search.index + SBF_IN_SPILL;
    *item = (struct sbf_item){cell.code, cursor->home, cell.age, cell.count};
    return true;
}

/* Puts the item in an empty slot of its home's two buckets. */
SBF_INLINE void sbf_fill_slot(struct sbf_part *part, uint32_t slot, const struct sbf_item *item)
{
    sbf_write_head(sbf_heads_at(part, item->home), slot, sbf_head_of(item->code));
    if (part->tail_bits)
        sbf_flip_tail(part, item->home, slot, sbf_tail_of(part->geometry, item->code, item->age));
}

/* The slots that hold the home's entries. */
sbf_slot_set sbf_home_slots(const struct sbf_part *part, uint32_t home);

/* How many more places than now a cell's copies will take, once the buckets have room for them. */
uint32_t sbf_cell_slots_to_come(const struct sbf_part *part, struct sbf_item cell);

/* Gives the entry at a position the item's age and count. */
void sbf_home_update(struct sbf_part *part, uint32_t position, uint32_t old_age,
                     const struct sbf_item *item);

/* Deletes the entry at a position. Other entries may move, so a cursor is of no more use. */
void sbf_home_delete(struct sbf_part *part, uint32_t position, const struct sbf_item *item);

/* Puts in the buckets as many copies of the entry as may go there, and returns how many are left.
 * It alone leaves the totals to its caller. */
uint32_t sbf_home_place(struct sbf_part *part, const struct sbf_item *item);

/* With both of its buckets full, an entry may take the slot of one that belongs to a neighbouring
 * home and has room in its other bucket. That saves more than half of all spills. Its head is not
 * 0. */
bool sbf_home_displace(struct sbf_part *part, const struct sbf_item *item);

/* As sbf_home_place, with the rest put in the spill. It fails only for lack of memory. */
int sbf_home_store(struct sbf_part *part, const struct sbf_item *item,
                   const scalebloom_allocator *allocator, scalebloom_error *error);

/* A full bucket has lost an entry. Either of its two homes may have spilled for lack of that slot.
 */
void sbf_bucket_refill(struct sbf_part *part, uint32_t bucket);

/* Moves into the buckets whatever in the spill now has room there. With an allocator, it frees a
 * spill that is left empty. */
void sbf_part_unspill(struct sbf_part *part, const scalebloom_allocator *allocator);

#endif

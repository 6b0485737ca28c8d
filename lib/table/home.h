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

/* The first empty slot of the emptier bucket, given that there is one. */
SBF_INLINE uint32_t sbf_free_slot(const struct sbf_part *part, sbf_slot_set empty)
{
    uint64_t past_bucket = UINT64_C(1) << part->head_stride;
    uint32_t in_first = sbf_first_slot(empty | past_bucket);
    uint32_t in_second = sbf_first_slot(empty >> part->head_stride | past_bucket);
    /* With a mask, since compilers turn a choice into a branch, which would be a guess. */
    uint32_t take_second = -(uint32_t)(in_second < in_first);
    return in_first + ((part->geometry.slots + in_second - in_first) & take_second);
}

/* Whether the spill may have an entry for the key that the buckets do not have too. */
SBF_INLINE bool sbf_may_have_spilled(struct sbf_look look, uint16_t key_head)
{
    return !look.empty || !key_head;
}

struct sbf_cursor {
    const struct sbf_part *part;
    sbf_slot_set slots; /* still to be visited */
    bool then_spill;
    struct sbf_spill_search search;
    /* The entry that it stands on, in `slot` or at the search's index. */
    struct sbf_item item;
    bool in_spill;
    uint32_t slot;
};

SBF_INLINE struct sbf_cursor sbf_cursor_over(const struct sbf_part *part, uint32_t home,
                                             sbf_slot_set slots, bool then_spill)
{
    return (struct sbf_cursor){
        .part = part, .slots = slots, .then_spill = then_spill, .search = {.home = home}};
}

/* A cursor over all the home's entries, expired ones too. */
struct sbf_cursor sbf_cursor_at(const struct sbf_part *part, uint32_t home);

SBF_INLINE bool sbf_cursor_next(struct sbf_cursor *cursor)
{
    cursor->in_spill = !cursor->slots;
    if (cursor->in_spill) {
        /* Copies, so that the cursor can stay in registers. */
        struct sbf_spill_search search = cursor->search;
        struct sbf_item item = cursor->item;
        bool found = cursor->then_spill && sbf_spill_next(cursor->part, &search, &item);
        cursor->search = search;
        cursor->item = item;
        return found;
    }
    cursor->slot = sbf_first_slot(cursor->slots);
    cursor->slots &= cursor->slots - 1;
    cursor->item = sbf_read_slot(cursor->part, cursor->search.home, cursor->slot);
    return true;
}

/* Changes the age or the count of the cursor's entry. */
void sbf_home_update(struct sbf_part *part, const struct sbf_cursor *cursor, struct sbf_item item);

/* Deletes the cursor's entry. Other entries may move, so the cursor is of no more use. */
void sbf_home_delete(struct sbf_part *part, const struct sbf_cursor *cursor);

/* Puts in the buckets as many copies of the entry as may go there, and returns how many are left.
 * It alone leaves the totals to its caller. */
uint32_t sbf_home_place(struct sbf_part *part, struct sbf_item item);

/* The same, with the rest put in the spill. It fails only for lack of memory. */
int sbf_home_store(struct sbf_part *part, struct sbf_item item,
                   const scalebloom_allocator *allocator, scalebloom_error *error);

/* Moves into the buckets whatever in the spill now has room there. */
void sbf_part_unspill(struct sbf_part *part, const scalebloom_allocator *allocator);

#endif

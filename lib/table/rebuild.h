/* Passes over a whole part. They know nothing of when one is due, which is for resize.h to say. */
#ifndef SBF_TABLE_REBUILD_H
#define SBF_TABLE_REBUILD_H

#include "table/home.h"

/* Moves buckets of `old_size` bytes, end to end, to a later address and a larger size, and fills
 * each up with zeros. Each kernel has one. */
typedef void sbf_spread_fn(unsigned char *to, const unsigned char *from, size_t count,
                           size_t old_size, size_t new_size);

/* Gives each bucket more slots, in place. It fails only for lack of memory, and changes nothing
 * then.
 */
int sbf_part_widen(struct sbf_part *part, uint8_t slots, sbf_spread_fn *spread,
                   const scalebloom_allocator *allocator, scalebloom_error *error);

/* Drops the expired entries, in place, and counts ages from the part's tick. It cannot fail. The
 * allocator is as for sbf_part_unspill. */
void sbf_part_sweep(struct sbf_part *part, const scalebloom_allocator *allocator);

/* One doubling of a part that has the most slots. The new parts are empty, have twice the homes
 * between them, and are wide enough to cut no entry short. */
struct sbf_doubling {
    const struct sbf_part *old;
    struct sbf_part halves[2];
    size_t count; /* 2 if the part is cut in two */
    const scalebloom_allocator *allocator;
    scalebloom_error *error;
    int status;
    int64_t copies[2];        /* that each half has gained of entries with no bit left */
    struct sbf_buffer strays; /* the old part's items that are to be stored one by one */
};

/* Moves nearly all the entries of the old buckets, and sets the rest aside. Each kernel has one. */
typedef void sbf_deal_fn(struct sbf_doubling *doubling);

void sbf_set_aside(struct sbf_doubling *doubling, struct sbf_item item);

int sbf_part_double(struct sbf_doubling *doubling, sbf_deal_fn *deal);

#endif

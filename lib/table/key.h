/* What an add, a lookup and a remove do with one key, once a kernel has looked at the heads of its
 * two buckets. The kernels take the commonest cases themselves. */
#ifndef SBF_TABLE_KEY_H
#define SBF_TABLE_KEY_H

#include "table/home.h"
#include "table/table.h"

/* Whether one of these slots has a live entry that covers the key. */
SBF_INLINE bool sbf_key_in_slots(const struct sbf_part *part, scalebloom_digest digest,
                                 sbf_slot_set slots)
{
    uint64_t aligned = sbf_aligned(part, digest);
    for (; slots; slots &= slots - 1) {
        struct sbf_item item =
            sbf_read_slot(part, sbf_home_of(part, digest.high), sbf_first_slot(slots));
        if (SBF_LIKELY(sbf_covers(item.code, aligned) && item.age >= part->oldest_age))
            return true;
    }
    return false;
}

SBF_INLINE bool sbf_key_in_spill(const struct sbf_part *part, scalebloom_digest digest)
{
    return sbf_spill_covers(part, sbf_home_of(part, digest.high), sbf_aligned(part, digest));
}

enum {
    /* An add has made room, and must start again with another look. */
    SBF_LOOK_AGAIN = 2
};

/* Otherwise these return as scalebloom_add and scalebloom_remove do. */
int sbf_key_add(struct sbf_table *table, struct sbf_part *part, scalebloom_digest digest,
                struct sbf_look look);
int sbf_key_remove(struct sbf_table *table, struct sbf_part *part, scalebloom_digest digest,
                   struct sbf_look look);

#endif

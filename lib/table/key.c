#include "table/key.h"

#include "table/kernel/kernel.h"
#include "table/resize.h"

/* A cursor over every entry that may cover the key, its repeats in the spill included. */
SBF_INLINE struct sbf_cursor cursor_for(const struct sbf_part *part, scalebloom_digest digest,
                                        struct sbf_look look)
{
    sbf_slot_set beyond_repeats = look.candidates;
    for (int i = 1; i < SBF_REPEATS_IN_SLOTS; i++)
        beyond_repeats &= beyond_repeats - 1;
    return sbf_cursor_over(part, sbf_home_of(part, digest.high), look.candidates,
                           beyond_repeats ||
                               sbf_may_have_spilled(look, sbf_aligned_head(part, digest)));
}

static int spill(struct sbf_table *table, struct sbf_part *part, struct sbf_item item)
{
    if (sbf_spill_crowded(part, item.home))
        return SCALEBLOOM_ELIMIT;
    size_t before = sbf_spill_size(part), after = sbf_spill_size_with_one_more(part);
    int status = after > before ? sbf_table_check_room(table, before, after, NULL) : 0;
    return status ? status : sbf_spill_add(part, item, sbf_allocator_of(table), NULL);
}

/* Gives the key an entry of its own, in a slot if `may_take_slot` and otherwise in the spill. */
static int store(struct sbf_table *table, struct sbf_part *part, scalebloom_digest digest,
                 bool may_take_slot)
{
    bool grows = !sbf_part_has_room(part);
    if (grows) {
        int status = sbf_make_room(table, part, NULL);
        if (status)
            return status;
        part = sbf_part_at(table, digest.high);
        may_take_slot = true;
    }
    struct sbf_item item = {sbf_full_code(part, sbf_aligned(part, digest)),
                            sbf_home_of(part, digest.high), part->newest_age, 1};
    int status = may_take_slot && sbf_home_place(part, &item) == 0 ? 0 : spill(table, part, item);
    if (status) {
        table->handle.outruns_journal |= grows;
        return status;
    }
    sbf_part_count(part, item, 1);
    part->keys++;
    return 0;
}

/* Only an entry of the full length is renewed. A shorter one covers so many keys that false
 * positives would keep it alive for ever. */
static int add_in_window(struct sbf_table *table, struct sbf_part *part, scalebloom_digest digest,
                         struct sbf_look look)
{
    uint64_t aligned = sbf_aligned(part, digest), own = sbf_full_code(part, aligned);
    struct sbf_cursor cursor = cursor_for(part, digest, look);
    bool held = false, renewed = false;
    for (struct sbf_item item; sbf_cursor_next(&cursor, &item);) {
        held |= sbf_covers(item.code, aligned) && item.age >= part->oldest_age;
        if (item.code == own && !renewed && part->newest_age < SBF_AGES) {
            sbf_home_update(part, cursor.position, item.age,
                            &(struct sbf_item){own, item.home, part->newest_age, 1});
            renewed = true;
        }
    }
    if (renewed)
        return !held;
    /* Ages have run out of bits, and the sweep that mends that may leave an entry to renew. */
    if (part->newest_age >= SBF_AGES) {
        sbf_catch_up(table, part);
        int status = table->kernel->add(&table->handle, digest);
        table->handle.outruns_journal |= status < 0;
        return status;
    }
    int status = store(table, part, digest, look.empty);
    return status ? status : !held;
}

static int add_counting(struct sbf_table *table, struct sbf_part *part, scalebloom_digest digest,
                        struct sbf_look look)
{
    uint64_t aligned = sbf_aligned(part, digest), own = sbf_full_code(part, aligned);
    struct sbf_cursor cursor = cursor_for(part, digest, look);
    bool held = false;
    uint32_t copies = 0;
    for (struct sbf_item item; sbf_cursor_next(&cursor, &item);) {
        held |= sbf_covers(item.code, aligned);
        bool in_spill = cursor.position >= SBF_IN_SPILL;
        copies += item.code == own && !in_spill;
        if (item.code == own && in_spill && item.count < SBF_MAX_RECORD_COUNT) {
            sbf_home_update(part, cursor.position, 0,
                            &(struct sbf_item){own, item.home, 0, item.count + 1});
            part->keys++;
            return 0;
        }
    }
    int status = store(table, part, digest, look.empty && copies < SBF_REPEATS_IN_SLOTS);
    return status ? status : !held;
}

int sbf_key_add(struct sbf_table *table, struct sbf_part *part, scalebloom_digest digest,
                struct sbf_look look)
{
    if (part->geometry.age_bits)
        return add_in_window(table, part, digest, look);
    if (sbf_is_removable(table))
        return add_counting(table, part, digest, look);
    if (sbf_key_in_slots(part, digest, look.candidates) ||
        (sbf_may_have_spilled(look, sbf_aligned_head(part, digest)) &&
         sbf_key_in_spill(part, digest)))
        return 0;
    int status = store(table, part, digest, look.empty);
    return status ? status : 1;
}

/* It takes the longest entry that covers the key. If that is another key's, this key's own is
 * shorter, and so covers that other key too. Of equals it takes the spill's, which keeps the
 * spill's rule. */
int sbf_key_remove(struct sbf_table *table, struct sbf_part *part, scalebloom_digest digest,
                   struct sbf_look look)
{
    uint64_t aligned = sbf_aligned(part, digest), code = 0;
    uint32_t position = 0, count = 0;
    struct sbf_cursor cursor = cursor_for(part, digest, look);
    for (struct sbf_item item; sbf_cursor_next(&cursor, &item);) {
        if (sbf_covers(item.code, aligned) &&
            (!count || sbf_mark_of(item.code) <= sbf_mark_of(code))) {
            code = item.code;
            count = item.count;
            position = cursor.position;
        }
    }
    if (!count)
        return 0;
    struct sbf_item longest = {code, cursor.home, 0, count - 1};
    if (longest.count)
        sbf_home_update(part, position, 0, &longest);
    else
        sbf_home_delete(part, position, &longest);
    part->keys--;
    if (sbf_part_has_emptied(part))
        sbf_shrink(table, part);
    return 1;
}

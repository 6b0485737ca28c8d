#include "table/key.h"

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
    if (part->spill.live >= SBF_MAX_SPILL_SEARCH && sbf_spill_crowded(part, item.home)) {
        part->spill.is_crowded = true;
        if (!part->has_promised)
            return SCALEBLOOM_ELIMIT;
    }
    if (SBF_LIKELY(sbf_spill_room(part))) {
        sbf_spill_insert(part, item);
        return 0;
    }
    size_t buckets = part->is_borrowed ? 0 : sbf_block_size(part->geometry);
    int status = sbf_table_charge(table, part, buckets + sbf_spill_size_with(part, 1), NULL);
    if (!status)
        status = sbf_spill_add(part, item, sbf_allocator_of(table), NULL);
    sbf_table_recharge(table, part);
    return status;
}

/* Gives the key an entry of its own and returns `answer`, unless it must first make room. */
SBF_INLINE int store(struct sbf_table *table, struct sbf_part *part, scalebloom_digest digest,
                     struct sbf_look look, bool may_take_slot, int answer)
{
    if (!SBF_LIKELY(sbf_part_has_room(part))) {
        int status = sbf_make_room(table, part, NULL);
        return status ? status : SBF_LOOK_AGAIN;
    }
    struct sbf_item item = {sbf_full_code(part, sbf_aligned(part, digest)),
                            sbf_home_of(part, digest.high), part->newest_age, 1};
    may_take_slot &= sbf_head_of(item.code) != 0;
    if (may_take_slot && look.empty) {
        sbf_fill_slot(part, sbf_free_slot(part, look.empty), &item);
    } else if (!may_take_slot || !sbf_home_displace(part, &item)) {
        int status = spill(table, part, item);
        if (status)
            return status;
    }
    if (part->geometry.age_bits)
        part->by_age[item.age]++;
    part->entries++;
    part->keys++;
    return answer;
}

/* A key's entry gets a bit shorter at each doubling, and renewing it spares the key a second one.
 * But one that is much shorter covers so many keys that false positives would keep it alive for
 * ever. */
static int add_in_window(struct sbf_table *table, struct sbf_part *part, scalebloom_digest digest,
                         struct sbf_look look)
{
    const uint32_t most_bits_short = 3;
    uint64_t aligned = sbf_aligned(part, digest), mark_limit = sbf_full_code(part, 0)
                                                               << most_bits_short;
    struct sbf_cursor cursor = cursor_for(part, digest, look);
    struct sbf_item longest = {0};
    uint32_t position = 0;
    bool held = false;
    for (struct sbf_item item; sbf_cursor_next(&cursor, &item);) {
        if (!sbf_covers(item.code, aligned))
            continue;
        held |= item.age >= part->oldest_age;
        if (sbf_mark_of(item.code) <= mark_limit) {
            mark_limit = sbf_mark_of(item.code) - 1;
            longest = item;
            position = cursor.position;
        }
    }
    if (!longest.count || part->newest_age >= SBF_AGES)
        return store(table, part, digest, look, true, !held);
    sbf_home_update(part, position, longest.age,
                    &(struct sbf_item){longest.code, longest.home, part->newest_age, 1});
    return !held;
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
        if (item.code == own && in_spill && item.count < SBF_MAX_CELL_COUNT) {
            sbf_home_update(part, cursor.position, 0,
                            &(struct sbf_item){own, item.home, 0, item.count + 1});
            part->keys++;
            return 0;
        }
    }
    return store(table, part, digest, look, copies < SBF_REPEATS_IN_SLOTS, !held);
}

int sbf_key_add(struct sbf_table *table, struct sbf_part *part, scalebloom_digest digest,
                struct sbf_look look)
{
    if (sbf_renews(&table->handle))
        return add_in_window(table, part, digest, look);
    if (part->is_removable)
        return add_counting(table, part, digest, look);
    if (sbf_key_in_slots(part, digest, look.candidates) ||
        (sbf_may_have_spilled(look, sbf_aligned_head(part, digest)) &&
         sbf_key_in_spill(part, digest)))
        return 0;
    return store(table, part, digest, look, true, 1);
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

/* What a union and an intersection share: asking one table about another's entries, and making a
 * table to gather entries in. */
#ifndef SBF_TABLE_GATHER_H
#define SBF_TABLE_GATHER_H

#include "table/entry.h"
#include "table/kernel/kernel.h"

/* Fails with EMISMATCH unless both or neither are removable, and their windows are the same. */
int sbf_tables_match(const struct sbf_table *a, const struct sbf_table *b, scalebloom_error *error);

struct sbf_clock sbf_later_clock(const struct sbf_table *a, const struct sbf_table *b);

/* As sbf_part_visit, over all the parts. */
int sbf_table_visit(const struct sbf_table *table, const struct sbf_clock *clock,
                    sbf_visit_fn *visit, void *context);

/* The part after this one that the entry reaches too, or NULL. */
SBF_INLINE struct sbf_part *sbf_next_part_under(const struct sbf_table *table,
                                                const struct sbf_part *part,
                                                const struct sbf_entry *entry)
{
    return sbf_part_end(part) - 1 < sbf_entry_end(entry) ? sbf_part_after(table, part) : NULL;
}

/* Whether `outer` stands for every digest that `inner` does. */
SBF_INLINE bool sbf_entry_covers(const struct sbf_entry *outer, const struct sbf_entry *inner)
{
    uint64_t high = outer->prefix.high ^ inner->prefix.high,
             low = outer->prefix.low ^ inner->prefix.low;
    uint32_t shared = high  ? (uint32_t)__builtin_clzll(high)
                      : low ? 64 + (uint32_t)__builtin_clzll(low)
                            : 128;
    return outer->length <= inner->length && outer->length <= shared;
}

/* A cursor over the entries of a home that may cover the entry or be covered by it. For one that
 * fills a head, those are among the candidates that a kernel finds for its digest. */
SBF_INLINE struct sbf_cursor sbf_cursor_meeting(const struct sbf_table *table,
                                                const struct sbf_part *part, uint32_t home,
                                                const struct sbf_entry *entry)
{
    /* Without tails a head's last bit is at most a mark, and says nothing of the digest. */
    uint32_t head_length =
        sbf_level(part->geometry) + SBF_HEAD_BITS - 1 - (part->geometry.width == SBF_HEAD_BITS);
    if (entry->length < head_length)
        return sbf_cursor_over(part, home, sbf_home_slots(part, home), true);
    struct sbf_look look =
        table->kernel->look(part, (scalebloom_digest){entry->prefix.low, entry->prefix.high});
    return sbf_cursor_over(part, home, look.candidates,
                           sbf_may_have_spilled(look, sbf_aligned_head(part, entry->prefix)));
}

/* The most digest bits that an entry of either table may have. */
uint32_t sbf_longest_entry(const struct sbf_table *a, const struct sbf_table *b);

/* An empty table like `model`, laid out for the demand's entries. */
int sbf_gathering_new(scalebloom **out, const scalebloom *model, struct sbf_clock clock,
                      struct sbf_demand demand, scalebloom_error *error);

/* Stores an entry in every part that it reaches. It fails only for lack of memory. */
int sbf_gathering_store(struct sbf_table *table, const struct sbf_entry *entry,
                        scalebloom_error *error);

/* Shares out among the parts what their entries leave of `allowance`, grows any that have passed
 * their limit, and checks max_bytes. */
int sbf_gathering_finish(struct sbf_table *table, double allowance, scalebloom_error *error);

#endif

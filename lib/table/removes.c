/* Removes, and what becomes of a table whose last key has gone. */
#include "table/calls.h"
#include "table/resize.h"
#include "table/sharing.h"
#include "table/sorted_run.h"

/* An entry that has run out of bits lies in several homes, and a remove takes only one copy. So
 * once the last key is gone, whatever is left is dropped. Nothing tells such a copy from a key, so
 * only a table that owns its count does this. No other function holds all the parts at once. */
static void count_keys_again(struct sbf_table *table)
{
    int64_t keys = 0, entries = 0;
    uint64_t start = 0;
    do {
        struct sbf_part *part = sbf_hold_closed(table, start).part;
        keys += part->keys;
        entries += part->entries;
        start = sbf_part_end(part);
    } while (start);
    table->least_keys = keys;
    SBF_EACH_PART (part, table) {
        if (keys != 0 || !entries)
            break;
        /* A reader of the journal does not own its count, and would keep the copies. */
        table->handle.improvised = true;
        memset(part->heads, 0, sbf_block_size(part->geometry));
        sbf_spill_release(part, sbf_allocator_of(table));
        part->keys = part->entries = 0;
        part->surplus = 0;
        sbf_table_recharge(table, part);
        sbf_shrink(table, part);
    }
    sbf_hold_end(table, (struct sbf_hold){.part = sbf_part_at(table, 0)});
}

/* Under a hold. It tells whether the keys are to be counted again, once that has ended. */
SBF_INLINE bool note_removes(struct sbf_table *table, int64_t gone)
{
    if (!table->owns_count)
        return false;
    if (table->seats)
        return atomic_fetch_sub(&table->least_keys, gone) <= gone && gone;
    int64_t least = atomic_load_explicit(&table->least_keys, memory_order_relaxed) - gone;
    atomic_store_explicit(&table->least_keys, least, memory_order_relaxed);
    return least <= 0 && gone;
}

/* No span goes past the remove that may be the last, so a batch does what single calls would. */
static void remove_in_order(struct sbf_table *table, struct sbf_run *run, bool *removed)
{
    for (struct sbf_span span = {run, 0, 0}; span.end < sbf_run_hash(run, span.end + 1);) {
        struct sbf_hold hold = sbf_hold_closed(table, run->digests[span.end].high);
        span = table->seats ? sbf_span_in(hold.part, run, span.end)
                            : (struct sbf_span){run, span.end, run->count};
        int64_t least = table->owns_count ? table->least_keys : SBF_RUN;
        span.end = sbf_at_most(span.first + (uint64_t)(least > 1 ? least : 1), span.end);
        sbf_kernel_of(table)->remove_span(table, span, removed);
        span.end = sbf_at_most(span.end, run->count);
        size_t gone = sbf_count_true(removed + span.first, span.end - span.first);
        bool may_be_empty = note_removes(table, (int64_t)gone);
        sbf_hold_end(table, hold);
        if (may_be_empty)
            count_keys_again(table);
    }
}

int sbf_table_remove_alone(scalebloom *filter, scalebloom_digest digest)
{
    struct sbf_table *table = sbf_table_of(filter);
    int removed = sbf_kernel_of(table)->remove(table, digest);
    if (note_removes(table, removed))
        count_keys_again(table);
    return removed;
}

SBF_RARE void remove_part_by_part(struct sbf_table *table, const struct sbf_run *run, bool *removed)
{
    struct sbf_sorted_run sorted;
    sbf_sort_by_part(&sorted, table, run);
    remove_in_order(table, &sorted.run, sorted.answers);
    sbf_unsort_answers(removed, &sorted);
}

void sbf_table_remove_run(scalebloom *filter, struct sbf_run *run, bool *removed)
{
    struct sbf_table *table = sbf_table_of(filter);
    if (table->seats && sbf_run_hash(run, SBF_RUN) > 1 && sbf_directory_of(table)->depth &&
        (table->least_keys > SBF_RUN || !table->owns_count))
        remove_part_by_part(table, run, removed);
    else
        remove_in_order(table, run, removed);
}

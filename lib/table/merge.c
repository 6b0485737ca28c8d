/* Building a table anew costs time in proportion to its size, which a daily merge of a few keys
 * should not. Going in place takes two passes over the small filter's entries. The first finds what
 * they would add, and all the memory that they could need is then taken, so the second cannot fail.
 */
#include "table/merge.h"

#include "entries/combine.h"
#include "table/build.h"
#include "table/calls.h"
#include "table/measure.h"
#include "table/rebuild.h"
#include "table/transfer.h"

#include <math.h>

enum {
    /* A part takes in place at most one entry for this many of its limit. */
    SMALL_BY = 16,
    /* What a patch returns when the table has to be built anew instead. */
    DOES_NOT_FIT = 1
};

/* What goes into one part. */
struct patch {
    struct sbf_part *part;
    struct sbf_buffer entries;
    uint32_t pieces;        /* of those that it lacks, one for each home that they reach */
    struct sbf_spill spill; /* that could take them all */
};

/* An entry of a home makes another needless if it covers it for at least as long. */
SBF_INLINE bool supersedes(struct sbf_item outer, struct sbf_item inner)
{
    return sbf_covers(outer.code, inner.code) &&
           sbf_mark_of(outer.code) >= sbf_mark_of(inner.code) && (int)outer.age >= (int)inner.age;
}

/* Tells whether its home needs the piece, and takes those that the piece makes needless out of the
 * survey, or with none out of the part. In a removable table each entry stands for an add. */
static bool make_way(struct sbf_part *part, struct sbf_item piece, struct sbf_survey *survey)
{
    const uint32_t home = piece.home;
    double freed = 0;
    struct sbf_cursor cursor = sbf_cursor_over(part, home, sbf_home_slots(part, home), true);
    for (struct sbf_item item; !part->is_removable && sbf_cursor_next(&cursor, &item);) {
        if (supersedes(item, piece))
            return false;
        if (!supersedes(piece, item))
            continue;
        freed += (double)sbf_mark_of(item.code);
        if (!survey) {
            sbf_home_delete(part, cursor.position, &item);
            part->keys--;
            cursor = sbf_cursor_over(part, home, sbf_home_slots(part, home), true);
        }
    }
    double gain = fmax((double)sbf_mark_of(piece.code) - freed, 0);
    if (survey)
        survey->result.covered += (double)sbf_at_most(piece.count, SBF_REPEATS_IN_SLOTS + 1) *
                                  sbf_coverage_of(part, gain, freed == 0) *
                                  sbf_share_of(part->geometry.depth);
    return true;
}

/* Surveys the patch's entries, or with no survey stores them. */
static void go_through(struct patch *patch, const struct sbf_clock *clock,
                       struct sbf_survey *survey)
{
    struct sbf_part *part = patch->part;
    const struct sbf_entry *entries = sbf_entries_in(&patch->entries);
    int now = sbf_age_of_now(part, clock);
    for (size_t i = 0; i < sbf_entries_size(&patch->entries); i++) {
        struct sbf_homes homes =
            sbf_homes_between(part, entries[i].high, sbf_entry_last(entries[i]));
        uint32_t needed = 0;
        for (uint32_t home = homes.first; home < homes.end; home++) {
            struct sbf_item item = sbf_item_of(part, entries[i], home);
            /* In a survey the part has not followed the clock yet. */
            if (survey)
                item.age = (uint32_t)now - sbf_entry_ticks_old(entries[i]);
            bool is_needed = make_way(part, item, survey);
            needed += is_needed;
            if (is_needed && !survey)
                sbf_home_store(part, &item, NULL, NULL);
        }
        if (!survey) {
            part->keys += needed ? sbf_entry_count(entries[i]) : 0;
            continue;
        }
        survey->offered++;
        survey->fresh += needed > 0;
        if ((patch->pieces += needed) > part->limit / SMALL_BY)
            return;
    }
}

static bool is_much_smaller(const scalebloom *from, const scalebloom *into)
{
    return sbf_summary_of(from).entries <= sbf_table_totals(into).capacity / SMALL_BY;
}

static int survey_patches(struct patch *patches, struct sbf_survey *survey, const scalebloom *into,
                          const scalebloom *from, scalebloom_error *error)
{
    struct sbf_summary *result = &survey->result;
    *result = sbf_summary_of(into);
    result->covered = sbf_table_spent(into);
    result->clock = sbf_later_clock(result->clock, sbf_summary_of(from).clock);
    SBF_EACH_PART (part, sbf_table_of(into)) {
        patches->part = part;
        int status =
            sbf_kind_of(from)->entries->read(from, sbf_part_range(part), &result->clock,
                                             &patches->entries, &into->options.allocator, error);
        if (!status)
            go_through(patches, &result->clock, survey);
        if (status || patches++->pieces > part->limit / SMALL_BY)
            return status ? status : DOES_NOT_FIT;
    }
    return 0;
}

/* The slots must be wide enough for what the result has left of its rate, and each part needs a
 * spill that could take all of its pieces. */
static int prepare(struct sbf_table *table, struct patch *patches, const struct sbf_summary *result,
                   scalebloom_error *error)
{
    struct sbf_demand demand =
        sbf_demand_of(&table->handle.settings, &table->handle.hash, result->allowance,
                      result->allowance - result->covered);
    uint64_t more = 0;
    int status = 0;
    for (struct patch *patch = patches; !status && patch < patches + table->part_count; patch++) {
        const struct sbf_part *part = patch->part;
        size_t larger =
            patch->pieces > sbf_spill_room(part) ? sbf_spill_size_with(part, patch->pieces) : 0;
        more += larger - sbf_at_most(sbf_spill_size(part), larger);
        demand.entries = part->entries + patch->pieces;
        if (part->entries > part->limit ||
            sbf_most_spent(part->geometry, &demand) > demand.left / 2 ||
            sbf_table_check_room(table, NULL, more, NULL))
            status = DOES_NOT_FIT;
        else if (larger)
            status = sbf_spill_prepare(&patch->spill, part, patch->pieces, sbf_allocator_of(table),
                                       error);
    }
    return status;
}

static void apply(struct patch *patch, const struct sbf_clock *clock,
                  const scalebloom_allocator *allocator)
{
    struct sbf_part *part = patch->part;
    if (patch->spill.capacity)
        sbf_spill_move(part, patch->spill, allocator);
    if (part->newest_age >= SBF_AGES)
        sbf_part_sweep(part, NULL);
    go_through(patch, clock, NULL);
    if (patch->spill.capacity && sbf_spill_prepare(&patch->spill, part, 0, allocator, NULL) == 0)
        sbf_spill_move(part, patch->spill, allocator);
    patch->spill = (struct sbf_spill){0};
}

static int patch_table(scalebloom *filter, struct patch *patches, const scalebloom *from,
                       double limit, scalebloom_error *error)
{
    struct sbf_table *table = sbf_table_of(filter);
    struct sbf_survey survey = {0};
    struct sbf_summary *result = &survey.result;
    int status = survey_patches(patches, &survey, filter, from, error);
    /* A stream may count repeats lower, and it is the stream that names the rate which passes. */
    if (!status && sbf_survey_allow(&survey, (const scalebloom *[]){filter, from}, 2, limit, NULL))
        return DOES_NOT_FIT;
    bool changes = survey.fresh || limit < filter->settings.epsilon;
    if (!status && changes)
        status = prepare(table, patches, result, error);
    if (status)
        return status;
    sbf_table_follow(filter, result->clock);
    sbf_filter_set_epsilon(filter, limit);
    if (!changes)
        return 0;
    const int64_t ours = result->keys, theirs = sbf_summary_of(from).keys;
    for (struct patch *patch = patches; patch < patches + table->part_count; patch++)
        apply(patch, &result->clock, sbf_allocator_of(table));
    /* A short entry may have taken the place of other keys' entries, which are still held. */
    int64_t counted = 0, most = ours > theirs ? ours : theirs;
    SBF_EACH_PART (part, table)
        counted = sbf_add_keys(counted, part->keys);
    result->keys = patches->part->is_removable ? sbf_add_keys(ours, theirs)
                   : counted > most            ? counted
                                               : most;
    /* A part that cannot grow now does so at its next add. */
    sbf_table_settle(table, result, NULL);
    return 0;
}

static int merge_in_place(scalebloom *filter, const scalebloom *from, double limit,
                          scalebloom_error *error)
{
    const scalebloom_allocator *allocator = &filter->options.allocator;
    size_t count = sbf_table_of(filter)->part_count;
    scalebloom *copy = NULL;
    void *block = NULL;
    /* The entries and the count must be of one moment, and other threads may be changing both. */
    int status = from->lock && !from->read_only ? sbf_filter_copy(&copy, from, error) : 0;
    if (!status)
        status = sbf_allocate(allocator, count * sizeof(struct patch), true, &block, error);
    if (!status)
        status = patch_table(filter, block, copy ? copy : from, limit, error);
    for (struct patch *patch = block; block && patch < (struct patch *)block + count && patch->part;
         patch++) {
        sbf_buffer_release(&patch->entries, allocator);
        sbf_spill_release(
            &(struct sbf_part){.geometry = patch->part->geometry, .spill = patch->spill},
            allocator);
    }
    sbf_release(allocator, block, count * sizeof(struct patch));
    sbf_filter_free(copy);
    return status;
}

int sbf_table_merge(scalebloom *filter, const scalebloom *from, double limit,
                    scalebloom_error *error)
{
    int status =
        is_much_smaller(from, filter) ? merge_in_place(filter, from, limit, error) : DOES_NOT_FIT;
    if (status != DOES_NOT_FIT)
        return status;
    scalebloom *result = NULL;
    status = sbf_entries_unite(&result, (const scalebloom *[]){filter, from}, 2, limit, error);
    if (!status)
        sbf_table_take(filter, result);
    return status;
}

int sbf_table_unite(scalebloom **out, const scalebloom *const *filters, size_t count, double limit,
                    scalebloom_error *error)
{
    if (count != 2 || !is_much_smaller(filters[1], filters[0]))
        return sbf_entries_unite(out, filters, count, limit, error);
    scalebloom *result = NULL;
    int status = sbf_filter_copy(&result, filters[0], error);
    if (!status)
        status = sbf_table_merge(result, filters[1], limit, error);
    return sbf_filter_finish(out, result, status);
}

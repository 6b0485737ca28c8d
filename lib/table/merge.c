/* Going in place takes two passes over the small filter's entries. The first finds what they would
 * add, and all the memory that they could need is then taken, so that the second cannot fail. */
#include "table/merge.h"

#include "entries/combine.h"
#include "table/build.h"
#include "table/calls.h"
#include "table/rebuild.h"
#include "table/sharing.h"
#include "table/transfer.h"

#include <math.h>

enum {
    /* A part takes in place at most one entry for this many of its limit. */
    SMALL_BY = 16,
    /* What a patch returns when the table has to be built anew instead. */
    DOES_NOT_FIT = 1
};

struct patch {
    struct sbf_table *table;
    const scalebloom *filters[2];
    struct sbf_buffer entries;
    /* For each listing in the directory; a part has the first of its own. */
    struct share {
        uint32_t pieces;
        struct sbf_spill spill;
    } * shares;
    uint32_t depth;
    struct sbf_survey survey;
};

static struct share *share_of(const struct patch *patch, const struct sbf_part *part)
{
    return &patch->shares[sbf_range_index(part->start, patch->depth)];
}

/* An entry makes another needless if it covers it for at least as long. */
SBF_INLINE bool supersedes(struct sbf_entry outer, struct sbf_entry inner)
{
    return sbf_entry_covers(outer, inner) &&
           sbf_entry_ticks_old(outer) <= sbf_entry_ticks_old(inner);
}

/* Tells whether the home needs the piece, and takes those that the piece makes needless out of the
 * survey, or with none out of the part. In a removable table each entry stands for an add. */
static bool make_way(struct sbf_part *part, uint32_t home, struct sbf_entry piece, int age_of_now,
                     struct sbf_summary *survey)
{
    double freed = 0;
    uint32_t dropped = 0;
    struct sbf_cursor cursor = sbf_cursor_over(part, home, sbf_home_slots(part, home), true);
    for (struct sbf_item item; !part->is_removable && sbf_cursor_next(&cursor, &item);) {
        struct sbf_entry own = sbf_entry_of(part, item, age_of_now);
        if (supersedes(own, piece))
            return false;
        if (!supersedes(piece, own))
            continue;
        freed += sbf_share_of(sbf_entry_length(own));
        dropped++;
        if (!survey) {
            sbf_home_delete(part, cursor.position, &item);
            part->keys--;
            cursor = sbf_cursor_over(part, home, sbf_home_slots(part, home), true);
        }
    }
    double gain = sbf_share_of(sbf_entry_length(piece)) - freed;
    int places = sbf_entry_places(piece);
    if (survey)
        survey->covered +=
            places * ((gain > 0 ? gain : 0) +
                      !dropped * part->collision_rate * sbf_share_of(part->geometry.depth));
    return true;
}

/* Surveys or stores the pieces of an entry that lie in a part, and counts those that are needed. */
static uint32_t patch_part(struct patch *patch, struct sbf_part *part, struct sbf_entry entry,
                           bool stores)
{
    int now = sbf_age_of_now(part, &patch->survey.result.clock);
    struct sbf_homes homes = sbf_homes_between(part, entry.high, sbf_entry_last(entry));
    uint32_t needed = 0;
    for (uint32_t home = homes.first; home < homes.end; home++) {
        struct sbf_item item = sbf_item_of(part, entry, home);
        struct sbf_entry piece =
            sbf_entry_with(sbf_entry_of(part, item, 0), sbf_entry_ticks_old(entry), item.count);
        if (!make_way(part, home, piece, now, stores ? NULL : &patch->survey.result))
            continue;
        needed++;
        if (stores)
            sbf_home_store(part, &item, sbf_allocator_of(patch->table), NULL);
    }
    return needed;
}

static int go_through(struct patch *patch, bool stores)
{
    const struct sbf_entry *entries = sbf_entries_in(&patch->entries);
    for (size_t i = 0; i < sbf_entries_size(&patch->entries); i++) {
        bool is_fresh = false, fits = true;
        for (uint64_t start = entries[i].high; fits;) {
            struct sbf_part *part = (struct sbf_part *)sbf_read_begin(patch->table, start);
            uint32_t needed = patch_part(patch, part, entries[i], stores);
            if (stores)
                part->keys += needed && !is_fresh && !part->is_removable;
            else
                fits = (share_of(patch, part)->pieces += needed) <= part->limit / SMALL_BY;
            is_fresh |= needed > 0;
            start = sbf_part_end(part);
            sbf_read_end(patch->table, part);
            if (start - 1 >= sbf_entry_last(entries[i]))
                break;
        }
        if (!fits)
            return DOES_NOT_FIT;
        patch->survey.fresh += is_fresh && !stores;
    }
    return 0;
}

static bool is_much_smaller(const scalebloom *from, const scalebloom *into)
{
    return sbf_summary_of(from).entries <= sbf_kind_of(into)->totals(into).capacity / SMALL_BY;
}

static int survey_patch(struct patch *patch, const scalebloom *into, const scalebloom *from,
                        scalebloom_error *error)
{
    struct sbf_table *table = sbf_table_of(into);
    *patch = (struct patch){table, {into, from}, .depth = sbf_directory_of(table)->depth};
    if (!is_much_smaller(from, into))
        return DOES_NOT_FIT;
    struct sbf_summary *result = &patch->survey.result;
    *result = sbf_summary_of(into);
    result->clock = sbf_later_clock(result->clock, sbf_summary_of(from).clock);
    void *shares = NULL;
    int status =
        sbf_allocate(sbf_allocator_of(table), (uint64_t)sizeof *patch->shares << patch->depth, true,
                     &shares, error);
    patch->shares = shares;
    if (!status)
        status = sbf_kind_of(from)->entries->read(from, (struct sbf_range){0, 0}, &result->clock,
                                                  &patch->entries, sbf_allocator_of(table), error);
    patch->survey.offered = sbf_entries_size(&patch->entries);
    if (!status)
        status = go_through(patch, false);
    /* So that a rate which passes here also passes in a stream, where sums round otherwise. */
    result->covered *= 1 + 1e-12;
    return status;
}

static void release_patch(struct patch *patch)
{
    const scalebloom_allocator *allocator = sbf_allocator_of(patch->table);
    sbf_buffer_release(&patch->entries, allocator);
    sbf_release(allocator, patch->shares, sizeof *patch->shares << patch->depth);
}

/* The slots must be wide enough for what the result has left of its rate. */
static bool slots_will_do(const struct patch *patch)
{
    const scalebloom *filter = &patch->table->handle;
    const struct sbf_summary *result = &patch->survey.result;
    struct sbf_demand demand = sbf_demand_of(&filter->settings, &filter->hash, result->allowance,
                                             result->allowance - result->covered);
    bool will_do = true;
    SBF_EACH_PART (part, patch->table) {
        demand.entries = part->entries + share_of(patch, part)->pieces;
        will_do &= part->entries <= part->limit &&
                   sbf_most_spent(part->geometry, &demand) <= demand.left / 2;
    }
    return will_do;
}

/* Gives each part a spill that could take all of its pieces, or on failure gives none. */
static int enlarge_spills(struct patch *patch, scalebloom_error *error)
{
    const scalebloom_allocator *allocator = sbf_allocator_of(patch->table);
    uint64_t more = 0;
    int status = 0;
    SBF_EACH_PART (part, patch->table) {
        struct share *share = share_of(patch, part);
        if (status || share->pieces <= sbf_spill_room(part))
            continue;
        more += sbf_spill_size_with(part, share->pieces) -
                sbf_at_most(sbf_spill_size(part), sbf_spill_size_with(part, share->pieces));
        status = sbf_table_check_room(patch->table, NULL, more, NULL)
                     ? DOES_NOT_FIT
                     : sbf_spill_prepare(&share->spill, part, share->pieces, allocator, error);
    }
    SBF_EACH_PART (part, patch->table) {
        struct sbf_part spare = {.geometry = part->geometry, .spill = share_of(patch, part)->spill};
        if (status)
            sbf_spill_release(&spare, allocator);
        else if (spare.spill.capacity)
            sbf_spill_move(part, spare.spill, allocator);
    }
    return status;
}

static void apply(struct patch *patch)
{
    struct sbf_table *table = patch->table;
    const scalebloom_allocator *allocator = sbf_allocator_of(table);
    SBF_EACH_PART (part, table)
        if (part->newest_age >= SBF_AGES)
            sbf_part_sweep(part, NULL);
    int64_t their_keys = sbf_summary_of(patch->filters[1]).keys;
    go_through(patch, true);
    if (sbf_part_at(table, 0)->is_removable)
        sbf_part_at(table, 0)->keys += their_keys;
    SBF_EACH_PART (part, table) {
        struct sbf_spill smaller;
        if (share_of(patch, part)->spill.capacity &&
            sbf_spill_prepare(&smaller, part, 0, allocator, NULL) == 0)
            sbf_spill_move(part, smaller, allocator);
    }
    /* A part that cannot grow now does so at its next add. */
    sbf_table_settle(table, patch->survey.result.allowance, NULL);
}

static int merge_in_place(scalebloom *filter, const scalebloom *from, double limit,
                          scalebloom_error *error)
{
    struct patch patch;
    int status = survey_patch(&patch, filter, from, error);
    if (!status)
        status = sbf_survey_allow(&patch.survey, patch.filters, 2, limit, error);
    bool changes = patch.survey.fresh || limit < filter->settings.epsilon;
    if (!status && changes)
        status = slots_will_do(&patch) ? enlarge_spills(&patch, error) : DOES_NOT_FIT;
    if (!status) {
        sbf_table_follow(patch.table, patch.survey.result.clock);
        filter->settings.epsilon = limit;
        if (changes)
            apply(&patch);
    }
    release_patch(&patch);
    return status;
}

int sbf_table_merge(scalebloom *filter, const scalebloom *from, double limit,
                    scalebloom_error *error)
{
    int status = merge_in_place(filter, from, limit, error);
    if (status != DOES_NOT_FIT)
        return status;
    scalebloom *result = NULL;
    status = sbf_entries_unite(&result, (const scalebloom *[]){filter, from}, 2, limit, error);
    if (!status)
        sbf_table_take(sbf_table_of(filter), result);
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

double sbf_table_union_rate(const scalebloom *a, const scalebloom *b)
{
    struct patch patch;
    int status = survey_patch(&patch, a, b, NULL);
    release_patch(&patch);
    /* The merge may go either way, and a stream counts repeats otherwise. */
    return fmax(sbf_entries_union_rate(a, b),
                status ? 0 : sbf_survey_needed(&patch.survey, patch.filters, 2));
}

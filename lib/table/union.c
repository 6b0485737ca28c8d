/* A union goes through the second table's entries twice. A survey finds what they would add to the
 * first, which settles the rate and the result's size. They are then put into a copy of the first,
 * or into a new table with the first's entries if that one's geometry will not do. */
#include "table/calls.h"
#include "table/combine.h"
#include "table/gather.h"
#include "table/rebuild.h"

#include <math.h>

/* An entry makes another needless if it covers it for at least as long. In a removable table each
 * stands for an add of its own, and none is needless. */
SBF_INLINE bool supersedes(const struct sbf_entry *outer, const struct sbf_entry *inner)
{
    return sbf_entry_covers(outer, inner) && outer->ticks_old <= inner->ticks_old;
}

/* The part of an entry that lies in one home. */
SBF_INLINE struct sbf_entry piece_of(const struct sbf_entry *entry, const struct sbf_part *part,
                                     uint32_t home)
{
    uint32_t level = sbf_level(part->geometry);
    uint64_t high = entry->prefix.high | part->start | (uint64_t)home << part->home_shift;
    return (struct sbf_entry){{entry->prefix.low, high},
                              entry->length > level ? entry->length : level,
                              entry->ticks_old,
                              entry->count};
}

struct survey {
    const struct sbf_table *ours;
    struct sbf_clock clock;
    uint64_t seen, fresh; /* of their entries: all, and those that we lack */
    uint64_t more_entries;
    double more_covered;
};

/* Tells whether we lack the piece. */
SBF_INLINE bool survey_piece(struct survey *survey, const struct sbf_part *part, uint32_t home,
                             const struct sbf_entry *piece)
{
    double gain = sbf_entry_coverage(piece, 0);
    bool replaces = false;
    struct sbf_ages ages = sbf_ages_of(part, &survey->clock);
    struct sbf_cursor cursor = sbf_cursor_meeting(survey->ours, part, home, piece);
    for (struct sbf_item item;
         !sbf_is_removable(survey->ours) && sbf_cursor_next(&cursor, &item);) {
        struct sbf_entry own = sbf_entry_of(part, item, ages.newest);
        if (supersedes(&own, piece))
            return false;
        if (supersedes(piece, &own)) {
            gain -= sbf_entry_coverage(&own, 0);
            replaces = true;
        }
    }
    survey->more_entries += !replaces;
    survey->more_covered += gain > 0 ? gain : 0;
    return true;
}

static int survey_entry(void *context, const struct sbf_entry *entry)
{
    struct survey *survey = context;
    bool fresh = false;
    for (const struct sbf_part *part = sbf_part_at(survey->ours, entry->prefix.high); part;
         part = sbf_next_part_under(survey->ours, part, entry)) {
        struct sbf_homes homes = sbf_entry_homes(entry, part);
        for (uint32_t home = homes.first; home < homes.end; home++) {
            struct sbf_entry piece = piece_of(entry, part, home);
            fresh |= survey_piece(survey, part, home, &piece);
        }
    }
    survey->seen++;
    survey->fresh += fresh;
    return 0;
}

struct plan {
    struct survey survey;
    double covered; /* by the result */
    double needed;  /* the lowest limit that leaves it room to grow */
    double wanted;  /* what it should have left, if the limit allows */
};

static double left_of(const struct sbf_table *table)
{
    return fmax(sbf_table_allowance(table) - sbf_table_covered(table), 0);
}

static struct plan plan_union(const struct sbf_table *a, const struct sbf_table *b)
{
    struct plan plan = {.survey = {.ours = a, .clock = sbf_later_clock(a, b)}};
    struct survey *survey = &plan.survey;
    sbf_table_visit(b, &survey->clock, survey_entry, survey);
    plan.covered = sbf_table_covered(a) + survey->more_covered +
                   sbf_hash_floor(&a->handle.hash, (double)survey->more_entries);
    plan.needed = plan.covered + fmin(left_of(a), left_of(b)) / 4;
    /* Shards pool what they have left. A table that brings nothing new adds nothing to that, so
     * merging one twice does not take the share of another that is still to come. */
    double new_share = survey->fresh ? (double)survey->fresh / (double)survey->seen : 0;
    plan.wanted = left_of(a) + left_of(b) * new_share;
    return plan;
}

double sbf_table_union_rate(const scalebloom *a, const scalebloom *b)
{
    if (sbf_tables_match(sbf_table_of(a), sbf_table_of(b), NULL) != 0)
        return INFINITY;
    return plan_union(sbf_table_of(a), sbf_table_of(b)).needed;
}

struct gathering {
    struct sbf_table *table;
    scalebloom_error *error;
};

static int take_as_it_is(void *context, const struct sbf_entry *entry)
{
    struct gathering *gathering = context;
    return sbf_gathering_store(gathering->table, entry, gathering->error);
}

/* Deletes what the piece makes needless, and tells whether it is needed itself. */
SBF_INLINE bool make_way(struct sbf_table *table, struct sbf_part *part, uint32_t home,
                         const struct sbf_entry *piece)
{
    struct sbf_cursor cursor = sbf_cursor_meeting(table, part, home, piece);
    for (struct sbf_item item; sbf_cursor_next(&cursor, &item);) {
        struct sbf_entry own = sbf_entry_of(part, item, part->newest_age);
        if (supersedes(&own, piece))
            return false;
        if (supersedes(piece, &own)) {
            sbf_home_delete(part, cursor.position,
                            &(struct sbf_item){item.code, home, item.age, 1});
            part->keys--;
            cursor = sbf_cursor_meeting(table, part, home, piece);
        }
    }
    return true;
}

static int take_unless_held(void *context, const struct sbf_entry *entry)
{
    struct gathering *gathering = context;
    struct sbf_table *table = gathering->table;
    int status = 0;
    bool counted = false;
    for (struct sbf_part *part = sbf_part_at(table, entry->prefix.high); part;
         part = sbf_next_part_under(table, part, entry)) {
        struct sbf_homes homes = sbf_entry_homes(entry, part);
        for (uint32_t home = homes.first; !status && home < homes.end; home++) {
            struct sbf_item item = sbf_entry_item(entry, part, home);
            struct sbf_entry piece = sbf_entry_of(part, item, part->newest_age);
            if (!make_way(table, part, home, &piece))
                continue;
            status = sbf_home_store(part, &item, sbf_allocator_of(table), gathering->error);
            part->keys += !counted;
            counted = true;
        }
    }
    return status;
}

/* The geometry with enough slots for the part's share of the new entries, as far as they go. */
static struct sbf_geometry widened(const struct sbf_part *part, uint64_t more, uint64_t *entries)
{
    struct sbf_geometry geometry = part->geometry;
    *entries = part->entries + (more >> geometry.depth);
    while (geometry.slots < SBF_MAX_SLOTS && sbf_entry_limit(geometry) < *entries)
        geometry.slots++;
    return geometry;
}

static bool geometry_will_do(const struct sbf_table *table, uint64_t more, struct sbf_demand demand)
{
    SBF_EACH_PART (part, table) {
        struct sbf_geometry geometry = widened(part, more, &demand.entries);
        if (demand.entries > sbf_entry_limit(geometry) ||
            sbf_most_spent(geometry, &demand) > demand.left / 2)
            return false;
    }
    return true;
}

static int start_as_copy(scalebloom **out, const scalebloom *a, const struct survey *survey,
                         scalebloom_error *error)
{
    int status = sbf_filter_copy(out, a, error);
    if (status)
        return status;
    struct sbf_table *table = sbf_table_of(*out);
    sbf_table_follow(table, survey->clock);
    SBF_EACH_PART (part, table) {
        if (part->newest_age >= SBF_AGES && survey->fresh)
            sbf_part_sweep(part, table);
        uint8_t slots = widened(part, survey->more_entries, &(uint64_t){0}).slots;
        if (!status && slots > part->geometry.slots)
            status = sbf_part_widen(part, slots, sbf_allocator_of(table), error);
    }
    return status;
}

static int64_t keys_of(const struct sbf_table *table)
{
    int64_t keys = 0;
    SBF_EACH_PART (part, table)
        keys += part->keys;
    return keys;
}

static int start_anew(scalebloom **out, const scalebloom *a, const struct survey *survey,
                      struct sbf_demand demand, scalebloom_error *error)
{
    demand.entries = survey->more_entries;
    SBF_EACH_PART (part, sbf_table_of(a))
        demand.entries += sbf_part_live_entries(part);
    int status = sbf_gathering_new(out, a, survey->clock, demand, error);
    if (status)
        return status;
    struct gathering gathering = {sbf_table_of(*out), error};
    gathering.table->directory[0]->keys = keys_of(sbf_table_of(a));
    return sbf_table_visit(sbf_table_of(a), &survey->clock, take_as_it_is, &gathering);
}

int sbf_table_unite(scalebloom **out, const scalebloom *a, const scalebloom *b, double limit,
                    scalebloom_error *error)
{
    const struct sbf_table *ours = sbf_table_of(a), *theirs = sbf_table_of(b);
    int status = sbf_tables_match(ours, theirs, error);
    if (status)
        return status;
    struct plan plan = plan_union(ours, theirs);
    if (plan.needed > limit)
        return sbf_fail_rate(plan.needed, limit, error);
    double left = fmin(plan.wanted, limit - plan.covered);
    struct sbf_demand demand = sbf_demand_of(&a->settings, &a->hash, plan.covered + left, left);
    demand.longest = sbf_longest_entry(ours, theirs);

    scalebloom *result = NULL;
    bool unchanged = !plan.survey.fresh && limit >= a->settings.epsilon;
    status = unchanged || geometry_will_do(ours, plan.survey.more_entries, demand)
                 ? start_as_copy(&result, a, &plan.survey, error)
                 : start_anew(&result, a, &plan.survey, demand, error);
    struct gathering gathering = {sbf_table_of(result), error};
    if (!status && plan.survey.fresh)
        status =
            sbf_table_visit(theirs, &plan.survey.clock,
                            sbf_is_removable(ours) ? take_as_it_is : take_unless_held, &gathering);
    if (!status && sbf_is_removable(ours))
        gathering.table->directory[0]->keys += keys_of(theirs);
    if (!status && !unchanged)
        status = sbf_gathering_finish(gathering.table, demand.allowance, error);
    if (!status)
        result->settings.epsilon = limit;
    return sbf_filter_finish(out, result, status);
}

int sbf_table_merge(scalebloom *filter, const scalebloom *from, double limit,
                    scalebloom_error *error)
{
    scalebloom *result = NULL;
    int status = sbf_table_unite(&result, filter, from, limit, error);
    if (!status)
        sbf_table_take(sbf_table_of(filter), result);
    return status;
}

/* A key that both tables hold has an entry in each, and one of the two covers the other. The
 * intersection keeps the longer, so it covers just the digests that both tables do. */
#include "table/combine.h"
#include "table/gather.h"

#include <math.h>

struct pass {
    const struct sbf_table *other;
    bool takes_equals; /* so that an entry which both have is kept once */
    struct sbf_clock clock;
    uint64_t entries, keys;
    double covered;
    struct sbf_table *result; /* NULL while the entries are only being counted */
    scalebloom_error *error;
};

static int keep_if_covered(void *context, const struct sbf_entry *entry)
{
    struct pass *pass = context;
    const struct sbf_part *part = sbf_part_at(pass->other, entry->prefix.high);
    struct sbf_ages ages = sbf_ages_of(part, &pass->clock);
    struct sbf_cursor cursor =
        sbf_cursor_meeting(pass->other, part, sbf_home_of(part, entry->prefix.high), entry);
    /* It lasts for as long as it and some entry that covers it both do. */
    uint32_t freshest = UINT32_MAX;
    for (struct sbf_item item; sbf_cursor_next(&cursor, &item);) {
        struct sbf_entry outer = sbf_entry_of(part, item, ages.newest);
        if (item.age >= ages.oldest && sbf_entry_covers(&outer, entry) &&
            (pass->takes_equals || outer.length < entry->length) && outer.ticks_old < freshest)
            freshest = outer.ticks_old;
    }
    if (freshest == UINT32_MAX)
        return 0;
    struct sbf_entry kept = *entry;
    kept.ticks_old = freshest > entry->ticks_old ? freshest : entry->ticks_old;
    if (pass->result)
        return sbf_gathering_store(pass->result, &kept, pass->error);
    pass->entries++;
    pass->keys += entry->count;
    pass->covered += sbf_entry_coverage(entry, 0);
    return 0;
}

static int go_through(struct pass *pass, const struct sbf_table *a, const struct sbf_table *b)
{
    pass->other = b;
    pass->takes_equals = true;
    int status = sbf_table_visit(a, &pass->clock, keep_if_covered, pass);
    pass->other = a;
    pass->takes_equals = false;
    return status ? status : sbf_table_visit(b, &pass->clock, keep_if_covered, pass);
}

int sbf_table_intersect(scalebloom **out, const scalebloom *a, const scalebloom *b,
                        scalebloom_error *error)
{
    const struct sbf_table *ours = sbf_table_of(a), *theirs = sbf_table_of(b);
    int status = sbf_tables_match(ours, theirs, error);
    if (status)
        return status;
    struct pass pass = {.clock = sbf_later_clock(ours, theirs), .error = error};
    go_through(&pass, ours, theirs);
    double allowance = fmax(sbf_table_allowance(ours), sbf_table_allowance(theirs));
    double covered = pass.covered + sbf_hash_floor(&a->hash, (double)pass.entries);
    struct sbf_demand demand =
        sbf_demand_of(&a->settings, &a->hash, allowance, allowance - covered);
    demand.entries = pass.entries;
    demand.longest = sbf_longest_entry(ours, theirs);

    scalebloom *result = NULL;
    status = sbf_gathering_new(&result, a, pass.clock, demand, error);
    if (!status) {
        result->settings.epsilon = fmax(a->settings.epsilon, b->settings.epsilon);
        pass.result = sbf_table_of(result);
        pass.result->directory[0]->keys = (int64_t)pass.keys;
        status = go_through(&pass, ours, theirs);
    }
    if (!status)
        status = sbf_gathering_finish(pass.result, allowance, error);
    return sbf_filter_finish(out, result, status);
}

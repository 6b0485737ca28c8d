/* In what order adds hold the parts, when other threads are about. */
#include "table/calls.h"
#include "table/resize.h"
#include "table/sharing.h"
#include "table/sorted_run.h"

/* Parts fill evenly, so when one grows the others are about to. A thread that would have to wait
 * for one grows another meanwhile, a little early. A journal would not repeat that, and under
 * max_bytes it could take the room that another add needs. */
static void help_while_closed(struct sbf_table *table, const struct sbf_part *wanted)
{
    const struct sbf_directory *directory = sbf_directory_of(table);
    bool may_help = !table->handle.file && !table->handle.options.max_bytes &&
                    sbf_listed(wanted)->is_nearly_full;
    for (uint64_t i = 0; may_help && sbf_listed(wanted)->closers && !(i >> directory->depth); i++) {
        struct sbf_listed_part *other = directory->parts[i];
        if (!other->is_nearly_full || other->closers)
            continue;
        struct sbf_hold hold = sbf_hold_closed(table, sbf_range_start(i, directory->depth));
        if (sbf_listed(hold.part)->is_nearly_full)
            sbf_make_room(table, hold.part, NULL);
        sbf_hold_end(table, hold);
    }
}

static int add_in_order(struct sbf_table *table, struct sbf_run *run, bool *is_new)
{
    int status = 0;
    for (struct sbf_span span = {0}; !status && span.end < run->count;) {
        uint64_t high = run->digests[span.end].high;
        help_while_closed(table, sbf_part_at(table, high));
        struct sbf_hold hold = sbf_hold_closed(table, high);
        span = sbf_span_in(hold.part, run, span.end);
        status = sbf_kernel_of(table)->add_span(table, span, is_new);
        sbf_hold_end(table, hold);
    }
    return status;
}

/* One part's keys in a sorted run. */
struct group {
    struct sbf_part *part;
    uint16_t first, end;
};

/* Returns the number of groups, each with its claim, or 0 with none. Their buckets are on the way.
 */
static size_t claim_groups(struct group *groups, const struct sbf_table *table,
                           const struct sbf_run *run)
{
    const struct sbf_directory *directory = sbf_directory_of(table);
    size_t count = 0;
    bool holds = true;
    for (size_t first = 0, end = 0; holds && first < run->count; first = end) {
        struct sbf_part *part = sbf_part_in(directory, run->digests[first].high);
        while (end < run->count && sbf_part_in(directory, run->digests[end].high) == part)
            end++;
        if (end == first || !sbf_claim(part, (uint32_t)(end - first))) {
            holds = false;
            break;
        }
        groups[count++] = (struct group){part, (uint16_t)first, (uint16_t)end};
        for (size_t i = first; i < end; i++) {
            holds &= sbf_part_has_digest(part, run->digests[i].high);
            sbf_prefetch_home(part, sbf_home_of(part, run->digests[i].high));
        }
    }
    for (; !holds && count; count--)
        sbf_unclaim(groups[count - 1].part,
                    (uint32_t)(groups[count - 1].end - groups[count - 1].first));
    return count;
}

/* Each round takes the parts that are free. Only one that finds none waits. */
static void add_groups(struct sbf_table *table, struct group *groups, size_t count,
                       struct sbf_sorted_run *sorted)
{
    /* A part that has several groups must get them in order. */
    bool must_wait = false, keeps_order = false;
    for (size_t i = 1; i < count; i++)
        keeps_order |= groups[i].part->start <= groups[i - 1].part->start;
    for (size_t left = 0; count; must_wait = left == count, count = left) {
        left = 0;
        for (size_t i = 0; i < count; i++) {
            struct group group = groups[i];
            struct sbf_hold hold;
            if (!sbf_hold_claimed(&hold, table, group.part, (uint32_t)(group.end - group.first),
                                  keeps_order || (must_wait && i == 0))) {
                groups[left++] = group;
                continue;
            }
            sbf_kernel_of(table)->add_span(
                table, (struct sbf_span){&sorted->run, group.first, group.end}, sorted->answers);
            sbf_hold_end(table, hold);
        }
    }
}

/* It fails, with nothing added, if some part may have to grow. */
SBF_RARE bool add_part_by_part(struct sbf_table *table, const struct sbf_run *run, bool *is_new)
{
    struct sbf_sorted_run sorted;
    struct group groups[SBF_RUN];
    sbf_sort_by_part(&sorted, table, run);
    size_t count = claim_groups(groups, table, &sorted.run);
    add_groups(table, groups, count, &sorted);
    if (count)
        sbf_unsort_answers(is_new, &sorted);
    return count;
}

int sbf_table_add_run(scalebloom *filter, struct sbf_run *run, bool *is_new)
{
    struct sbf_table *table = sbf_table_of(filter);
    if (!table->seats)
        return sbf_kernel_of(table)->add_span(table, (struct sbf_span){run, 0, run->count}, is_new);
    bool is_spread = sbf_run_hash(run, SBF_RUN) > 1 && sbf_directory_of(table)->depth;
    return is_spread && add_part_by_part(table, run, is_new) ? 0 : add_in_order(table, run, is_new);
}

int sbf_table_add_beside_others(scalebloom *filter, scalebloom_digest digest)
{
    struct sbf_table *table = sbf_table_of(filter);
    struct sbf_part *part = sbf_part_at(table, digest.high);
    struct sbf_hold hold;
    bool has_claim = sbf_claim(part, 1);
    if (SBF_LIKELY(has_claim && sbf_part_has_digest(part, digest.high))) {
        sbf_prefetch_home(part, sbf_home_of(part, digest.high));
        sbf_hold_claimed(&hold, table, part, 1, true);
    } else {
        if (has_claim)
            sbf_unclaim(part, 1);
        help_while_closed(table, part);
        hold = sbf_hold_closed(table, digest.high);
    }
    int status = sbf_kernel_of(table)->add(filter, digest);
    sbf_hold_end(table, hold);
    return status;
}

/* Batches of lookups, and the sorting by part that batches of changes use too. */
#include "table/calls.h"
#include "table/sharing.h"
#include "table/sorted_run.h"

enum {
    /* A run is sorted by at most this many of its digests' top bits. */
    SORTED_BITS = 8
};

void sbf_sort_by_part(struct sbf_sorted_run *sorted, const struct sbf_table *table,
                      const struct sbf_run *run)
{
    const struct sbf_directory *directory = sbf_directory_of(table);
    uint32_t bits = (uint32_t)sbf_at_most(directory->depth, SORTED_BITS);
    /* A part that is listed several times is one group. */
    uint8_t groups[1 << SORTED_BITS] = {0}, keys[SBF_RUN];
    uint16_t starts[(1 << SORTED_BITS) + 1] = {0};
    const struct sbf_part *last = NULL;
    for (uint64_t i = 0; i < 1U << bits; i++) {
        const struct sbf_part *part = sbf_part_in(directory, sbf_range_start(i, bits));
        groups[i] = part == last ? groups[i - 1] : (uint8_t)i;
        last = part;
    }
    for (size_t i = 0; i < run->count; i++)
        keys[i] = groups[sbf_range_index(run->digests[i].high, bits)];
    for (size_t i = 0; i < run->count; i++)
        starts[keys[i] + 1]++;
    for (size_t i = 1; i < 1U << bits; i++)
        starts[i] += starts[i - 1];
    for (size_t i = 0; i < run->count; i++) {
        size_t at = starts[keys[i]]++;
        sorted->run.digests[at] = run->digests[i];
        sorted->origins[at] = (uint16_t)i;
    }
    sorted->run.count = sorted->run.hashed = run->count;
}

void sbf_unsort_answers(bool *answers, const struct sbf_sorted_run *sorted)
{
    for (size_t i = 0; i < sorted->run.count; i++)
        answers[sorted->origins[i]] = sorted->answers[i];
}

struct sbf_span sbf_span_in(const struct sbf_part *part, struct sbf_run *run, size_t first)
{
    size_t end = part->geometry.depth ? first + 1 : run->count;
    while (end < run->count && sbf_part_has_digest(part, run->digests[end].high))
        end++;
    return (struct sbf_span){run, first, end};
}

SBF_RARE void has_part_by_part(struct sbf_table *table, const struct sbf_run *run, bool *found)
{
    struct sbf_sorted_run sorted;
    sbf_sort_by_part(&sorted, table, run);
    for (struct sbf_span span = {0}; span.end < run->count;) {
        struct sbf_glance glance = sbf_glance_begin(table, sorted.run.digests[span.end].high);
        span = sbf_span_in(glance.part, &sorted.run, span.end);
        sbf_kernel_of(table)->has_span(table, span, sorted.answers);
        sbf_glance_end(glance);
    }
    sbf_unsort_answers(found, &sorted);
}

/* With other threads about, a run is hashed first, so the caller's hasher never runs under a lock.
 */
size_t sbf_table_has_run(const scalebloom *filter, struct sbf_run *run, bool *found,
                         bool expect_hits)
{
    (void)expect_hits;
    struct sbf_table *table = sbf_table_of(filter);
    struct sbf_glance glance = {0};
    if (table->seats)
        glance = sbf_glance_at_all(table, 2 * sbf_run_hash(run, SBF_RUN));
    if (table->seats && !glance.seat)
        has_part_by_part(table, run, found);
    else
        sbf_kernel_of(table)->has_span(table, (struct sbf_span){run, 0, run->count}, found);
    if (glance.seat)
        sbf_glance_end(glance);
    return sbf_count_true(found, run->count);
}

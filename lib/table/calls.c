#include "table/calls.h"

#include "table/kernel/kernel.h"
#include "table/resize.h"
#include "table/sharing.h"

enum {
    /* A run is sorted by at most this many of its digests' top bits. */
    SORTED_BITS = 8
};

/* A run with each part's keys side by side, still in their order. */
struct sorted_run {
    struct sbf_run run;
    uint16_t origins[SBF_RUN];
    bool answers[SBF_RUN];
};

static void sort_by_part(struct sorted_run *sorted, const struct sbf_table *table,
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

static void unsort_answers(bool *answers, const struct sorted_run *sorted)
{
    for (size_t i = 0; i < sorted->run.count; i++)
        answers[sorted->origins[i]] = sorted->answers[i];
}

/* The keys from `first` on, as far as they belong to a part that cannot be cut meanwhile. */
static struct sbf_span span_in(const struct sbf_part *part, struct sbf_run *run, size_t first)
{
    size_t end = part->geometry.depth ? first + 1 : run->count;
    while (end < run->count && sbf_part_has_digest(part, run->digests[end].high))
        end++;
    return (struct sbf_span){run, first, end};
}

SBF_RARE void has_part_by_part(struct sbf_table *table, const struct sbf_run *run, bool *found)
{
    struct sorted_run sorted;
    sort_by_part(&sorted, table, run);
    for (struct sbf_span span = {0}; span.end < run->count;) {
        struct sbf_glance glance = sbf_glance_begin(table, sorted.run.digests[span.end].high);
        span = span_in(glance.part, &sorted.run, span.end);
        table->kernel->has_span(table, span, sorted.answers);
        sbf_glance_end(glance);
    }
    unsort_answers(found, &sorted);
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
        table->kernel->has_span(table, (struct sbf_span){run, 0, run->count}, found);
    if (glance.seat)
        sbf_glance_end(glance);
    return sbf_count_true(found, run->count);
}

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
        span = span_in(hold.part, run, span.end);
        status = table->kernel->add_span(table, span, is_new);
        sbf_hold_end(table, hold);
    }
    return status;
}

/* One part's keys in a sorted run. */
struct share {
    struct sbf_part *part;
    uint16_t first, end;
};

/* Returns the number of shares, each with its claim, or 0 with none. Their buckets are on the way.
 */
static size_t claim_shares(struct share *shares, const struct sbf_table *table,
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
        shares[count++] = (struct share){part, (uint16_t)first, (uint16_t)end};
        for (size_t i = first; i < end; i++) {
            holds &= sbf_part_has_digest(part, run->digests[i].high);
            sbf_prefetch_home(part, sbf_home_of(part, run->digests[i].high));
        }
    }
    for (; !holds && count; count--)
        sbf_unclaim(shares[count - 1].part,
                    (uint32_t)(shares[count - 1].end - shares[count - 1].first));
    return count;
}

/* Each round takes the parts that are free. Only one that finds none waits. */
static void add_shares(struct sbf_table *table, struct share *shares, size_t count,
                       struct sorted_run *sorted)
{
    /* A part that has several shares must get them in order. */
    bool must_wait = false, keeps_order = false;
    for (size_t i = 1; i < count; i++)
        keeps_order |= shares[i].part->start <= shares[i - 1].part->start;
    for (size_t left = 0; count; must_wait = left == count, count = left) {
        left = 0;
        for (size_t i = 0; i < count; i++) {
            struct share share = shares[i];
            struct sbf_hold hold;
            if (!sbf_hold_claimed(&hold, table, share.part, (uint32_t)(share.end - share.first),
                                  keeps_order || (must_wait && i == 0))) {
                shares[left++] = share;
                continue;
            }
            table->kernel->add_span(table, (struct sbf_span){&sorted->run, share.first, share.end},
                                    sorted->answers);
            sbf_hold_end(table, hold);
        }
    }
}

/* It fails, with nothing added, if some part may have to grow. */
SBF_RARE bool add_part_by_part(struct sbf_table *table, const struct sbf_run *run, bool *is_new)
{
    struct sorted_run sorted;
    struct share shares[SBF_RUN];
    sort_by_part(&sorted, table, run);
    size_t count = claim_shares(shares, table, &sorted.run);
    add_shares(table, shares, count, &sorted);
    if (count)
        unsort_answers(is_new, &sorted);
    return count;
}

int sbf_table_add_run(scalebloom *filter, struct sbf_run *run, bool *is_new)
{
    struct sbf_table *table = sbf_table_of(filter);
    if (!table->seats)
        return table->kernel->add_span(table, (struct sbf_span){run, 0, run->count}, is_new);
    bool is_spread = sbf_run_hash(run, SBF_RUN) > 1 && sbf_directory_of(table)->depth;
    return is_spread && add_part_by_part(table, run, is_new) ? 0 : add_in_order(table, run, is_new);
}

static int add_beside_others(scalebloom *filter, scalebloom_digest digest)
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
    int status = table->kernel->add(filter, digest);
    sbf_hold_end(table, hold);
    return status;
}

/* An entry that has run out of bits lies in several homes, and a remove takes only one copy. So
 * once the last key is gone, whatever is left is dropped. This alone holds all the parts at once.
 */
static void count_keys_again(struct sbf_table *table)
{
    int64_t keys = 0;
    double allowance = 0;
    uint64_t start = 0;
    do {
        struct sbf_part *part = sbf_hold_closed(table, start).part;
        keys += part->keys;
        allowance += part->allowance * sbf_share_of(part->geometry.depth);
        start = sbf_part_end(part);
    } while (start);
    table->least_keys = keys;
    SBF_EACH_PART (part, table) {
        if (keys != 0)
            break;
        memset(part->heads, 0, sbf_block_size(part->geometry));
        sbf_spill_release(part, sbf_allocator_of(table));
        part->keys = part->entries = 0;
        part->surplus = 0;
        part->allowance = allowance;
        sbf_table_recharge(table, part);
        sbf_shrink(table, part);
    }
    sbf_hold_end(table, (struct sbf_hold){.part = sbf_part_at(table, 0)});
}

/* Under a hold. It tells whether the keys are to be counted again, once that has ended. */
SBF_INLINE bool note_removes(struct sbf_table *table, int64_t gone)
{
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
        span = table->seats ? span_in(hold.part, run, span.end)
                            : (struct sbf_span){run, span.end, run->count};
        int64_t least = table->least_keys;
        span.end = sbf_at_most(span.first + (uint64_t)(least > 1 ? least : 1), span.end);
        table->kernel->remove_span(table, span, removed);
        span.end = sbf_at_most(span.end, run->count);
        size_t gone = sbf_count_true(removed + span.first, span.end - span.first);
        bool may_be_empty = note_removes(table, (int64_t)gone);
        sbf_hold_end(table, hold);
        if (may_be_empty)
            count_keys_again(table);
    }
}

static int remove_alone(scalebloom *filter, scalebloom_digest digest)
{
    struct sbf_table *table = sbf_table_of(filter);
    int removed = table->kernel->remove(table, digest);
    if (note_removes(table, removed))
        count_keys_again(table);
    return removed;
}

SBF_RARE void remove_part_by_part(struct sbf_table *table, const struct sbf_run *run, bool *removed)
{
    struct sorted_run sorted;
    sort_by_part(&sorted, table, run);
    remove_in_order(table, &sorted.run, sorted.answers);
    unsort_answers(removed, &sorted);
}

void sbf_table_remove_run(scalebloom *filter, struct sbf_run *run, bool *removed)
{
    struct sbf_table *table = sbf_table_of(filter);
    if (table->seats && sbf_run_hash(run, SBF_RUN) > 1 && sbf_directory_of(table)->depth &&
        table->least_keys > SBF_RUN)
        remove_part_by_part(table, run, removed);
    else
        remove_in_order(table, run, removed);
}

void sbf_table_follow(struct sbf_table *table, struct sbf_clock clock)
{
    bool ages_move = clock.tick != table->clock.tick || clock.live_ticks != table->clock.live_ticks;
    table->clock = clock;
    table->tidy &= !ages_move;
    for (uint64_t start = 0; ages_move; ages_move = start != 0) {
        struct sbf_hold hold = sbf_hold_closed(table, start);
        sbf_part_follow(hold.part, &clock);
        start = sbf_part_end(hold.part);
        sbf_hold_end(table, hold);
    }
}

/* Shrinks the first part from which many entries have expired, and tells whether there was one. */
static bool shrink_one(struct sbf_table *table)
{
    bool found = false;
    uint64_t start = 0;
    do {
        struct sbf_hold hold = sbf_hold_closed(table, start);
        found = sbf_part_has_faded(hold.part);
        if (found)
            sbf_shrink(table, hold.part);
        start = sbf_part_end(hold.part);
        sbf_hold_end(table, hold);
    } while (start && !found);
    return found;
}

bool sbf_table_set_time(scalebloom *filter, uint64_t now)
{
    struct sbf_table *table = sbf_table_of(filter);
    sbf_lock(filter->lock);
    bool changed = !table->clock.is_set || now > table->clock.time;
    if (changed)
        sbf_table_follow(table, sbf_clock_at(now, filter->settings.window));
    /* One part a call, so that no call takes long. */
    if (!table->tidy && !filter->read_only) {
        table->tidy = !shrink_one(table);
        changed |= !table->tidy;
    }
    sbf_unlock(filter->lock);
    return changed;
}

size_t sbf_table_first_bytes(const struct sbf_hash *hash, const struct sbf_handle_options *options)
{
    return sbf_filter_handle_bytes(sbf_scheme_table.kind, hash) +
           (options->flags & SCALEBLOOM_CONCURRENT ? sizeof(struct sbf_seats) : 0);
}

int sbf_table_start(struct sbf_table *table, struct sbf_clock clock, scalebloom_error *error)
{
    const struct sbf_table_kernel *kernels[] = {
        [SCALEBLOOM_KERNEL_PORTABLE] = sbf_table_portable,
        [SCALEBLOOM_KERNEL_AVX2] = sbf_table_avx2,
        [SCALEBLOOM_KERNEL_AVX512] = sbf_table_avx2,
        [SCALEBLOOM_KERNEL_NEON] = sbf_table_neon,
    };
    scalebloom *filter = &table->handle;
    table->clock = clock;
    table->bytes = sbf_table_first_bytes(&filter->hash, &filter->options);
    table->kernel = kernels[filter->options.kernel];
    filter->options.kernel = table->kernel->id;
    filter->has = filter->lock ? table->kernel->has_beside_others : table->kernel->has;
    filter->add = filter->lock ? add_beside_others : table->kernel->add;
    if (filter->settings.flags & SCALEBLOOM_REMOVABLE && !filter->lock)
        filter->remove = remove_alone;
    void *seats = NULL;
    int status = filter->lock ? sbf_allocate(sbf_allocator_of(table), sizeof *table->seats, true,
                                             &seats, error)
                              : 0;
    table->seats = seats;
    return status;
}

void sbf_table_release(scalebloom *filter)
{
    struct sbf_table *table = sbf_table_of(filter);
    sbf_table_release_parts(table);
    sbf_release(sbf_allocator_of(table), table->seats, sizeof *table->seats);
}

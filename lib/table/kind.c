/* The table as a kind of filter: making one from a request, and its table of operations. */
#include "base/error.h"
#include "entries/combine.h"
#include "table/build.h"
#include "table/calls.h"
#include "table/kernel/kernel.h"
#include "table/measure.h"
#include "table/merge.h"
#include "table/native.h"
#include "table/resize.h"
#include "table/sharing.h"
#include "table/spill.h"

#include <math.h>

static size_t first_bytes(const struct sbf_hash *hash, const struct sbf_handle_options *options)
{
    return sbf_filter_handle_bytes(sbf_scheme_table.kind, hash) +
           (options->flags & SCALEBLOOM_CONCURRENT ? sizeof(struct sbf_seats) : 0);
}

int sbf_table_start(struct sbf_table *table, struct sbf_clock clock, scalebloom_error *error)
{
    const struct sbf_table_kernel *kernel = sbf_kernel_of(table);
    scalebloom *filter = &table->handle;
    table->clock = clock;
    table->bytes = first_bytes(&filter->hash, &filter->options);
    filter->options.kernel = kernel->id;
    filter->has = filter->lock ? kernel->has_beside_others : kernel->has;
    filter->add = filter->lock ? sbf_table_add_beside_others : kernel->add;
    table->part_count = 0;
    /* A table that is built a second time has its seats. */
    void *seats = table->seats;
    int status = filter->lock && !seats ? sbf_allocate(sbf_allocator_of(table),
                                                       sizeof *table->seats, true, &seats, error)
                                        : 0;
    table->seats = seats;
    return status;
}

static void release(scalebloom *filter)
{
    struct sbf_table *table = sbf_table_of(filter);
    sbf_table_release_parts(table);
    sbf_release(sbf_allocator_of(table), table->seats, sizeof *table->seats);
}

static struct sbf_demand first_demand(const struct sbf_settings *settings,
                                      const struct sbf_hash *hash)
{
    double allowance = sbf_first_allowance(settings);
    return sbf_demand_of(settings, hash, allowance, allowance);
}

int sbf_table_check_settings(const struct sbf_settings *settings, scalebloom_error *error)
{
    if (!settings->growing)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "a table is never fixed");
    if (settings->window && settings->flags & SCALEBLOOM_REMOVABLE)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL,
                        "a filter cannot both be removable and have a window");
    if (!settings->window && settings->flags & SCALEBLOOM_UNIX_TIME)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "SCALEBLOOM_UNIX_TIME needs a window");
    return 0;
}

static int settle(struct sbf_settings *settings, const struct sbf_request *request,
                  scalebloom_error *error)
{
    const scalebloom_options *given = request->given;
    if (request->form != SBF_GROWING)
        return SBF_FAIL(error, SCALEBLOOM_ENOTSUP,
                        "a table is never fixed; use scalebloom_create, or the blocked scheme");
    if (given->growth != 0 || given->tightening != 0)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL,
                        "a table has no %s; that is for the chain's stages",
                        given->growth != 0 ? "growth" : "tightening");
    struct sbf_demand demand = first_demand(settings, &(struct sbf_hash){0});
    if (!sbf_allowance_fits(&demand))
        return SBF_FAIL(error, SCALEBLOOM_EINVAL,
                        "epsilon over shards is %.3g, too small for a table's widest slot; use the "
                        "blocked scheme",
                        demand.allowance);
    return sbf_table_check_settings(settings, error);
}

static int first_geometry(struct sbf_geometry *geometry, const struct sbf_settings *settings,
                          const struct sbf_hash *hash, scalebloom_error *error)
{
    *geometry = (struct sbf_geometry){.age_bits = settings->window ? SBF_AGE_BITS : 0};
    return sbf_plan_parts(geometry, settings->n, first_demand(settings, hash), error);
}

static int start_empty(scalebloom *filter, struct sbf_clock clock, scalebloom_error *error)
{
    struct sbf_geometry geometry;
    double allowance = sbf_storable_allowance(filter, sbf_first_allowance(&filter->settings), 0);
    sbf_table_of(filter)->owns_count = true;
    int status = sbf_table_start(sbf_table_of(filter), clock, error);
    if (!status)
        status = first_geometry(&geometry, &filter->settings, &filter->hash, error);
    return status ? status : sbf_table_fill(sbf_table_of(filter), geometry, allowance, error);
}

static int create(scalebloom *filter, const struct sbf_request *request, scalebloom_error *error)
{
    (void)request;
    return start_empty(filter, sbf_clock_unset(), error);
}

static int clear(scalebloom *filter)
{
    scalebloom *empty = NULL;
    int status = sbf_filter_new_like(&empty, filter, NULL);
    if (!status)
        status = start_empty(empty, sbf_table_of(filter)->clock, NULL);
    if (status)
        sbf_filter_free(empty);
    else
        sbf_table_take(filter, empty);
    return status;
}

static int copy_part(struct sbf_table *table, const struct sbf_part *model, scalebloom_error *error)
{
    const scalebloom_allocator *allocator = sbf_allocator_of(table);
    size_t size = sbf_block_size(model->geometry), spill_size = sbf_spill_size(model);
    unsigned char *block = NULL;
    int status = sbf_table_check_room(table, NULL, size + spill_size, error);
    if (!status)
        status = sbf_duplicate(allocator, model->heads, size, size, &block, error);
    if (status)
        return status;
    struct sbf_part part = *model;
    sbf_part_lay_out(&part, model->geometry, block);
    part.is_borrowed = part.spill.is_borrowed = false;
    status = sbf_duplicate(allocator, model->spill.cells, spill_size, spill_size, &part.spill.cells,
                           error);
    if (status) {
        sbf_part_release(&part, allocator);
        return status;
    }
    /* A view that was not verified has not counted them. */
    sbf_spill_recount(&part);
    return sbf_table_adopt(table, &part, error);
}

static int copy(scalebloom *filter, const scalebloom *from, scalebloom_error *error)
{
    struct sbf_table *table = sbf_table_of(filter);
    int status = sbf_table_start(table, sbf_clock_unset(), error);
    /* Beside other threads the parts are copied at different times. */
    table->owns_count = sbf_table_of(from)->owns_count && !from->lock;
    SBF_READ_EACH_PART (part, sbf_table_of(from))
        status = status ? status : copy_part(table, part, error);
    /* The time is taken last, so that no part is ahead of it. */
    if (!status)
        sbf_table_follow(filter, sbf_table_clock(from));
    return status;
}

/* Follows one part through its steps, with margins for all that is left to chance: how evenly the
 * keys fall on the parts, how many spill, and how many come to stand in several homes. */
static int estimate_bytes(const struct sbf_recipe *recipe, uint64_t keys, uint64_t *bytes,
                          scalebloom_error *error)
{
    struct sbf_geometry geometry;
    struct sbf_demand demand = first_demand(&recipe->settings, &recipe->hash);
    int status = first_geometry(&geometry, &recipe->settings, &recipe->hash, error);
    double covered = 0, entries = 0; /* by the table, and in a part */
    while (!status) {
        double share = ldexp((double)keys, -geometry.depth);
        double most = share * (1 + covered / 8) + (geometry.depth ? 6 * sqrt(share) : 0);
        if (most <= sbf_entry_limit(geometry))
            break;
        struct sbf_geometry old = geometry;
        double added = ldexp(sbf_entry_limit(old) - entries, old.depth);
        covered += ldexp(added, -(int)sbf_full_length(old)) + sbf_hash_floor(&recipe->hash, added);
        demand.entries = sbf_entry_limit(old);
        demand.left = demand.allowance - covered;
        status = sbf_plan_growth(&geometry, demand, error);
        entries = ldexp(sbf_entry_limit(old), old.depth - geometry.depth);
    }
    if (!status)
        *bytes = first_bytes(&recipe->hash, &recipe->options) +
                 sbf_directories_bytes(geometry.depth) +
                 ((uint64_t)(sbf_listing_bytes() + sbf_block_size(geometry) +
                             sbf_spill_size_at_most(geometry))
                  << geometry.depth);
    return status;
}

static int check_spill(const struct sbf_table *table, const struct sbf_part *part,
                       scalebloom_error *error)
{
    for (uint32_t i = 0; i < part->spill.capacity; i++) {
        struct sbf_item item = sbf_spill_read(part, i);
        if (item.count && sbf_spill_crowded(part, item.home))
            return SBF_FAIL(error, SCALEBLOOM_ELIMIT,
                            "keys crowd one bucket past the limit of %d; their digests are not "
                            "random, so use another seed",
                            SBF_MAX_SPILL_SEARCH);
    }
    size_t bytes = sbf_block_size(part->geometry) + sbf_spill_size_with(part, 1);
    return sbf_spill_room(part) ? 0 : sbf_table_check_room(table, part, bytes, error);
}

static int check_growth(const scalebloom *filter, scalebloom_error *error)
{
    const struct sbf_table *table = sbf_table_of(filter);
    int status = 0;
    SBF_READ_EACH_PART (part, table) {
        if (!status)
            status = check_spill(table, part, error);
        if (!status)
            status = sbf_check_step(table, part, error);
    }
    return status;
}

/* It reckons with the worst: that every key goes to one part and spills there, and that the other
 * parts' spills grow as much meanwhile. */
static uint64_t room(const scalebloom *filter, double rate)
{
    (void)rate;
    const struct sbf_table *table = sbf_table_of(filter);
    size_t most = filter->options.max_bytes;
    uint64_t least = UINT64_MAX;
    if (!most && filter->hash.bits == SBF_DIGEST_BITS)
        return least;
    SBF_READ_EACH_PART (part, table) {
        uint32_t live = sbf_part_live_entries(part),
                 keys = part->limit - (uint32_t)sbf_at_most(live, part->limit);
        while (keys > sbf_spill_room(part) &&
               sbf_table_check_room(
                   table, NULL, (uint64_t)2 * table->part_count * sbf_spill_size_with(part, keys),
                   NULL))
            keys /= 2;
        if (!keys && !check_spill(table, part, NULL) &&
            (live < part->limit || !sbf_check_step(table, part, NULL)))
            keys = 1;
        least = keys < least ? keys : least;
    }
    return least;
}

static bool same_parts(const struct sbf_part *a, const struct sbf_part *b)
{
    unsigned char ours[SBF_PART_HEADER], theirs[SBF_PART_HEADER];
    sbf_describe_part(a, ours);
    sbf_describe_part(b, theirs);
    return memcmp(ours, theirs, sizeof ours) == 0 &&
           memcmp(a->heads, b->heads, sbf_block_size(a->geometry)) == 0 &&
           (!a->spill.capacity || memcmp(a->spill.cells, b->spill.cells, sbf_spill_size(a)) == 0);
}

/* The tables' parts are taken in the order of their addresses, so two threads cannot deadlock. */
static bool same_contents(const scalebloom *a, const scalebloom *b)
{
    const struct sbf_table *first = sbf_table_of((uintptr_t)a < (uintptr_t)b ? a : b);
    const struct sbf_table *second = sbf_table_of((uintptr_t)a < (uintptr_t)b ? b : a);
    struct sbf_clock ours = sbf_table_clock(a), theirs = sbf_table_clock(b);
    bool same = ours.is_set == theirs.is_set && ours.time == theirs.time;
    if (a == b)
        return true;
    SBF_READ_EACH_PART (part, first) {
        const struct sbf_part *other = sbf_read_begin(second, part->start);
        same = same && same_parts(part, other);
        sbf_read_end(second, other);
    }
    return same;
}

static const struct sbf_kind kind = {
    .name = "table",
    .advice = "use a union",
    .size = sizeof(struct sbf_table),
    .settle = settle,
    .estimate_bytes = estimate_bytes,
    .copy = copy,
    .release = release,
    .has_run = sbf_table_has_run,
    .totals = sbf_table_totals,
    .rate = sbf_table_rate,
    .expected_rate = sbf_table_expected_rate,
    .native_size = sbf_table_native_size,
    .write = sbf_table_write,
    .read = sbf_table_read,
    .mend = sbf_table_mend,
    .same_contents = same_contents,
    .union_rate = sbf_entries_union_rate,
    .unite = sbf_table_unite,
    .intersect = sbf_entries_intersect,
    .create = create,
    .add_run = sbf_table_add_run,
    .check_growth = check_growth,
    .room = room,
    .take = sbf_table_take,
    .clock = sbf_table_clock,
    .put_clock = sbf_table_follow,
    .merge = sbf_table_merge,
    .clear = clear,
    .remove_run = sbf_table_remove_run,
    .remove_alone = sbf_table_remove_alone,
    .set_time = sbf_table_set_time,
    .set_window = sbf_table_set_window,
    .entries = &sbf_table_entry_calls,
};

const struct sbf_scheme sbf_scheme_table = {SCALEBLOOM_SCHEME_TABLE, "table",      &kind,
                                            &sbf_hash_xxh3,          .version = 2, .grows = true};

#include "table/calls.h"

#include "table/kernel/kernel.h"
#include "table/resize.h"

static bool has_under_lock(const scalebloom *filter, scalebloom_digest digest)
{
    sbf_lock_shared(filter->lock);
    bool held = sbf_table_of(filter)->kernel->has(filter, digest);
    sbf_unlock_shared(filter->lock);
    return held;
}

static int add_under_lock(scalebloom *filter, scalebloom_digest digest)
{
    sbf_lock(filter->lock);
    int status = sbf_table_of(filter)->kernel->add(filter, digest);
    sbf_unlock(filter->lock);
    return status;
}

void sbf_table_choose_calls(struct sbf_table *table)
{
    const struct sbf_table_kernel *kernels[] = {
        [SCALEBLOOM_KERNEL_PORTABLE] = sbf_table_portable,
        [SCALEBLOOM_KERNEL_AVX2] = sbf_table_avx2,
        [SCALEBLOOM_KERNEL_AVX512] = sbf_table_avx2,
        [SCALEBLOOM_KERNEL_NEON] = sbf_table_neon,
    };
    scalebloom *filter = &table->handle;
    table->kernel = kernels[filter->options.kernel];
    filter->options.kernel = table->kernel->id;
    filter->has = filter->lock ? has_under_lock : table->kernel->has;
    filter->add = filter->lock ? add_under_lock : table->kernel->add;
}

/* Threads hash side by side, and so the caller's hasher never runs under the lock. */
static void lock_for_run(const scalebloom *filter, struct sbf_run *run, bool writing)
{
    if (filter->lock)
        sbf_run_hash(run, SBF_RUN);
    sbf_lock_take(filter->lock, writing);
}

int sbf_table_add_run(scalebloom *filter, struct sbf_run *run, bool *is_new)
{
    lock_for_run(filter, run, true);
    int status = sbf_table_of(filter)->kernel->add_run(filter, run, is_new);
    sbf_unlock(filter->lock);
    return status;
}

int sbf_table_remove_run(scalebloom *filter, struct sbf_run *run, bool *removed)
{
    lock_for_run(filter, run, true);
    int status = sbf_table_of(filter)->kernel->remove_run(filter, run, removed);
    sbf_unlock(filter->lock);
    return status;
}

size_t sbf_table_has_run(const scalebloom *filter, struct sbf_run *run, bool *found,
                         bool expect_hits)
{
    (void)expect_hits;
    lock_for_run(filter, run, false);
    size_t hits = sbf_table_of(filter)->kernel->has_run(filter, run, found);
    sbf_unlock_shared(filter->lock);
    return hits;
}

void sbf_table_follow(struct sbf_table *table, struct sbf_clock clock)
{
    bool ages_move = clock.tick != table->clock.tick || clock.live_ticks != table->clock.live_ticks;
    table->clock = clock;
    if (!ages_move)
        return;
    table->tidy = false;
    SBF_EACH_PART (part, table)
        sbf_part_follow(part, &clock);
}

int sbf_table_set_time(scalebloom *filter, uint64_t now)
{
    struct sbf_table *table = sbf_table_of(filter);
    sbf_lock(filter->lock);
    bool changed = !table->clock.is_set || now > table->clock.time;
    if (changed)
        sbf_table_follow(table, sbf_clock_at(now, filter->settings.window));
    /* One part a call, so that no call takes long. */
    if (!table->tidy && !filter->read_only) {
        table->tidy = !sbf_tidy(table);
        changed |= !table->tidy;
    }
    sbf_unlock(filter->lock);
    return changed;
}

#include "chain/run.h"

static struct sbf_pending all_keys(struct sbf_run *run, uint16_t indexes[SBF_RUN])
{
    for (size_t i = 0; i < SBF_RUN; i++)
        indexes[i] = (uint16_t)i;
    return (struct sbf_pending){run->digests, indexes, sbf_run_hash(run, SBF_RUN)};
}

/* Drops the keys that one of the stages from `first` up to `end` holds. */
static void sift(const scalebloom *filter, size_t first, size_t end, struct sbf_pending *keys,
                 bool *is_new)
{
    if (first >= end || !keys->count)
        return;
    struct sbf_stages stages = {sbf_stages_of(filter).at + first, end - first};
    sbf_chain_of(filter)->probes->sift(stages, keys, is_new, false);
    *keys = sbf_keep_answered(*keys, is_new, true, keys->indexes);
}

/* Places keys in the stage until it is full or they run out. */
static void fill(const scalebloom *filter, struct sbf_stage *stage, struct sbf_pending *keys,
                 bool *is_new)
{
    while (keys->count && sbf_room(filter, stage)) {
        struct sbf_pending taken = *keys;
        taken.count = sbf_at_most(sbf_room(filter, stage), keys->count);
        stage->count += sbf_chain_of(filter)->probes->insert(stage, &taken, is_new);
        keys->indexes += taken.count;
        keys->count -= taken.count;
    }
}

static int raise_fixed_limit(scalebloom *filter)
{
    uint64_t count = sbf_stages_of(filter).at->count;
    uint64_t room = filter->options.flags & SCALEBLOOM_NO_OVERFILL
                        ? sbf_room_before_overfull(filter)
                        : UINT64_MAX;
    /* A damaged file may give the highest count, which is lowered so that the next add can count.
     */
    sbf_stages_of(filter).at->count -= room && count == UINT64_MAX;
    sbf_chain_of(filter)->fixed_limit = sbf_saturating_add(count, room);
    return room ? 0 : SCALEBLOOM_ELIMIT;
}

/* Moves on from a full stage. */
static int open_next(scalebloom *filter)
{
    if (!filter->settings.growing)
        return raise_fixed_limit(filter);
    size_t next = sbf_open_index(filter) + 1;
    int status = next == sbf_stages_of(filter).count ? sbf_chain_grow(filter, NULL) : 0;
    if (!status)
        atomic_store_explicit(&sbf_chain_of(filter)->open, next, memory_order_release);
    return status;
}

/* The keys have been sifted through the stages before `sifted`, which cannot have changed since. */
static int place(scalebloom *filter, struct sbf_pending *keys, size_t sifted, bool *is_new)
{
    size_t open = sbf_open_index(filter);
    sift(filter, sifted, open, keys, is_new);
    /* Only a union leaves stages after the open one. None changes before its own turn. */
    sift(filter, open + 1, sbf_stages_of(filter).count, keys, is_new);
    /* Otherwise a fixed filter's first run would be looked up whole, as for a full stage. */
    if (!filter->settings.growing && !sbf_chain_of(filter)->fixed_limit)
        raise_fixed_limit(filter);
    for (;; open = sbf_open_index(filter)) {
        fill(filter, &sbf_stages_of(filter).at[open], keys, is_new);
        sift(filter, open, open + 1, keys, is_new);
        int status = keys->count ? open_next(filter) : 0;
        if (status || !keys->count)
            return status;
    }
}

/* A failure leaves in `keys` those that are not in. */
static int add(scalebloom *filter, struct sbf_pending *keys, bool *is_new)
{
    size_t closed = sbf_open_index(filter);
    /* Most of an add is this lookup, which threads do side by side. They take in the open stage
     * too, so that its lines are in cache while the lock is held, and repeats need no lock. */
    sift(filter, 0, filter->lock ? sbf_stages_of(filter).count : closed, keys, is_new);
    if (!keys->count)
        return 0;
    sbf_lock(filter->lock);
    int status = place(filter, keys, closed, is_new);
    sbf_unlock(filter->lock);
    return status;
}

static int add_distinct(scalebloom *filter, struct sbf_run *run, bool *is_new)
{
    /* The caller's hasher never runs under the lock. */
    if (filter->lock)
        sbf_run_hash(run, SBF_RUN);
    int status = 0;
    size_t done = 0;
    sbf_lock(filter->lock);
    while (!status && done < sbf_run_hash(run, done + 1)) {
        struct sbf_stage *open = &sbf_stages_of(filter).at[sbf_open_index(filter)];
        size_t most = done + sbf_at_most(sbf_room(filter, open), SBF_RUN);
        sbf_chain_of(filter)->probes->set(open, run, done, most);
        size_t end = sbf_at_most(most, run->count);
        open->count += end - done;
        status = end == done ? open_next(filter) : 0;
        done = end;
    }
    sbf_unlock(filter->lock);
    memset(is_new, true, run->count = done);
    return status;
}

int sbf_chain_add_run(scalebloom *filter, struct sbf_run *run, bool *is_new)
{
    if (sbf_has_distinct_keys(filter))
        return add_distinct(filter, run, is_new);
    uint16_t indexes[SBF_RUN];
    struct sbf_pending keys = all_keys(run, indexes);
    size_t count = keys.count;
    int status = add(filter, &keys, is_new);
    if (status) {
        run->count = keys.indexes[0];
        memset(is_new + run->count, false, count - run->count);
    }
    return status;
}

int sbf_chain_add_slowly(scalebloom *filter, scalebloom_digest digest)
{
    bool is_new = false;
    struct sbf_run run;
    sbf_run_of_one(&run, digest);
    int status = sbf_chain_add_run(filter, &run, &is_new);
    return status ? status : is_new;
}

size_t sbf_chain_has_run(const scalebloom *filter, struct sbf_run *run, bool *found,
                         bool expect_hits)
{
    uint16_t indexes[SBF_RUN];
    struct sbf_pending keys = all_keys(run, indexes);
    size_t count = keys.count;
    bool absent[SBF_RUN];
    sbf_chain_of(filter)->probes->sift(sbf_stages_of(filter), &keys, absent, expect_hits);
    sbf_invert(found, absent, count);
    return count - sbf_count_true(absent, count);
}

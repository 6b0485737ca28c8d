#include "insert.h"

#include "chain.h"

/* The keys from `next` on are still to be placed. */
struct run {
    const scalebloom_digest *digests;
    bool *held;
    size_t next, count;
};

static void sift(const scalebloom *filter, size_t first, size_t end, const struct run *run)
{
    if (first < end)
        filter->probes->sift(sbf_stages_of(filter).at + first, end - first,
                             run->digests + run->next, run->count - run->next,
                             run->held + run->next);
}

/* Moves on to the next key that no stage is known to hold, and tells whether there is one. */
static bool skip_held(struct run *run)
{
    while (run->next < run->count && run->held[run->next])
        run->next++;
    return run->next < run->count;
}

/* Places keys in the stage until it is full or they run out. */
static void fill(const scalebloom *filter, struct sbf_stage *stage, struct run *run)
{
    uint16_t picks[SBF_RUN];
    for (uint64_t room = 0; run->next < run->count && (room = sbf_room(filter, stage)) > 0;) {
        size_t picked = 0;
        size_t i = run->next;
        for (; i < run->count && picked < room; i++) {
            picks[picked] = (uint16_t)i;
            picked += !run->held[i];
        }
        run->next = i;
        stage->count += filter->probes->insert(stage, run->digests, picks, picked, run->held);
    }
}

/* The keys have been sifted through the stages before `sifted`, which cannot have changed since. */
static int place(scalebloom *filter, struct run *run, size_t sifted)
{
    size_t open = atomic_load_explicit(&filter->open, memory_order_relaxed);
    sift(filter, sifted, open, run);
    /* Only a union leaves stages after the open one. None changes before its own turn. */
    sift(filter, open + 1, sbf_stages_of(filter).count, run);
    for (;;) {
        fill(filter, &sbf_stages_of(filter).at[open], run);
        if (run->next == run->count)
            return 0;
        sift(filter, open, open + 1, run);
        if (!skip_held(run))
            return 0;
        if (++open == sbf_stages_of(filter).count) {
            int status = sbf_chain_grow(filter, NULL);
            if (status)
                return status;
        }
        atomic_store_explicit(&filter->open, open, memory_order_release);
    }
}

int sbf_insert(scalebloom *filter, const scalebloom_digest *digests, size_t count, bool *held,
               size_t *done)
{
    struct run run = {digests, memset(held, 0, count), 0, count};
    size_t closed = atomic_load_explicit(&filter->open, memory_order_acquire);
    /* Most of an add is this lookup, which threads do side by side. They take in the open stage
     * too, so that its lines are in cache while the lock is held, and repeats need no lock. */
    sift(filter, 0, filter->lock ? sbf_stages_of(filter).count : closed, &run);
    int status = 0;
    if (skip_held(&run)) {
        sbf_lock(filter);
        status = place(filter, &run, closed);
        sbf_unlock(filter);
    }
    *done = run.next;
    return status;
}

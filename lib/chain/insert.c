#include "chain/insert.h"

#include "chain/chain.h"
#include "core/lock.h"

/* The keys that are still to be placed, and that no stage is known to hold. */
struct pending {
    const scalebloom_digest *digests;
    sbf_pick *picks;
    size_t count;
    bool *is_new;
};

static void sift(const scalebloom *filter, size_t first, size_t end, struct pending *keys)
{
    const struct sbf_stage *stages = sbf_stages_of(filter).at + first;
    if (first >= end || keys->count == 0)
        return;
    if (keys->count == 1)
        keys->count = !filter->probes->has(stages, end - first, keys->digests[keys->picks[0]]);
    else
        keys->count = filter->probes->sift(stages, end - first, keys->digests, keys->picks,
                                           keys->count, false);
}

/* Places keys in the stage until it is full or they run out. */
static void fill(const scalebloom *filter, struct sbf_stage *stage, struct pending *keys)
{
    for (size_t taken = 0; (taken = sbf_at_most(sbf_room(filter, stage), keys->count)) > 0;) {
        const sbf_pick *picks = keys->picks;
        bool *is_new = keys->is_new;
        size_t added = filter->probes->insert(stage, keys->digests, keys->picks, taken);
        stage->count += added;
        for (size_t i = 0; is_new && i < added; i++)
            is_new[picks[i]] = true;
        keys->picks += taken;
        keys->count -= taken;
    }
}

/* The keys have been sifted through the stages before `sifted`, which cannot have changed since. */
static int place(scalebloom *filter, struct pending *keys, size_t sifted)
{
    size_t open = atomic_load_explicit(&filter->open, memory_order_relaxed);
    sift(filter, sifted, open, keys);
    /* Only a union leaves stages after the open one. None changes before its own turn. */
    sift(filter, open + 1, sbf_stages_of(filter).count, keys);
    for (;;) {
        fill(filter, &sbf_stages_of(filter).at[open], keys);
        sift(filter, open, open + 1, keys);
        if (!keys->count)
            return 0;
        if (++open == sbf_stages_of(filter).count) {
            int status = sbf_chain_grow(filter, NULL);
            if (status)
                return status;
        }
        atomic_store_explicit(&filter->open, open, memory_order_release);
    }
}

int sbf_insert(scalebloom *filter, const scalebloom_digest *digests, sbf_pick *picks, size_t *count,
               bool *is_new)
{
    if (is_new)
        memset(is_new, false, *count);
    struct pending keys = {.digests = digests, .count = *count, .is_new = is_new};
    keys.picks = picks;
    size_t closed = atomic_load_explicit(&filter->open, memory_order_acquire);
    /* Most of an add is this lookup, which threads do side by side. They take in the open stage
     * too, so that its lines are in cache while the lock is held, and repeats need no lock. */
    sift(filter, 0, filter->lock ? sbf_stages_of(filter).count : closed, &keys);
    if (!keys.count)
        return 0;
    sbf_lock(filter);
    int status = place(filter, &keys, closed);
    sbf_unlock(filter);
    if (status)
        *count = keys.picks[0];
    return status;
}

/* How the table's kernels go through a run; a template that follows one_key.h, and makes a struct
 * sbf_table_kernel named `kernel`. For each key that a loop deals with, it finds the place of a
 * later one and starts to fetch it, so that memory is kept busy all the while. */

enum {
    /* The fetches run this many keys ahead, and keys are hashed STEP at a time ahead of those. */
    AHEAD = 24,
    STEP = 16
};

struct pipeline {
    const struct sbf_table *table;
    struct sbf_run *run;
    bool wants_tails;
    struct place *places; /* one for each key */
};

BODY void fetch(struct pipeline *pipeline, size_t i)
{
    struct place place = pipeline->places[i] = place_of(pipeline->table, pipeline->run->digests[i]);
    __builtin_prefetch(place.heads);
    __builtin_prefetch(place.heads + (size_t)2 * place.part->head_stride - 1);
    if (pipeline->wants_tails && place.part->tail_bits)
        prefetch_tails(&place);
    else if (place.part->tail_bits == SBF_AGE_BITS)
        __builtin_prefetch(sbf_tails_at(place.part, place.home + 1));
}

/* Starts at key `first`, as at the beginning of a run and after a part has been rebuilt. */
BODY void fill_pipeline(struct pipeline *pipeline, size_t first)
{
    size_t end = sbf_at_most(sbf_run_hash(pipeline->run, first + AHEAD), first + AHEAD);
    for (size_t i = first; i < end; i++)
        fetch(pipeline, i);
}

BODY void advance(struct pipeline *pipeline, size_t i)
{
    struct sbf_run *run = pipeline->run;
    if (SBF_LIKELY(i + AHEAD < run->hashed) ||
        (i + AHEAD < run->count && i + AHEAD < sbf_run_hash(run, i + AHEAD + STEP)))
        fetch(pipeline, i + AHEAD);
}

/* Tells whether the heads leave the key in doubt, and if so starts to fetch what will settle it. */
BODY bool look_up_heads(const struct place *place, bool *found, sbf_slot_set *candidates)
{
    const struct sbf_part *part = place->part;
    struct scan scan = scan_at(place);
    if (!part->tail_bits) {
        *found = any_covering(&scan);
        return !heads_settle(&scan);
    }
    *found = false;
    if (!any_covering(&scan)) {
        *candidates = 0;
        return !any_vacant(&scan) | !place->key_head;
    }
    *candidates = slots_of(scan.covering, scan.second);
    if (first_is_live(place, *candidates)) {
        *found = true;
        return false;
    }
    const unsigned char *tail =
        sbf_tails_at(part, place->home) + sbf_tail_offset(part, sbf_first_slot(*candidates)) / 8;
    __builtin_prefetch(tail);
    __builtin_prefetch(tail + sizeof(uint64_t) - 1);
    return true;
}

/* The keys that are left in doubt are settled in a second pass, by when their tails have come. */
static KERNEL_TARGET size_t has_run(const scalebloom *filter, struct sbf_run *run, bool *found)
{
    struct place places[SBF_RUN];
    sbf_slot_set candidates[SBF_RUN];
    uint64_t doubts[SBF_RUN / 64] = {0};
    struct pipeline pipeline = {sbf_table_of(filter), run, false, places};
    fill_pipeline(&pipeline, 0);
    for (size_t i = 0; i < run->count; i++) {
        advance(&pipeline, i);
        doubts[i / 64] |= (uint64_t)look_up_heads(&places[i], &found[i], &candidates[i]) << i % 64;
    }
    for (size_t word = 0; word < SBF_LENGTH(doubts); word++) {
        for (uint64_t left = doubts[word]; left; left &= left - 1) {
            size_t i = word * 64 + (size_t)__builtin_ctzll(left);
            const struct sbf_part *part = places[i].part;
            found[i] =
                (part->tail_bits && sbf_key_in_slots(part, run->digests[i], candidates[i])) ||
                sbf_key_in_spill(part, run->digests[i]);
        }
    }
    return sbf_count_true(found, run->count);
}

static KERNEL_TARGET int add_run(scalebloom *filter, struct sbf_run *run, bool *is_new)
{
    struct sbf_table *table = sbf_table_of(filter);
    bool counts_repeats = sbf_counts_repeats(&filter->settings);
    struct late_tail waiting = {NULL, 0};
    struct place places[SBF_RUN];
    struct pipeline pipeline = {table, run, true, places};
    fill_pipeline(&pipeline, 0);
    for (size_t i = 0; i < run->count; i++) {
        advance(&pipeline, i);
        const struct place *place = &places[i];
        int status = place->part->tail_bits
                         ? add_with_tails(place, run->digests[i], counts_repeats, &waiting)
                         : add_without_tails(place, counts_repeats);
        if (!SBF_LIKELY(status != UNUSUAL)) {
            write_tail(&waiting);
            bool may_rebuild = !sbf_part_has_room(place->part);
            status = add_unusual(table, run->digests[i]);
            if (status < 0) {
                run->count = i;
                return status;
            }
            if (may_rebuild)
                fill_pipeline(&pipeline, i + 1);
        }
        is_new[i] = status;
    }
    write_tail(&waiting);
    return 0;
}

/* It uses no place that it has kept, since any remove may shrink a part. */
static KERNEL_TARGET int remove_run(scalebloom *filter, struct sbf_run *run, bool *removed)
{
    struct place places[SBF_RUN];
    struct pipeline pipeline = {sbf_table_of(filter), run, true, places};
    fill_pipeline(&pipeline, 0);
    for (size_t i = 0; i < run->count; i++) {
        advance(&pipeline, i);
        removed[i] = remove_key(filter, run->digests[i]);
    }
    return 0;
}

static const struct sbf_table_kernel kernel = {KERNEL_ID, has,        add,    has_run,
                                               add_run,   remove_run, look_at};

/* How the table's kernels go through a run; a template that follows spread.h, and makes a struct
 * sbf_table_kernel named `kernel`. For each key that a loop deals with, it finds the site of a
 * later one and starts to fetch it, so that memory is kept busy all the while. */

enum {
    /* The fetches run this many keys ahead, and keys are hashed STEP at a time ahead of those. */
    AHEAD = 24,
    STEP = 32
};

struct pipeline {
    const struct sbf_table *table;
    struct sbf_run *run;
    size_t end;
    bool wants_tails;
    struct site *sites; /* one for each key */
    const struct sbf_directory *directory;
    size_t last; /* of the keys that have their digests */
};

BODY void fetch(const struct pipeline *pipeline, size_t i)
{
    scalebloom_digest digest = pipeline->run->digests[i];
    struct site site = site_in(sbf_part_in(pipeline->directory, digest.high), digest);
    __builtin_prefetch(site.heads);
    __builtin_prefetch(site.heads + (size_t)2 * site.part->head_stride - 1);
    if (pipeline->wants_tails && site.part->tail_bits)
        prefetch_tails(&site);
    else if (!pipeline->wants_tails && site.part->tail_bits == SBF_AGE_BITS)
        __builtin_prefetch(sbf_tails_at(site.part, site.home + 1));
    pipeline->sites[i] = site;
}

/* Hashes for the step that starts at key `first`, and gives where that step ends. A key that cannot
 * be hashed ends the span. */
BODY size_t start_step(struct pipeline *pipeline, size_t first)
{
    size_t hashed = sbf_run_hash(pipeline->run, first + STEP + AHEAD);
    pipeline->end = sbf_at_most(pipeline->end, pipeline->run->count);
    pipeline->last = sbf_at_most(hashed, pipeline->end) - 1;
    return sbf_at_most(first + STEP, pipeline->end);
}

/* Starts at key `first`, as at the beginning of a span and after a part has been rebuilt. */
BODY void fill_pipeline(struct pipeline *pipeline, size_t first)
{
    pipeline->directory = sbf_directory_of(pipeline->table);
    start_step(pipeline, first);
    for (size_t i = first; i < pipeline->end && i < first + AHEAD; i++)
        fetch(pipeline, i);
}

BODY void fetch_ahead(const struct pipeline *pipeline, size_t i)
{
    if (SBF_LIKELY(i + AHEAD <= pipeline->last))
        fetch(pipeline, i + AHEAD);
}

/* Tells whether the heads leave the key in doubt, and if so starts to fetch what will settle it. */
BODY bool look_up_heads(const struct site *site, bool *found, sbf_slot_set *candidates)
{
    const struct sbf_part *part = site->part;
    struct scan scan = scan_at(site);
    if (!part->tail_bits) {
        *found = any_covering(&scan);
        return !heads_settle(&scan);
    }
    *found = false;
    if (!any_covering(&scan)) {
        *candidates = 0;
        return !any_vacant(&scan) | !site->key_head;
    }
    *candidates = slots_of(scan.covering, scan.second);
    if (first_is_live(site, *candidates)) {
        *found = true;
        return false;
    }
    const unsigned char *tail =
        sbf_tails_at(part, site->home) + sbf_tail_offset(part, sbf_first_slot(*candidates)) / 8;
    __builtin_prefetch(tail);
    __builtin_prefetch(tail + sizeof(uint64_t) - 1);
    return true;
}

/* The keys that are left in doubt are settled in a second pass, by when their tails have come. */
static KERNEL_TARGET int has_span(struct sbf_table *table, struct sbf_span span, bool *found)
{
    struct sbf_run *run = span.run;
    struct site sites[SBF_RUN];
    sbf_slot_set candidates[SBF_RUN];
    uint64_t doubts[SBF_RUN / 64] = {0};
    struct pipeline pipeline = {table, run, span.end, false, sites, NULL, 0};
    fill_pipeline(&pipeline, span.first);
    for (size_t i = span.first; i < pipeline.end;)
        for (size_t stop = start_step(&pipeline, i); i < stop; i++) {
            fetch_ahead(&pipeline, i);
            doubts[i / 64] |= (uint64_t)look_up_heads(&sites[i], &found[i], &candidates[i])
                              << i % 64;
        }
    for (size_t word = 0; word < SBF_LENGTH(doubts); word++) {
        for (uint64_t left = doubts[word]; left; left &= left - 1) {
            size_t i = word * 64 + (size_t)__builtin_ctzll(left);
            const struct sbf_part *part = sites[i].part;
            found[i] =
                (part->tail_bits && sbf_key_in_slots(part, run->digests[i], candidates[i])) ||
                sbf_key_in_spill(part, run->digests[i]);
        }
    }
    return 0;
}

BODY int add_keys(struct sbf_table *table, struct sbf_span span, bool *is_new, bool counts_repeats)
{
    const scalebloom_digest *digests = span.run->digests;
    struct site sites[SBF_RUN];
    struct pipeline pipeline = {table, span.run, span.end, true, sites, NULL, 0};
    fill_pipeline(&pipeline, span.first);
    for (size_t i = span.first; i < pipeline.end;)
        for (size_t stop = start_step(&pipeline, i); i < stop; i++) {
            fetch_ahead(&pipeline, i);
            const struct site *site = &sites[i];
            int status = site->part->tail_bits ? add_usual(site, digests[i], true, counts_repeats)
                                               : add_usual(site, digests[i], false, counts_repeats);
            if (!SBF_LIKELY(status != UNUSUAL)) {
                bool may_rebuild = !sbf_part_has_room(site->part);
                status = add_unusual(table, digests[i]);
                if (status < 0) {
                    span.run->count = i;
                    return status;
                }
                if (may_rebuild)
                    fill_pipeline(&pipeline, stop = i + 1);
            }
            is_new[i] = status;
        }
    return 0;
}

static KERNEL_TARGET int add_span(struct sbf_table *table, struct sbf_span span, bool *is_new)
{
    return sbf_counts_repeats(&table->handle.settings) ? add_keys(table, span, is_new, true)
                                                       : add_keys(table, span, is_new, false);
}

/* It uses no site that it has kept, since any remove may shrink a part. */
static KERNEL_TARGET int remove_span(struct sbf_table *table, struct sbf_span span, bool *removed)
{
    struct site sites[SBF_RUN];
    struct pipeline pipeline = {table, span.run, span.end, true, sites, NULL, 0};
    fill_pipeline(&pipeline, span.first);
    for (size_t i = span.first; i < pipeline.end;)
        for (size_t stop = start_step(&pipeline, i); i < stop; i++) {
            fetch_ahead(&pipeline, i);
            removed[i] = remove_key(table, span.run->digests[i]);
        }
    return 0;
}

static const struct sbf_table_kernel kernel = {KERNEL_ID,  has,      has_beside_others, add,
                                               remove_one, has_span, add_span,          remove_span,
                                               deal,       spread};

/* The first pass over the stream counts the entries' lengths, from which the plan follows. The
 * second cuts each entry and packs it. */
#include "sealed/seal.h"

#include "base/error.h"
#include "sealed/plan.h"

/* A union cuts no entry shorter than those of its largest sealed input, so it spends only what the
 * other inputs' keys cost at that length. */
static uint32_t least_cut(const struct sbf_stream *stream)
{
    struct sbf_sealed_shape largest = {.home_bits = SBF_BLOCK_BITS};
    for (size_t i = 0; stream->count > 1 && !stream->intersects && i < stream->count; i++)
        if (stream->inputs[i]->settings.scheme == &sbf_scheme_sealed &&
            sbf_sealed_of(stream->inputs[i])->shape.entries > largest.entries)
            largest = sbf_sealed_of(stream->inputs[i])->shape;
    return sbf_cut_of(&largest);
}

static int plan_shape(struct sbf_sealed_shape *shape, const scalebloom *filter,
                      struct sbf_stream *stream, double rate)
{
    void *block = NULL;
    int status = sbf_allocate(&filter->options.allocator, sizeof(struct sbf_lengths), true, &block,
                              stream->error);
    struct sbf_lengths *lengths = block;
    stream->in_any_order = true;
    while (!status && sbf_stream_next(stream)) {
        uint64_t *counts =
            lengths->counts[stream->size ? stream->entries->high >> (64 - SBF_SEGMENT_BITS) : 0];
        for (size_t i = 0, size = stream->size; i < size; i++)
            counts[sbf_entry_length(stream->entries[i])]++;
    }
    stream->in_any_order = false;
    if (!status)
        status = stream->status ? stream->status
                                : sbf_plan_sealed(shape, lengths, rate, least_cut(stream),
                                                  &filter->hash, stream->error);
    sbf_release(&filter->options.allocator, lengths, sizeof *lengths);
    return status;
}

struct packer {
    struct sbf_sealed_shape shape; /* with the counts so far */
    unsigned char *groups, *blocks, *tally;
    struct sbf_bit_writer codes;
    uint64_t next_block, before_group, before_block;
    bool is_crowded;
};

/* Gives the blocks up to `end` their index. */
SBF_INLINE void index_blocks(struct packer *packer, uint64_t end)
{
    for (; packer->next_block < end; packer->next_block++) {
        if (packer->next_block % (1 << SBF_GROUP_BITS) == 0)
            sbf_put(&packer->groups, sizeof(uint64_t),
                    packer->before_group = packer->shape.entries);
        packer->is_crowded |= packer->shape.entries - packer->before_group > UINT16_MAX;
        packer->is_crowded |= packer->shape.entries - packer->before_block > SBF_MAX_BLOCK_ENTRIES;
        packer->before_block = packer->shape.entries;
        sbf_put(&packer->blocks, sizeof(uint16_t), packer->shape.entries - packer->before_group);
    }
}

SBF_INLINE void pack(struct packer *packer, uint64_t home, uint64_t code, uint32_t bits)
{
    index_blocks(packer, (home >> SBF_BLOCK_BITS) + 1);
    uint64_t one = home + ++packer->shape.entries;
    packer->tally[one / 8] |= (unsigned char)(1U << one % 8);
    sbf_put_bits(&packer->codes, code, bits);
}

/* An entry that is shorter than a home, or without marks than a code, is packed as all those that
 * it covers. One that lies within what the entry before it has come to cover is left out. */
static void pack_slice(struct packer *into, const struct sbf_entry *entries, size_t count)
{
    /* A copy, which the compiler knows that no store to the body can change. */
    struct packer packer = *into;
    const struct sbf_sealed_shape shape = packer.shape;
    const uint32_t bits = sbf_code_bits_at(&shape, entries->high), most = bits - shape.has_marks;
    uint64_t last_home = UINT64_MAX, last_code = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t home = sbf_home_in(&shape, entries[i].high);
        uint64_t code = sbf_after_home(&shape, sbf_entry_prefix(entries[i])) >> 1 >> (63 - most);
        uint32_t length = sbf_entry_length(entries[i]), full = shape.home_bits + most;
        uint32_t lacks = length < full ? full - length : 0,
                 in_code = (uint32_t)sbf_at_most(lacks, most);
        /* One sum compares both, since a branch on the homes alone would be guessed wrong often. */
        if (!SBF_LIKELY((int64_t)(home - last_home) + (code > last_code) > 0))
            continue;
        last_home = home | ((UINT64_C(1) << (lacks - in_code)) - 1);
        last_code = code | ((UINT64_C(1) << in_code) - 1);
        /* NOLINTNEXTLINE(clang-analyzer-core.Undefined*): a marked code has at least one bit */
        pack(&packer, home, shape.has_marks ? code << 1 | UINT64_C(1) << in_code : code, bits);
        if (SBF_LIKELY(lacks <= (shape.has_marks ? most : 0)))
            continue;
        for (uint64_t more = 1; !(more >> (shape.has_marks ? lacks - most : lacks)); more++) {
            if (shape.has_marks)
                pack(&packer, home + more, UINT64_C(1) << most, bits);
            else
                pack(&packer, home + (more >> most), (code + more) & ((UINT64_C(1) << most) - 1),
                     bits);
        }
    }
    if (bits > shape.code_bits)
        packer.shape.long_entries = packer.shape.entries;
    *into = packer;
}

int sbf_sealed_build(scalebloom *filter, struct sbf_stream *stream, const struct sbf_summary *plan)
{
    struct sbf_sealed_shape shape;
    int status = plan_shape(&shape, filter, stream, plan->allowance);
    if (status)
        return status;
    struct sbf_sealed_layout planned = sbf_sealed_layout_of(&shape);
    void *block = NULL;
    status = sbf_sealed_check_room(filter, planned.size, stream->error);
    if (!status)
        status =
            sbf_allocate(&filter->options.allocator, planned.size, true, &block, stream->error);
    if (status)
        return status;

    unsigned char *body = block;
    shape.entries = shape.long_entries = 0;
    struct packer packer = {shape, body, body + planned.blocks, body + planned.tally,
                            .codes = {body + planned.codes, 0, 0}};
    while (sbf_stream_next(stream))
        if (stream->size)
            pack_slice(&packer, stream->entries, stream->size);
    index_blocks(&packer, UINT64_C(1) << (shape.home_bits - SBF_BLOCK_BITS));

    /* Entries that became equal have left a gap after the tally. */
    struct sbf_sealed_layout layout = sbf_sealed_layout_of(&packer.shape);
    memmove(body + layout.codes, body + planned.codes, (size_t)(layout.size - layout.codes));
    struct sbf_sealed *sealed = sbf_sealed_of(filter);
    sbf_sealed_adopt(sealed, packer.shape, body, (size_t)planned.size);
    sealed->keys = plan->keys > 0 ? (uint64_t)plan->keys : 0;
    sealed->covered = sbf_sealed_measure(filter);
    if (packer.is_crowded || packer.shape.entries - packer.before_block > SBF_MAX_BLOCK_ENTRIES)
        return SBF_FAIL(stream->error, SCALEBLOOM_ELIMIT,
                        "keys crowd one range of digests past a sealed filter's limit of %d; their "
                        "digests are not random, so use another seed",
                        UINT16_MAX);
    /* With a narrow hash, each entry that is written out adds to the chance of a collision. */
    return sealed->covered <= filter->settings.epsilon
               ? 0
               : SBF_FAIL(stream->error, SCALEBLOOM_ERATE,
                          "sealed, it would have a rate of %.3g, and %.15g is allowed",
                          sealed->covered, filter->settings.epsilon);
}

int sbf_seal(scalebloom **out, const scalebloom *from, double epsilon, scalebloom_error *error)
{
    static const uint8_t no_ages[SBF_MAX_TICKS_OLD + 1] = {0};
    struct sbf_stream stream = sbf_steady_stream_of(&from, 1, error);
    struct sbf_summary plan = sbf_summary_of(stream.inputs[0]);
    /* A little is left, so that a table which takes these entries up again has some rate to grow
     * on. */
    plan.allowance = epsilon - (plan.covered < epsilon ? epsilon - plan.covered : epsilon) / 1024;
    struct sbf_recipe recipe = {{.scheme = &sbf_scheme_sealed,
                                 .n = plan.keys > 0 ? (uint64_t)plan.keys : 1,
                                 .epsilon = epsilon,
                                 .shards = 1,
                                 .key_type = from->settings.key_type},
                                from->hash,
                                from->options};
    scalebloom *result = NULL;
    stream.new_ages = sbf_counts_repeats(&from->settings) ? no_ages : NULL;
    int status = stream.status ? stream.status : sbf_filter_new(&result, &recipe, error);
    if (!status)
        status = sbf_sealed_build(result, &stream, &plan);
    return sbf_filter_finish(out, result, sbf_stream_close(&stream, status));
}

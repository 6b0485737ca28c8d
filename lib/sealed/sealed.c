#include "sealed/sealed.h"

#include "entries/slice.h"
#include "sealed/lookup.h"

struct sbf_sealed_layout sbf_sealed_layout_of(const struct sbf_sealed_shape *shape)
{
    uint64_t blocks = UINT64_C(1) << (shape->home_bits - SBF_BLOCK_BITS);
    struct sbf_sealed_layout layout;
    layout.blocks = (((blocks - 1) >> SBF_GROUP_BITS) + 1) * sizeof(uint64_t);
    layout.tally = layout.blocks + sbf_round_up(blocks * sizeof(uint16_t), 8);
    layout.codes = layout.tally + sbf_round_up(sbf_tally_bits(shape), 64) / 8 + SBF_SEALED_PADDING;
    layout.size = layout.codes + sbf_round_up(sbf_code_start(shape, shape->entries), 64) / 8 +
                  SBF_SEALED_PADDING;
    return layout;
}

int sbf_sealed_check_room(const scalebloom *filter, uint64_t size, scalebloom_error *error)
{
    return sbf_options_check_bytes(&filter->options,
                                   sbf_filter_handle_bytes(sbf_kind_of(filter), &filter->hash) +
                                       sbf_round_up(size, SBF_LINE),
                                   error);
}

void sbf_sealed_adopt(struct sbf_sealed *sealed, struct sbf_sealed_shape shape, unsigned char *body,
                      size_t capacity)
{
    struct sbf_sealed_layout layout = sbf_sealed_layout_of(&shape);
    sealed->shape = shape;
    sealed->body = body;
    sealed->blocks = body + layout.blocks;
    sealed->tally = body + layout.tally;
    sealed->codes = body + layout.codes;
    sealed->capacity = capacity;
    sbf_sealed_choose_calls(sealed);
}

SBF_INLINE uint64_t code_at(const struct sbf_sealed *sealed, uint64_t entry)
{
    uint32_t bits = sealed->shape.code_bits + (entry < sealed->shape.long_entries);
    return sbf_bits_at(sealed->codes, sbf_code_start(&sealed->shape, entry)) &
           ((UINT64_C(1) << bits) - 1);
}

/* The digest's bits that a code holds. Only a file that lies has a code without its mark. */
SBF_INLINE uint32_t held_bits(const struct sbf_sealed_shape *shape, uint64_t code, uint32_t bits)
{
    return shape->has_marks ? bits - 1 - (uint32_t)__builtin_ctzll(code | UINT64_C(1) << (bits - 1))
                            : bits;
}

double sbf_sealed_measure(const scalebloom *filter)
{
    const struct sbf_sealed *sealed = sbf_sealed_of(filter);
    const struct sbf_sealed_shape *shape = &sealed->shape;
    uint64_t by_bits[SBF_MAX_CODE_BITS + 1] = {0};
    for (uint64_t entry = 0; shape->has_marks && entry < shape->entries; entry++)
        by_bits[held_bits(shape, code_at(sealed, entry),
                          shape->code_bits + (entry < shape->long_entries))]++;
    if (!shape->has_marks) {
        by_bits[shape->code_bits] = shape->entries - shape->long_entries;
        by_bits[shape->code_bits + 1] = shape->long_entries;
    }
    double covered = sbf_hash_floor(&filter->hash, (double)shape->entries);
    for (uint32_t bits = 0; bits <= SBF_MAX_CODE_BITS; bits++)
        covered += (double)by_bits[bits] * sbf_share_of(shape->home_bits + bits);
    return covered;
}

static uint64_t ones_between(const unsigned char *bytes, uint64_t first, uint64_t end)
{
    const uint32_t step = 56;
    uint64_t ones = 0;
    for (; first < end; first += step)
        ones += (uint64_t)__builtin_popcountll(sbf_bits_at(bytes, first)
                                               << (64 - sbf_at_most(end - first, step)));
    return ones;
}

/* The bit of the tally at which a home starts. */
static uint64_t tally_start(const struct sbf_sealed *sealed, uint64_t home)
{
    uint64_t block = home >> SBF_BLOCK_BITS;
    uint64_t at = (block << SBF_BLOCK_BITS) + sbf_entries_before(sealed, block);
    for (uint64_t left = home - (block << SBF_BLOCK_BITS); left;)
        left -= ~sbf_bits_at(sealed->tally, ++at) & 1;
    return at;
}

bool sbf_sealed_is_consistent(const struct sbf_sealed *sealed)
{
    const struct sbf_sealed_shape *shape = &sealed->shape;
    uint64_t blocks = UINT64_C(1) << (shape->home_bits - SBF_BLOCK_BITS), before = 0;
    for (uint64_t block = 0; block < blocks; block++) {
        uint64_t next = block + 1 < blocks ? sbf_entries_before(sealed, block + 1) : shape->entries;
        uint64_t start = (block << SBF_BLOCK_BITS) + before;
        if (sbf_entries_before(sealed, block) != before || next - before > SBF_MAX_BLOCK_ENTRIES ||
            sbf_bits_at(sealed->tally, start) & 1 ||
            ones_between(sealed->tally, start, ((block + 1) << SBF_BLOCK_BITS) + next) !=
                next - before)
            return false;
        before = next;
    }
    uint64_t first_short = (uint64_t)shape->long_segments << (shape->home_bits - SBF_SEGMENT_BITS);
    return tally_start(sealed, first_short) - first_short == shape->long_entries &&
           !ones_between(sealed->tally, sbf_tally_bits(shape),
                         8 * (uint64_t)(sealed->codes - sealed->tally) - 64);
}

int sbf_sealed_read_range(const scalebloom *filter, struct sbf_range range,
                          const struct sbf_clock *clock, struct sbf_buffer *list,
                          const scalebloom_allocator *allocator, scalebloom_error *error)
{
    (void)clock;
    const struct sbf_sealed *sealed = sbf_sealed_of(filter);
    const struct sbf_sealed_shape shape = sealed->shape;
    uint64_t first_home = sbf_home_in(&shape, range.start);
    uint64_t end_home = sbf_home_in(&shape, sbf_range_last(range)) + 1;
    uint64_t at = tally_start(sealed, first_home), entry = at - first_home;
    uint64_t end =
        end_home >> shape.home_bits ? shape.entries : tally_start(sealed, end_home) - end_home;
    size_t first = sbf_entries_size(list);
    int status =
        sbf_buffer_reserve(list, allocator, (end - entry + 1) * sizeof(struct sbf_entry), error);
    if (status)
        return status;
    struct sbf_entry *out = sbf_entries_in(list) + first;
    list->size += (size_t)(end - entry) * sizeof *out;
    for (; entry < end; at += 56) {
        uint64_t ones = sbf_bits_at(sealed->tally, at) << 8 >> 8;
        for (; ones && entry < end; ones &= ones - 1) {
            uint64_t position = at + (uint32_t)__builtin_ctzll(ones), code = code_at(sealed, entry);
            uint32_t bits = shape.code_bits + (entry < shape.long_entries);
            uint64_t after = (shape.has_marks ? code & (code - 1) : code) << 1 << (63 - bits);
            *out++ = sbf_entry_make((position - ++entry) << (64 - shape.home_bits) |
                                        after >> shape.home_bits,
                                    after << (64 - shape.home_bits),
                                    shape.home_bits + held_bits(&shape, code, bits), 0, 1);
        }
    }
    if (range.depth > shape.home_bits)
        sbf_slice_clip(list, first, range);
    return 0;
}

#include "table/spill.h"

#include "base/error.h"

/* A cell that was never used is all zeros, and ends a search. One that was removed is this. */
static const uint64_t removed = 1;

SBF_INLINE unsigned char *cell_at(const struct sbf_part *part, uint32_t index)
{
    return part->spill.cells + index * sbf_cell_size(part->geometry);
}

SBF_INLINE uint64_t first_word(const struct sbf_part *part, uint32_t index)
{
    return le64toh(sbf_word_at(cell_at(part, index)));
}

SBF_INLINE uint32_t home_in(uint64_t word)
{
    return (uint32_t)(word >> SBF_HEAD_BITS) & ((1U << SBF_MAX_HOME_BITS) - 1);
}

/* Steps of 1, 2, 3 and so on reach every cell, and do not let one crowded home hold up others. */
SBF_INLINE bool step(const struct sbf_part *part, struct sbf_spill_search *search)
{
    search->index = search->steps ? (search->index + search->steps) & (part->spill.capacity - 1)
                                  : sbf_spill_start(part, search->home);
    return search->steps++ < part->spill.capacity;
}

SBF_INLINE struct sbf_item item_at(const struct sbf_part *part, uint32_t index)
{
    uint64_t word = first_word(part, index);
    uint64_t tail = (uint8_t)(word >> SBF_CELL_TAIL_SHIFT);
    if (part->tail_bits > SBF_CELL_TAIL_BITS)
        tail |= le64toh(sbf_word_at(cell_at(part, index) + sizeof word)) << SBF_CELL_TAIL_BITS;
    tail &= part->tail_mask;
    return (struct sbf_item){sbf_join(part->geometry, (uint16_t)word, tail), home_in(word),
                             sbf_age_of(part->geometry, tail),
                             (uint32_t)(word >> SBF_CELL_COUNT_SHIFT)};
}

struct sbf_item sbf_spill_read(const struct sbf_part *part, uint32_t index)
{
    return item_at(part, index);
}

bool sbf_spill_next(const struct sbf_part *part, struct sbf_spill_search *search,
                    struct sbf_item *item)
{
    for (uint64_t word = 0; step(part, search) && (word = first_word(part, search->index));) {
        if (home_in(word) == search->home) {
            *item = item_at(part, search->index);
            /* Only a damaged view has a code with no mark. */
            if (item->count && item->code)
                return true;
        }
    }
    return false;
}

/* The head and the home are tested at once, so the loop has one branch that is hard to predict. */
bool sbf_spill_covers(const struct sbf_part *part, uint32_t home, uint64_t aligned)
{
    const uint64_t home_field = ((UINT64_C(1) << SBF_MAX_HOME_BITS) - 1) << SBF_HEAD_BITS;
    uint64_t wanted = sbf_head_of(aligned) | (uint64_t)home << SBF_HEAD_BITS;
    struct sbf_spill_search search = {.home = home};
    for (uint64_t word = 0; step(part, &search) && (word = first_word(part, search.index));) {
        if (SBF_LIKELY((word ^ wanted) & (home_field | (uint16_t)(word ^ -word))))
            continue;
        struct sbf_item item = item_at(part, search.index);
        if (item.count && sbf_covers(item.code, aligned) && item.age >= part->oldest_age)
            return true;
    }
    return false;
}

size_t sbf_spill_collect(const struct sbf_part *part, uint32_t first,
                         struct sbf_item items[SBF_SPILL_PIECE])
{
    /* A bit for each cell first, since a branch on each would be a guess. */
    size_t count = 0, end = sbf_at_most(first + SBF_SPILL_PIECE, part->spill.capacity);
    for (; first < end; first += 64) {
        uint64_t in_use = 0;
        for (uint32_t i = 0; i < 64 && first + i < end; i++)
            in_use |= (uint64_t)(first_word(part, first + i) > removed) << i;
        for (; in_use; in_use &= in_use - 1)
            items[count++] = item_at(part, first + (uint32_t)__builtin_ctzll(in_use));
    }
    return count;
}

void sbf_spill_write(struct sbf_part *part, uint32_t index, struct sbf_item item)
{
    unsigned char *at = cell_at(part, index);
    uint64_t tail = sbf_tail_of(part->geometry, item.code, item.age);
    uint64_t word = sbf_head_of(item.code) | (uint64_t)item.home << SBF_HEAD_BITS |
                    (uint64_t)(uint8_t)tail << SBF_CELL_TAIL_SHIFT |
                    (uint64_t)item.count << SBF_CELL_COUNT_SHIFT;
    sbf_put(&at, 8, item.count ? word : removed);
    if (part->tail_bits > SBF_CELL_TAIL_BITS)
        sbf_put(&at, 8, item.count ? tail >> SBF_CELL_TAIL_BITS : 0);
    part->spill.live -= !item.count;
}

void sbf_spill_insert(struct sbf_part *part, struct sbf_item item)
{
    struct sbf_spill_search search = {.home = item.home};
    while (step(part, &search) && first_word(part, search.index) > removed)
        continue;
    part->spill.taken += first_word(part, search.index) == 0;
    part->spill.live++;
    sbf_spill_write(part, search.index, item);
}

/* One that is to take no more is made tighter, since most of its cells are about to leave. */
static uint32_t capacity_for(uint32_t cells, uint32_t more)
{
    uint64_t wanted = ((uint64_t)cells + more) * (more ? 16 : 9) / 8;
    uint32_t capacity = SBF_MIN_SPILL;
    while (capacity < wanted && capacity < SBF_MAX_SPILL)
        capacity *= 2;
    return capacity;
}

size_t sbf_spill_size_with(const struct sbf_part *part, uint32_t more)
{
    return capacity_for(part->spill.live, more) * sbf_cell_size(part->geometry);
}

size_t sbf_spill_size_at_most(struct sbf_geometry geometry)
{
    /* About 0.2% of the entries spill, and a small part scatters widely around that. */
    const uint32_t one_in = 300, margin = 24;
    return capacity_for(sbf_entry_limit(geometry) / one_in, margin) * sbf_cell_size(geometry);
}

int sbf_spill_prepare(struct sbf_spill *fresh, const struct sbf_part *part, uint32_t more,
                      const scalebloom_allocator *allocator, scalebloom_error *error)
{
    *fresh = (struct sbf_spill){0};
    if (part->spill.live + more > SBF_MAX_SPILL / 2)
        return SBF_FAIL(error, SCALEBLOOM_ELIMIT,
                        "keys crowd one part past the limit; use another seed");
    void *cells = NULL;
    int status = sbf_allocate(allocator, sbf_spill_size_with(part, more), true, &cells, error);
    if (!status)
        *fresh = (struct sbf_spill){cells, .capacity = capacity_for(part->spill.live, more)};
    return status;
}

void sbf_spill_move(struct sbf_part *part, struct sbf_spill fresh,
                    const scalebloom_allocator *allocator)
{
    struct sbf_part old = *part;
    part->spill = fresh;
    struct sbf_item items[SBF_SPILL_PIECE];
    for (uint32_t first = 0; first < old.spill.capacity; first += SBF_SPILL_PIECE)
        for (size_t i = 0, count = sbf_spill_collect(&old, first, items); i < count; i++)
            sbf_spill_insert(part, items[i]);
    sbf_spill_release(&old, allocator);
}

int sbf_spill_add(struct sbf_part *part, struct sbf_item item,
                  const scalebloom_allocator *allocator, scalebloom_error *error)
{
    if (!sbf_spill_room(part)) {
        struct sbf_spill fresh;
        int status = sbf_spill_prepare(&fresh, part, 1, allocator, error);
        if (status)
            return status;
        sbf_spill_move(part, fresh, allocator);
    }
    sbf_spill_insert(part, item);
    return 0;
}

bool sbf_spill_crowded(const struct sbf_part *part, uint32_t home)
{
    struct sbf_spill_search search = {.home = home};
    while (step(part, &search) && first_word(part, search.index) > removed)
        if (search.steps == SBF_MAX_SPILL_SEARCH)
            return true;
    return false;
}

bool sbf_spill_recount(struct sbf_part *part)
{
    part->spill.taken = part->spill.live = 0;
    for (uint32_t i = 0; i < part->spill.capacity; i++) {
        uint64_t word = first_word(part, i);
        struct sbf_item item = sbf_spill_read(part, i);
        part->spill.taken += word != 0;
        part->spill.live += word > removed;
        if (word > removed && (!item.count || !item.code || item.home > part->home_mask))
            return false;
    }
    return true;
}

void sbf_spill_release(struct sbf_part *part, const scalebloom_allocator *allocator)
{
    if (!part->spill.is_borrowed)
        sbf_release(allocator, part->spill.cells, sbf_spill_size(part));
    part->spill = (struct sbf_spill){0};
}

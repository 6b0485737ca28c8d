#include "entries/slice.h"

void sbf_slice_clip(struct sbf_buffer *list, size_t first, struct sbf_range range)
{
    struct sbf_entry *entries = sbf_entries_in(list);
    size_t kept = first;
    for (size_t i = first; i < sbf_entries_size(list); i++)
        if (entries[i].high <= sbf_range_last(range) && sbf_entry_last(entries[i]) >= range.start)
            entries[kept++] = sbf_entry_clip(entries[i], range);
    list->size = kept * sizeof *entries;
}

/* Digests are uniform, so with a few bins for each entry few entries share one. */
static uint32_t bin_bits(size_t count)
{
    const uint32_t most = 24;
    return (uint32_t)sbf_at_most(65U - (uint32_t)__builtin_clzll(count | 1), most);
}

size_t sbf_slice_sort_bytes(size_t count)
{
    return count * (sizeof(struct sbf_entry) + sizeof(uint32_t)) +
           (sizeof(uint32_t) << bin_bits(count));
}

SBF_INLINE bool precedes(struct sbf_entry a, struct sbf_entry b)
{
    return (a.high < b.high) | ((a.high == b.high) & (a.low < b.low));
}

SBF_INLINE void insertion_pass(struct sbf_entry *entries, size_t count, size_t gap)
{
    for (size_t i = gap; i < count; i++) {
        struct sbf_entry entry = entries[i];
        if (SBF_LIKELY(!precedes(entry, entries[i - gap])))
            continue;
        size_t at = i;
        for (; at >= gap && precedes(entry, entries[at - gap]); at -= gap)
            entries[at] = entries[at - gap];
        entries[at] = entry;
    }
}

/* Takes each greater entry along past its smaller neighbours, with no branch to guess. That orders
 * a bin of two, and nearly orders one of three. */
SBF_INLINE void bubble_pass(struct sbf_entry *entries, size_t count)
{
    struct sbf_entry carried = entries[0];
    for (size_t i = 1; i < count; i++) {
        struct sbf_entry next = entries[i];
        uint64_t swaps = -(uint64_t)(next.high < carried.high);
        uint64_t high = (next.high ^ carried.high) & swaps, low = (next.low ^ carried.low) & swaps;
        entries[i - 1] = (struct sbf_entry){carried.high ^ high, carried.low ^ low};
        carried = (struct sbf_entry){next.high ^ high, next.low ^ low};
    }
    entries[count - 1] = carried;
}

/* A counting sort by the next bits leaves little out of order. Passes of Shell's sort finish it,
 * and there is more than one only if chosen keys crowd a bin. */
void sbf_slice_sort(void *scratch, const struct sbf_entry *entries, size_t count, uint32_t depth)
{
    struct sbf_entry *sorted = scratch;
    uint32_t *bins = (uint32_t *)(sorted + count), bits = bin_bits(count), start = 0, crowding = 0;
    /* The steps are separate loops, since a load may have to wait until the CPU knows the address
     * of every earlier store, and in one loop those addresses would come late. */
    uint32_t *places = bins + ((size_t)1 << bits);
    memset(bins, 0, sizeof *bins << bits);
    for (size_t i = 0; i < count; i++)
        places[i] = bins[entries[i].high << depth >> (64 - bits)]++;
    for (size_t bin = 0; bin < (size_t)1 << bits; bin++) {
        uint32_t size = bins[bin];
        bins[bin] = start;
        start += size;
        crowding |= size;
    }
    for (size_t i = 0; i < count; i++)
        places[i] += bins[entries[i].high << depth >> (64 - bits)];
    for (size_t i = 0; i < count; i++)
        sorted[places[i]] = entries[i];
    if (count)
        bubble_pass(sorted, count);
    for (size_t gap = crowding / 16; gap > 1; gap = gap * 5 / 11)
        insertion_pass(sorted, count, gap);
    insertion_pass(sorted, count, 1);
}

size_t sbf_slice_unite(struct sbf_entry *entries, size_t count)
{
    /* The entries that cover this one. Each is younger than the one before, or it would be gone. */
    struct sbf_entry outer[SBF_MAX_TICKS_OLD + 1];
    size_t kept = 0, depth = 0;
    uint64_t reach = 0; /* the high half of the last digest that any of them covers */
    for (size_t i = 0; i < count; i++) {
        struct sbf_entry entry = entries[i];
        if (SBF_LIKELY(entry.high > reach) || !depth) {
            reach = sbf_entry_last(entries[kept++] = outer[0] = entry);
            depth = 1;
            continue;
        }
        while (depth && !sbf_entry_covers(outer[depth - 1], entry))
            depth--;
        if (!depth || sbf_entry_ticks_old(entry) < sbf_entry_ticks_old(outer[depth - 1]))
            entries[kept++] = outer[depth++] = entry;
    }
    return kept;
}

size_t sbf_slice_add_counts(struct sbf_entry *entries, size_t count)
{
    size_t kept = count > 0;
    for (size_t i = 1; i < count; i++) {
        struct sbf_entry *last = &entries[kept - 1], entry = entries[i];
        if (last->high == entry.high && (last->low ^ entry.low) >> SBF_ENTRY_TICKS_SHIFT == 0 &&
            sbf_entry_count(*last) + sbf_entry_count(entry) <= SBF_MAX_ENTRY_COUNT)
            last->low = (last->low | (entry.low & SBF_ENTRY_IS_LATER)) + sbf_entry_count(entry);
        else
            entries[kept++] = entry;
    }
    return kept;
}

/* A key that both filters hold has an entry in each, and one of the two covers the other. The
 * longer is kept, so the result covers just the digests that both filters do. */
size_t sbf_slice_intersect(struct sbf_entry *entries, size_t count, bool counts)
{
    /* The entries that cover this one, one for each length. Each has, for both filters, what it and
     * those before it offer: the youngest age, and the copies that have not been matched yet. */
    struct cover {
        struct sbf_entry entry;
        uint32_t ticks_old[2];
        uint64_t spare[2];
    } outer[SBF_MAX_ENTRY_LENGTH + 2];
    outer[0] = (struct cover){.ticks_old = {UINT32_MAX, UINT32_MAX}};
    struct cover *top = outer;
    uint64_t reach = 0; /* the high half of the last digest that any so far covers */
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct sbf_entry entry = entries[i];
        /* Most entries touch no other. */
        bool is_alone =
            (entry.high > reach) & (entries[i + (i + 1 < count)].high > sbf_entry_last(entry));
        reach = reach > sbf_entry_last(entry) ? reach : sbf_entry_last(entry);
        if (is_alone)
            continue;
        while (!sbf_entry_covers(top->entry, entry))
            top--;
        if (sbf_entry_length(entry) > sbf_entry_length(top->entry)) {
            top[1] = top[0];
            (++top)->entry = entry;
        }
        bool own = sbf_entry_is_later(entry);
        uint32_t ticks_old = sbf_entry_ticks_old(entry), others = top->ticks_old[!own];
        uint32_t matched = (uint32_t)sbf_at_most(top->spare[!own], sbf_entry_count(entry));
        top->spare[!own] -= counts ? matched : 0;
        top->spare[own] += sbf_entry_count(entry) - (counts ? matched : 0);
        top->ticks_old[own] = (uint32_t)sbf_at_most(top->ticks_old[own], ticks_old);
        if (matched)
            entries[kept++] =
                sbf_entry_with(entry, others > ticks_old ? others : ticks_old, matched);
    }
    return kept;
}

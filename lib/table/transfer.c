#include "table/transfer.h"

#include "entries/slice.h"

enum {
    /* Room is made in the list for this many buckets at a time. */
    BUCKETS_AT_ONCE = 64
};

/* What is being read. It has a copy of the part, which the compiler knows that no store to the list
 * can change. */
struct reading {
    struct sbf_part part;
    struct sbf_homes homes;
    int now, oldest;
};

/* Every slot is written to the list, and only those that are wanted move its end. Where all that
 * are in use are wanted, their places do not wait for their contents. The flags are constants. */
SBF_INLINE struct sbf_entry *read_bucket(const struct reading *from, uint32_t bucket,
                                         struct sbf_entry *end, bool tailed, bool wants_all)
{
    const struct sbf_part *part = &from->part;
    const unsigned char *heads = sbf_heads_at(part, bucket), *tails = sbf_tails_at(part, bucket);
    const uint32_t fill = wants_all ? sbf_bucket_fill(part, bucket) : 0;
    for (uint32_t slot = 0; slot < part->geometry.slots; slot++) {
        uint16_t head = sbf_read_head(heads, slot);
        uint64_t tail = tailed ? sbf_tail_at(part, tails, slot * part->tail_bits) : 0;
        struct sbf_item item = {sbf_join(part->geometry, head, tail),
                                bucket - ((bucket ^ head >> (SBF_HEAD_BITS - 1)) & 1),
                                sbf_age_of(part->geometry, tail), 1};
        end[wants_all ? slot : 0] = sbf_entry_of(part, item, from->now);
        if (!wants_all)
            end += (head != 0) & ((int)item.age >= from->oldest) &
                   (item.home - from->homes.first < from->homes.end - from->homes.first);
    }
    return end + fill;
}

SBF_INLINE struct sbf_entry *read_buckets(const struct sbf_part *part, struct sbf_homes homes,
                                          struct sbf_homes buckets, const struct sbf_clock *clock,
                                          struct sbf_entry *end, bool tailed, bool aged)
{
    struct reading from = {*part, homes, 0, 0};
    from.part.geometry.age_bits = aged ? SBF_AGE_BITS : 0;
    from.now = sbf_age_of_now(&from.part, clock);
    from.oldest = aged ? from.now - (int)clock->live_ticks : 0;
    for (uint32_t bucket = buckets.first; bucket < buckets.end; bucket++)
        end = aged || bucket == homes.first || bucket == homes.end
                  ? read_bucket(&from, bucket, end, tailed, false)
                  : read_bucket(&from, bucket, end, tailed, true);
    return end;
}

static int read_spill(const struct sbf_part *part, uint32_t home, const struct sbf_clock *clock,
                      struct sbf_buffer *list, const scalebloom_allocator *allocator,
                      scalebloom_error *error)
{
    int now = sbf_age_of_now(part, clock);
    struct sbf_spill_search search = {.home = home};
    for (struct sbf_item item; sbf_spill_next(part, &search, &item);) {
        bool is_live = (int)item.age >= now - (int)clock->live_ticks;
        for (uint32_t left = is_live ? item.count : 0; left; left -= item.count) {
            int status = sbf_buffer_reserve(list, allocator, sizeof(struct sbf_entry), error);
            if (status)
                return status;
            item.count = (uint32_t)sbf_at_most(left, SBF_MAX_ENTRY_COUNT);
            sbf_entries_in(list)[sbf_entries_size(list)] = sbf_entry_of(part, item, now);
            list->size += sizeof(struct sbf_entry);
        }
    }
    return 0;
}

int sbf_part_read(const struct sbf_part *part, struct sbf_range range,
                  const struct sbf_clock *clock, struct sbf_buffer *list,
                  const scalebloom_allocator *allocator, scalebloom_error *error)
{
    struct sbf_homes homes = sbf_homes_between(part, range.start, sbf_range_last(range));
    size_t first = sbf_entries_size(list);
    int status = 0;
    for (uint32_t bucket = homes.first; !status && bucket <= homes.end; bucket += BUCKETS_AT_ONCE) {
        struct sbf_homes some = {bucket,
                                 (uint32_t)sbf_at_most(bucket + BUCKETS_AT_ONCE, homes.end + 1)};
        size_t slots = (size_t)(some.end - some.first) * part->geometry.slots;
        status = sbf_buffer_reserve(list, allocator, (slots + 1) * sizeof(struct sbf_entry), error);
        if (status)
            return status;
        struct sbf_entry *end = sbf_entries_in(list) + sbf_entries_size(list);
        end = part->geometry.age_bits ? read_buckets(part, homes, some, clock, end, true, true)
              : part->tail_bits       ? read_buckets(part, homes, some, clock, end, true, false)
                                      : read_buckets(part, homes, some, clock, end, false, false);
        list->size = (size_t)((unsigned char *)end - list->bytes);
    }
    /* Other than in full buckets, a home spills only repeats, or with tails a head of 0. */
    bool any_may_spill = part->is_removable || part->geometry.width > SBF_HEAD_BITS;
    for (uint32_t home = homes.first; !status && part->spill.capacity && home < homes.end; home++)
        if ((any_may_spill && (part->is_removable || home % 2 == 0)) ||
            ((int)sbf_bucket_full(part, home) & sbf_bucket_full(part, home + 1)))
            status = read_spill(part, home, clock, list, allocator, error);
    if (range.depth > sbf_level(part->geometry))
        sbf_slice_clip(list, first, range);
    return status;
}

static int store_slowly(struct sbf_part *part, struct sbf_entry entry,
                        const scalebloom_allocator *allocator, scalebloom_error *error)
{
    int status = 0;
    struct sbf_homes homes = sbf_homes_between(part, entry.high, sbf_entry_last(entry));
    for (uint32_t home = homes.first; !status && home < homes.end; home++) {
        struct sbf_item item = sbf_item_of(part, entry, home);
        status = sbf_home_store(part, &item, allocator, error);
    }
    return status;
}

int sbf_part_store(struct sbf_part *part, const struct sbf_entry *entries, size_t count,
                   const scalebloom_allocator *allocator, scalebloom_error *error)
{
    const uint32_t slots = part->geometry.slots, level = sbf_level(part->geometry);
    uint32_t home = UINT32_MAX, in_first = 0, in_second = 0;
    for (size_t i = 0; i < count; i++) {
        struct sbf_item item = sbf_item_of(part, entries[i], sbf_home_of(part, entries[i].high));
        if (item.home != home) {
            home = item.home;
            in_first = sbf_bucket_fill(part, home);
            in_second = sbf_bucket_fill(part, home + 1);
        }
        if (!SBF_LIKELY((int)(item.count == 1) & (sbf_entry_length(entries[i]) >= level) &
                        (sbf_head_of(item.code) != 0) & (in_first + in_second < 2 * slots))) {
            int status = store_slowly(part, entries[i], allocator, error);
            if (status)
                return status;
            home = UINT32_MAX;
            continue;
        }
        uint32_t second = (in_first == slots) | (in_first > in_second + SBF_LEAN);
        sbf_fill_slot(part, second ? slots + in_second : in_first, &item);
        in_first += !second;
        in_second += second;
        sbf_part_count(part, item, 1);
    }
    return 0;
}

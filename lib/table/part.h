/* A part: the buckets for one range of digests, and how its slots are read and written.
 *
 * A slot's *code* is handled as a 64-bit number that starts at its top bit: the home's lowest bit,
 * the digest's next bits, a 1 that marks their end, and zeros. Its first 16 bits are its *head*,
 * and a head of 0 is an empty slot. The rest and the entry's age are its *tail*. All the heads come
 * first and all the tails after them, so most absent keys never touch a tail. */
#ifndef SBF_TABLE_PART_H
#define SBF_TABLE_PART_H

#include "base/fields.h"
#include "core/clock.h"
#include "entries/entry.h"
#include "table/geometry.h"

/* The entries that are not in buckets; spill.h has its calls. */
struct sbf_spill {
    unsigned char *cells;
    uint32_t capacity; /* 0, or a power of two */
    uint32_t taken;    /* the cells that are in use or have been */
    uint32_t live;     /* those that are */
    bool is_borrowed;  /* its cells lie in a view's bytes */
    bool is_crowded;   /* a search has reached its limit */
};

struct sbf_part {
    /* What a lookup or an add needs comes first, in one cache line. Most follows from the geometry.
     */
    unsigned char *heads, *tails;
    uint32_t home_mask;
    uint32_t entries; /* in slots and in the spill */
    uint32_t limit;   /* at which it grows */
    uint8_t home_shift, head_stride, tail_stride, tail_bits;
    uint8_t tail_padding; /* the bits that fill up the last byte of a bucket's tails */
    struct sbf_geometry geometry;
    /* The age that a new entry gets, which may be too large to store, and the lowest that has not
     * expired. Ages rise with time. Both are 0 without a window. */
    uint8_t newest_age, oldest_age;
    int64_t keys; /* that it counts; files of 1.1 and 1.2 may have a negative number here */
    uint64_t tail_mask;

    uint64_t start; /* the high half of the first digest in its range */
    struct sbf_spill spill;
    /* These rates are shares of its range. What it covers is `surplus` more than if all its entries
     * had the full length, and is less than its allowance. */
    double allowance, surplus;
    /* A window's ages count from the tick of the last sweep, so moving the clock changes no entry.
     */
    uint64_t swept_at, tick;
    uint32_t by_age[SBF_AGES];
    uint8_t hash_bits;
    bool is_removable;
    bool is_borrowed;  /* its buckets lie in a view's bytes */
    bool has_promised; /* the adds that are under way have been promised not to fail */
};

/* An entry as its part has it. Only the spill has entries that count more than once. */
struct sbf_item {
    uint64_t code;
    uint32_t home, age, count;
};

SBF_INLINE uint32_t sbf_home_of(const struct sbf_part *part, uint64_t high)
{
    return (uint32_t)(high >> part->home_shift) & part->home_mask;
}

/* A digest's bits, aligned as a code's are. */
SBF_INLINE uint64_t sbf_aligned(const struct sbf_part *part, scalebloom_digest digest)
{
    return digest.high << (63 - part->home_shift) | digest.low >> (part->home_shift + 1);
}

/* The first 16 of those. */
SBF_INLINE uint16_t sbf_aligned_head(const struct sbf_part *part, scalebloom_digest digest)
{
    return (uint16_t)(digest.high >> (part->home_shift - (SBF_HEAD_BITS - 1)));
}

/* The code that keeps this many of the aligned bits after the home's. */
SBF_INLINE uint64_t sbf_code_of(uint64_t aligned, uint32_t bits)
{
    uint64_t mark = UINT64_C(1) << (64 - SBF_MARK_BITS - bits);
    return (aligned | mark) & -mark;
}

SBF_INLINE uint64_t sbf_full_code(const struct sbf_part *part, uint64_t aligned)
{
    return sbf_code_of(aligned, part->geometry.width - (uint32_t)SBF_MARK_BITS);
}

/* A shorter entry has a higher mark. */
SBF_INLINE uint64_t sbf_mark_of(uint64_t code)
{
    return code & -code;
}

/* Whether the bits above the code's mark are the key's. */
SBF_INLINE bool sbf_covers(uint64_t code, uint64_t aligned)
{
    return ((code ^ aligned) & (code ^ -code)) == 0;
}

SBF_INLINE uint16_t sbf_head_of(uint64_t code)
{
    return (uint16_t)(code >> (64 - SBF_HEAD_BITS));
}

SBF_INLINE uint64_t sbf_tail_of(struct sbf_geometry geometry, uint64_t code, uint32_t age)
{
    return (code & UINT64_MAX >> SBF_HEAD_BITS) >> (64 - geometry.width) << geometry.age_bits | age;
}

SBF_INLINE uint64_t sbf_join(struct sbf_geometry geometry, uint16_t head, uint64_t tail)
{
    return (uint64_t)head << (64 - SBF_HEAD_BITS) | tail >> geometry.age_bits
                                                                << (64 - geometry.width);
}

SBF_INLINE uint32_t sbf_age_of(struct sbf_geometry geometry, uint64_t tail)
{
    return (uint32_t)tail & ((1U << geometry.age_bits) - 1);
}

SBF_INLINE unsigned char *sbf_heads_at(const struct sbf_part *part, uint32_t bucket)
{
    return part->heads + (size_t)bucket * part->head_stride;
}

SBF_INLINE unsigned char *sbf_tails_at(const struct sbf_part *part, uint32_t bucket)
{
    return part->tails + (size_t)bucket * part->tail_stride;
}

SBF_INLINE void sbf_prefetch_home(const struct sbf_part *part, uint32_t home)
{
    __builtin_prefetch(sbf_heads_at(part, home));
    __builtin_prefetch(sbf_heads_at(part, home + 2));
    if (part->tail_bits) {
        __builtin_prefetch(sbf_tails_at(part, home + 1) - 1);
        __builtin_prefetch(sbf_tails_at(part, home + 2) - 1);
    }
}

/* A slot past a bucket's last is one of the next bucket's. */
SBF_INLINE uint16_t sbf_read_head(const unsigned char *heads, uint32_t slot)
{
    uint16_t head;
    memcpy(&head, heads + slot * sizeof head, sizeof head);
    return le16toh(head);
}

SBF_INLINE void sbf_write_head(unsigned char *heads, uint32_t slot, uint16_t head)
{
    head = htole16(head);
    memcpy(heads + slot * sizeof head, &head, sizeof head);
}

/* The tail that starts this many bits on from a bucket's first. */
SBF_INLINE uint64_t sbf_tail_at(const struct sbf_part *part, const unsigned char *tails,
                                uint32_t offset)
{
    return sbf_bits_at(tails, offset) & part->tail_mask;
}

/* Where the tail of a slot of a home's two buckets starts, in bits from the first bucket's. */
SBF_INLINE uint32_t sbf_tail_offset(const struct sbf_part *part, uint32_t slot)
{
    return slot * part->tail_bits +
           (part->tail_padding & -(uint32_t)(slot >= part->geometry.slots));
}

SBF_INLINE uint64_t sbf_read_tail(const struct sbf_part *part, uint32_t home, uint32_t slot)
{
    return sbf_tail_at(part, sbf_tails_at(part, home), sbf_tail_offset(part, slot));
}

/* Flips these bits of a tail. An empty slot's tail is 0, so this also fills one. */
SBF_INLINE void sbf_flip_tail(struct sbf_part *part, uint32_t home, uint32_t slot, uint64_t bits)
{
    uint32_t offset = sbf_tail_offset(part, slot);
    unsigned char *at = sbf_tails_at(part, home) + offset / 8;
    uint64_t word = sbf_word_at(at) ^ htole64(bits << offset % 8);
    memcpy(at, &word, sizeof word);
}

SBF_INLINE void sbf_write_slot(struct sbf_part *part, uint32_t home, uint32_t slot, uint16_t head,
                               uint64_t tail)
{
    sbf_write_head(sbf_heads_at(part, home), slot, head);
    if (part->tail_bits)
        sbf_flip_tail(part, home, slot, sbf_read_tail(part, home, slot) ^ tail);
}

SBF_INLINE struct sbf_item sbf_read_slot(const struct sbf_part *part, uint32_t home, uint32_t slot)
{
    uint64_t tail = part->tail_bits ? sbf_read_tail(part, home, slot) : 0;
    uint16_t head = sbf_read_head(sbf_heads_at(part, home), slot);
    return (struct sbf_item){sbf_join(part->geometry, head, tail), home,
                             sbf_age_of(part->geometry, tail), 1};
}

/* Buckets fill from their first slot, so the last says whether one is full. */
SBF_INLINE bool sbf_bucket_full(const struct sbf_part *part, uint32_t bucket)
{
    return sbf_read_head(sbf_heads_at(part, bucket), part->geometry.slots - 1U) != 0;
}

SBF_INLINE uint32_t sbf_bucket_fill(const struct sbf_part *part, uint32_t bucket)
{
    const unsigned char *heads = sbf_heads_at(part, bucket);
    /* Over a fixed number of heads, so that compilers make it a few vector instructions. */
    static const uint16_t yes_then_no[2 * SBF_MAX_SLOTS] = {1, 1, 1, 1, 1, 1, 1, 1,
                                                            1, 1, 1, 1, 1, 1, 1, 1};
    const uint16_t *in_bucket = yes_then_no + SBF_MAX_SLOTS - part->geometry.slots;
    uint16_t all[SBF_MAX_SLOTS], fill = 0;
    memcpy(all, heads, sizeof all);
    for (size_t slot = 0; slot < SBF_MAX_SLOTS; slot++)
        fill += (uint16_t)((all[slot] != 0) & in_bucket[slot]);
    return fill;
}

SBF_INLINE struct sbf_range sbf_part_range(const struct sbf_part *part)
{
    return (struct sbf_range){part->start, part->geometry.depth};
}

/* The age that stands for the clock's tick. A sweep makes it 8, which leaves 0 to 7 for older
 * entries. It is lower only if the clock is behind the part's. */
static inline int sbf_age_of_now(const struct sbf_part *part, const struct sbf_clock *clock)
{
    uint64_t since = part->swept_at, now = clock->tick;
    if (!part->geometry.age_bits)
        return 0;
    if (since == SBF_NO_TICK || now == SBF_NO_TICK)
        return SBF_TICKS_A_WINDOW;
    return SBF_TICKS_A_WINDOW + (now > since ? (int)sbf_at_most(now - since, SBF_AGES)
                                             : -(int)sbf_at_most(since - now, SBF_AGES));
}

/* A part that has had no time yet takes the clock's as that of all its entries. */
void sbf_part_follow(struct sbf_part *part, const struct sbf_clock *clock);

/* Sets the geometry and what follows from it, for buckets that lie in this block. */
void sbf_part_lay_out(struct sbf_part *part, struct sbf_geometry geometry, unsigned char *block);

/* Makes an empty part, with the allowance, the time and the hash of `like`. */
int sbf_part_start(struct sbf_part *part, const struct sbf_part *like, struct sbf_geometry geometry,
                   uint64_t start, const scalebloom_allocator *allocator, scalebloom_error *error);

/* It takes a part that is all zeros too. */
void sbf_part_release(struct sbf_part *part, const scalebloom_allocator *allocator);

/* The memory of its buckets and its spill, unless they are borrowed. */
size_t sbf_part_bytes(const struct sbf_part *part);

/* The share of the part's range that some entries cover, given the sum of their marks. */
double sbf_coverage_of(const struct sbf_part *part, double marks, uint32_t entries);

/* The share that all its entries cover by its own account, and by reading those from this age up.
 */
double sbf_part_covered(const struct sbf_part *part);
void sbf_part_set_covered(struct sbf_part *part, double covered);
double sbf_part_measure(const struct sbf_part *part, uint32_t oldest_age);

/* What it has spent of its allowance. A cell covers as one entry, but its copies count one by one
 * once they have moved to slots, so they are paid for beforehand. */
double sbf_part_spent(const struct sbf_part *part);

static inline double sbf_part_left(const struct sbf_part *part)
{
    return part->allowance - sbf_part_spent(part);
}

/* What an entry covers for each unit of its mark. One in the code's second bit is a whole home. */
SBF_INLINE double sbf_mark_share(const struct sbf_part *part)
{
    return sbf_share_of(62U + part->geometry.home_bits);
}

/* Counts copies of an entry that have come, or with a negative `change` gone, in the part's totals,
 * all but `keys`. */
SBF_INLINE void sbf_part_count(struct sbf_part *part, struct sbf_item item, int change)
{
    part->entries += (uint32_t)change;
    if (part->geometry.age_bits)
        part->by_age[item.age] += (uint32_t)change;
    int64_t beyond_full = (int64_t)(sbf_mark_of(item.code) - sbf_full_code(part, 0));
    part->surplus += change * (double)beyond_full * sbf_mark_share(part);
}

uint32_t sbf_part_live_entries(const struct sbf_part *part);

/* Whether the part can take another entry as it is. */
SBF_INLINE bool sbf_part_has_room(const struct sbf_part *part)
{
    return part->entries < part->limit && part->newest_age < SBF_AGES;
}

#endif

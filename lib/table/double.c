/* Doubling streams the old buckets once. A code's top two bits are the low two of its new home, so
 * they sort a bucket's entries into four lists. Once both buckets of an old home have been read,
 * its two lists are complete, and each is dealt over the buckets of its new home. */
#include "base/buffer.h"
#include "table/entry.h"
#include "table/rebuild.h"

enum {
    LISTS = 4,
    /* A list holds the entries of two buckets, and is read some way past its end. */
    LIST_SPACE = 64,
    /* A list puts this many more in its first bucket than an even deal would. Every bucket still
     * ends up as full, but the second keeps room for a long list that may follow. */
    LEAN = 4,
    HEADS_A_WORD = 4
};

/* The lists' ends are kept in one word, a byte each. This is that word when all are empty. */
static const uint32_t list_starts = LIST_SPACE << 8 | 2U * LIST_SPACE << 16 | 3U * LIST_SPACE << 24;

struct doubling {
    const struct sbf_table *table;
    const struct sbf_part *old;
    scalebloom_error *error;
    int status;
    /* The entries that cannot be streamed. They are stored one by one afterwards. */
    struct sbf_buffer strays;
    double stray_coverage;
    /* The lists: each entry's new head, and its new tail if there are tails. */
    unsigned char heads[LISTS * LIST_SPACE * sizeof(uint16_t)];
    uint64_t tails[LISTS * LIST_SPACE];
};

/* The bucket that is being filled. */
struct dealer {
    struct sbf_part *part;
    struct sbf_geometry geometry;
    unsigned char *heads, *tails;
    uint32_t bucket, fill, entries;
    struct sbf_tail_writer writer;
};

/* `part` is the old part or a new one. */
SBF_RARE void set_aside(struct doubling *doubling, const struct sbf_part *part,
                        struct sbf_item item)
{
    struct sbf_buffer *strays = &doubling->strays;
    struct sbf_entry entry = sbf_entry_of(part, item, doubling->old->newest_age);
    if (!doubling->status)
        doubling->status = sbf_buffer_reserve(strays, sbf_allocator_of(doubling->table),
                                              sizeof entry, doubling->error);
    if (doubling->status)
        return;
    memcpy(strays->bytes + strays->size, &entry, sizeof entry);
    strays->size += sizeof entry;
    doubling->stray_coverage +=
        sbf_entry_coverage(&entry, doubling->old->geometry.depth) + doubling->old->collision_rate;
}

SBF_RARE void set_slot_aside(struct doubling *doubling, uint32_t bucket, uint32_t slot)
{
    struct sbf_item item = sbf_read_slot(doubling->old, bucket, slot);
    item.home = (bucket - (bucket % 2 != item.code >> 63)) & doubling->old->home_mask;
    set_aside(doubling, doubling->old, item);
}

/* An empty slot is written to a list like any other, but does not move its end. The heads are read
 * by the word, so that few loads have to wait for these stores' addresses. */
SBF_INLINE uint32_t sort_bucket(struct doubling *doubling, const struct sbf_part *old,
                                struct sbf_geometry geometry, uint32_t bucket, uint32_t ends,
                                bool tailed)
{
    const unsigned char *heads = sbf_heads_at(old, bucket), *tails = sbf_tails_at(old, bucket);
    for (uint32_t first = 0; first < SBF_MAX_SLOTS; first += HEADS_A_WORD) {
        uint64_t word = le64toh(sbf_word_at(heads + first * sizeof(uint16_t)));
#pragma GCC unroll 4
        for (uint32_t slot = first; slot < first + HEADS_A_WORD; slot++, word >>= SBF_HEAD_BITS) {
            uint16_t head = (uint16_t)word;
            /* Such a head may have no bit left, so that its entry goes to both new homes, or may
             * become 0, so that its entry goes to the spill. */
            uint32_t usual = (uint16_t)(head << SBF_MARK_BITS) != 0;
            if (!SBF_LIKELY(usual == (head != 0)))
                set_slot_aside(doubling, bucket, slot);
            uint32_t shift = (uint32_t)(head >> (SBF_HEAD_BITS - 2)) * 8,
                     place = ends >> shift & UINT8_MAX;
            ends += usual << shift;
            uint64_t tail = tailed ? sbf_tail_at(old, tails, slot * old->tail_bits) : 0;
            uint64_t code = sbf_join(old->geometry, head, tail) << 1;
            sbf_write_head(doubling->heads, place, sbf_head_of(code));
            if (tailed)
                doubling->tails[place] = sbf_tail_of(geometry, code, sbf_age_of(geometry, tail));
        }
    }
    return ends;
}

/* Appends entries of a list to the dealer's bucket. A whole bucket of heads is copied, and zeros
 * are then written over those that were not wanted. */
SBF_INLINE void append(const struct doubling *doubling, struct dealer *dealer, uint32_t first,
                       uint32_t count, bool tailed)
{
    unsigned char *heads = dealer->heads + dealer->fill * sizeof(uint16_t);
    memcpy(heads, doubling->heads + first * sizeof(uint16_t), SBF_MIN_SLOTS * sizeof(uint16_t));
    memset(heads + count * sizeof(uint16_t), 0, SBF_MIN_SLOTS * sizeof(uint16_t));
    for (uint32_t i = 0; tailed && i < count; i++) {
        uint64_t tail = doubling->tails[first + i];
        sbf_write_tail(&dealer->writer, tail, sbf_tail_bits(dealer->geometry));
        if (dealer->geometry.age_bits)
            dealer->part->by_age[tail % SBF_AGES]++;
    }
    dealer->fill += count;
    dealer->entries += count;
}

SBF_INLINE void deal(struct doubling *doubling, struct dealer *dealer, uint32_t first, uint32_t end,
                     bool tailed)
{
    uint32_t count = end - first, fill = dealer->fill;
    uint32_t here = (count + LEAN - (uint32_t)sbf_at_most(fill, count + LEAN)) / 2;
    here = (uint32_t)sbf_at_most(sbf_at_most(here, count), SBF_MIN_SLOTS - fill);
    uint32_t next = (uint32_t)sbf_at_most(count - here, SBF_MIN_SLOTS);
    for (uint32_t i = first + here + next; !SBF_LIKELY(i == end); i++) {
        uint64_t tail = tailed ? doubling->tails[i] : 0;
        set_aside(
            doubling, dealer->part,
            (struct sbf_item){sbf_join(dealer->geometry, sbf_read_head(doubling->heads, i), tail),
                              dealer->bucket, sbf_age_of(dealer->geometry, tail), 1});
    }
    append(doubling, dealer, first, here, tailed);
    dealer->bucket++;
    dealer->fill = 0;
    dealer->heads += SBF_MIN_SLOTS * sizeof(uint16_t);
    dealer->tails += sbf_tail_stride(dealer->geometry);
    dealer->writer = (struct sbf_tail_writer){dealer->tails, 0, 0};
    append(doubling, dealer, first + here, next, tailed);
}

/* `tailed` is a constant. */
SBF_INLINE void stream(struct doubling *doubling, struct sbf_part *const halves[2], bool tailed)
{
    /* Copies, which the compiler knows that no store to a bucket can change. */
    const struct sbf_part old = *doubling->old;
    const struct sbf_geometry geometry = halves[0]->geometry;
    uint32_t ends = sort_bucket(doubling, &old, geometry, 0, list_starts, tailed), home = 0;
    /* The first bucket has no odd home, whatever a file may say. */
    ends ^= (ends ^ list_starts) & ~(uint32_t)UINT16_MAX;
    for (size_t half = 0; half < 2 && halves[half]; half++) {
        struct sbf_part *part = halves[half];
        struct dealer dealer = {part, geometry, part->heads, part->tails,
                                .writer = {part->tails, 0, 0}};
        for (; dealer.bucket < sbf_homes(geometry); home++) {
            ends = sort_bucket(doubling, &old, geometry, home + 1, ends, tailed);
            uint32_t list = home % 2 * 2, shift = list * 8;
            deal(doubling, &dealer, list * LIST_SPACE, ends >> shift & UINT8_MAX, tailed);
            deal(doubling, &dealer, (list + 1) * LIST_SPACE, ends >> (shift + 8) & UINT8_MAX,
                 tailed);
            ends ^= (ends ^ list_starts) & (uint32_t)UINT16_MAX << shift;
        }
        part->entries = dealer.entries;
    }
}

int sbf_part_double(struct sbf_part *const halves[2], const struct sbf_part *old,
                    const struct sbf_table *table, scalebloom_error *error)
{
    struct doubling doubling = {.table = table, .old = old, .error = error};
    if (old->tail_bits || halves[0]->tail_bits)
        stream(&doubling, halves, true);
    else
        stream(&doubling, halves, false);
    struct sbf_item items[SBF_SPILL_PIECE];
    for (uint32_t first = 0; first < old->spill.capacity; first += SBF_SPILL_PIECE)
        for (size_t i = 0, count = sbf_spill_collect(old, first, items); i < count; i++)
            set_aside(&doubling, old, items[i]);

    int status = doubling.status;
    const struct sbf_entry *strays = (const void *)doubling.strays.bytes;
    for (size_t half = 0; half < 2 && halves[half]; half++) {
        struct sbf_part *part = halves[half];
        part->keys = !halves[1] ? old->keys : half ? old->keys / 2 : old->keys - old->keys / 2;
        part->allowance = old->allowance;
        sbf_part_set_covered(part, sbf_part_covered(old) - doubling.stray_coverage);
        part->swept_at = old->swept_at;
        sbf_part_follow(part, &table->clock);
        for (size_t i = 0; !status && i < doubling.strays.size / sizeof *strays; i++)
            status = sbf_entry_store(&strays[i], part, sbf_allocator_of(table), error);
    }
    sbf_buffer_release(&doubling.strays, sbf_allocator_of(table));
    return status;
}

/* How the table's kernels look up and add one key. It is a template: a kernel includes this and
 * then many_keys.h, having defined KERNEL_ID, KERNEL_TARGET (the attribute that enables its
 * instructions), and these for 16 heads:
 *
 *   heads16                     a type that holds them, or an answer of yes or no for each
 *   load16(address), store16(address, heads)
 *   covering(heads, key_head)   which are not empty and cover the key's, taken as 16-bit codes
 *   vacant(heads)               which are empty
 *   either(a, b), any(answers)
 *   flip_where(heads, answers, bits)   flips those bits wherever the answer is yes
 *   as_bits(answers)            answer i in bit 2i; the odd bits mean nothing
 *
 * A head that is only the start of a longer code covers every key that the code does, and a few
 * others, which its tail then rules out.
 *
 * Many CPUs, and more virtual machines, start no load until every earlier store's address is known.
 * So wherever it can be helped, no store here has an address that waits for a bucket. */
#include "table/kernel/kernel.h"
#include "table/key.h"
#include "table/resize.h"

#define BODY SBF_INLINE KERNEL_TARGET

enum {
    VECTOR_BYTES = 32,
    /* What an add returns when it must be done by sbf_key_add. */
    UNUSUAL = 2
};

/* A key's two buckets are read as their first 16 heads and their last 16, which may overlap. */
struct scan {
    unsigned char *address;
    uint32_t second; /* where the last 16 start, in bytes and so in bits of a slot set */
    heads16 heads[2], covering[2], vacant[2];
};

/* Where a key's buckets are. It holds until their part is rebuilt. */
struct place {
    struct sbf_part *part;
    unsigned char *heads;
    uint32_t home;
    uint16_t key_head;
};

BODY struct place place_in(struct sbf_part *part, scalebloom_digest digest)
{
    uint32_t home = sbf_home_of(part, digest.high);
    return (struct place){part, sbf_heads_at(part, home), home, sbf_aligned_head(part, digest)};
}

BODY struct place place_of(const struct sbf_table *table, scalebloom_digest digest)
{
    return place_in(sbf_part_at(table, digest.high), digest);
}

BODY struct scan scan_at(const struct place *place)
{
    uint32_t second = 2U * place->part->head_stride - VECTOR_BYTES;
    heads16 front = load16(place->heads), back = load16(place->heads + second);
    return (struct scan){place->heads,
                         second,
                         {front, back},
                         {covering(front, place->key_head), covering(back, place->key_head)},
                         {vacant(front), vacant(back)}};
}

/* Flips bits of one slot's head in the scan. An empty head is 0, so this also fills one. */
BODY void flip_head(struct scan *scan, uint32_t slot, uint16_t bits)
{
    enum {
        MIDDLE = 2 * SBF_MAX_SLOTS
    };
    static const uint16_t one_yes[2 * MIDDLE] = {[MIDDLE] = UINT16_MAX};
    const unsigned char *answers = (const unsigned char *)(one_yes + MIDDLE - slot);
    scan->heads[0] = flip_where(scan->heads[0], load16(answers), bits);
    scan->heads[1] = flip_where(scan->heads[1], load16(answers + scan->second), bits);
}

/* Both buckets go back whole, to addresses that were known from the start. */
BODY void write_back(const struct scan *scan)
{
    store16(scan->address, scan->heads[0]);
    store16(scan->address + scan->second, scan->heads[1]);
}

BODY sbf_slot_set slots_of(const heads16 answers[2], uint32_t second)
{
    const uint64_t even_bits = UINT64_MAX / 3;
    return (as_bits(answers[0]) | (uint64_t)as_bits(answers[1]) << second) & even_bits;
}

BODY struct sbf_look look_of(const struct scan *scan)
{
    return (struct sbf_look){slots_of(scan->covering, scan->second),
                             slots_of(scan->vacant, scan->second)};
}

BODY bool any_covering(const struct scan *scan)
{
    return any(either(scan->covering[0], scan->covering[1]));
}

BODY bool any_vacant(const struct scan *scan)
{
    return any(either(scan->vacant[0], scan->vacant[1]));
}

/* Without tails the heads settle it, unless none covers the key and both buckets are full. */
BODY bool heads_settle(const struct scan *scan)
{
    return any(either(either(scan->covering[0], scan->covering[1]),
                      either(scan->vacant[0], scan->vacant[1])));
}

/* The tails of two buckets lie in up to three lines. */
BODY void prefetch_tails(const struct place *place)
{
    const unsigned char *tails = sbf_tails_at(place->part, place->home);
    __builtin_prefetch(tails);
    __builtin_prefetch(tails + place->part->tail_stride);
    __builtin_prefetch(tails + (size_t)2 * place->part->tail_stride);
}

/* Where the tails are only ages, a candidate that is live holds the key. */
BODY bool first_is_live(const struct place *place, sbf_slot_set candidates)
{
    const struct sbf_part *part = place->part;
    return part->geometry.width == SBF_HEAD_BITS &&
           sbf_read_tail(part, place->home, sbf_first_slot(candidates)) >= part->oldest_age;
}

SBF_RARE KERNEL_TARGET bool settle_doubt(const struct sbf_part *part, scalebloom_digest digest,
                                         sbf_slot_set candidates)
{
    return sbf_key_in_slots(part, digest, candidates) || sbf_key_in_spill(part, digest);
}

static KERNEL_TARGET bool has(const scalebloom *filter, scalebloom_digest digest)
{
    struct place place = place_of(sbf_table_of(filter), digest);
    struct scan scan = scan_at(&place);
    if (!place.part->tail_bits)
        return SBF_LIKELY(heads_settle(&scan)) ? any_covering(&scan)
                                               : sbf_key_in_spill(place.part, digest);
    __builtin_prefetch(sbf_tails_at(place.part, place.home + 1));
    if (!any_covering(&scan))
        return !SBF_LIKELY(any_vacant(&scan) && place.key_head) &&
               sbf_key_in_spill(place.part, digest);
    sbf_slot_set candidates = slots_of(scan.covering, scan.second);
    return first_is_live(&place, candidates) || settle_doubt(place.part, digest, candidates);
}

static KERNEL_TARGET struct sbf_look look_at(const struct sbf_part *part, scalebloom_digest digest)
{
    struct place place = place_in((struct sbf_part *)part, digest);
    struct scan scan = scan_at(&place);
    return look_of(&scan);
}

SBF_RARE KERNEL_TARGET int add_unusual(struct sbf_table *table, scalebloom_digest digest)
{
    struct sbf_part *part = sbf_part_at(table, digest.high);
    return sbf_key_add(table, part, digest, look_at(part, digest));
}

/* The usual adds are of a key that is plainly new or plainly held, with a slot free. Without tails
 * those two take one path, since a stream of both would defeat a branch. */
BODY int add_without_tails(const struct place *place, bool counts_repeats)
{
    struct sbf_part *part = place->part;
    struct scan scan = scan_at(place);
    sbf_slot_set empty = slots_of(scan.vacant, scan.second);
    uint32_t is_new = !any_covering(&scan);
    if (!SBF_LIKELY(empty && part->entries < part->limit && (is_new | !counts_repeats)))
        return is_new || counts_repeats ? UNUSUAL : 0;
    flip_head(&scan, sbf_free_slot(part, empty), (uint16_t)((place->key_head | 1U) & -is_new));
    write_back(&scan);
    part->entries += is_new;
    part->keys += is_new;
    return (int)is_new;
}

/* A new tail's address does wait for its bucket. So a run writes it only after it has read the next
 * key's bucket, or before anything else reads a tail. While none waits, its bits are 0. */
struct late_tail {
    unsigned char *address;
    uint64_t bits;
};

BODY void write_tail(struct late_tail *tail)
{
    if (!tail->bits)
        return;
    uint64_t word = sbf_word_at(tail->address) | htole64(tail->bits);
    memcpy(tail->address, &word, sizeof word);
    tail->bits = 0;
}

BODY int add_with_tails(const struct place *place, scalebloom_digest digest, bool counts_repeats,
                        struct late_tail *waiting)
{
    struct sbf_part *part = place->part;
    struct scan scan = scan_at(place);
    if (any_covering(&scan)) {
        write_tail(waiting);
        sbf_slot_set candidates = slots_of(scan.covering, scan.second);
        return !counts_repeats && sbf_key_in_slots(part, digest, candidates) ? 0 : UNUSUAL;
    }
    sbf_slot_set empty = slots_of(scan.vacant, scan.second);
    if (!SBF_LIKELY(empty && place->key_head && sbf_part_has_room(part)))
        return UNUSUAL;
    uint64_t code = sbf_full_code(part, sbf_aligned(part, digest));
    uint32_t slot = sbf_free_slot(part, empty), offset = sbf_tail_offset(part, slot);
    struct late_tail tail = {sbf_tails_at(part, place->home) + offset / 8,
                             sbf_tail_of(part->geometry, code, part->newest_age) << offset % 8};
    if (part->geometry.age_bits)
        part->by_age[part->newest_age]++;
    part->entries++;
    part->keys++;
    flip_head(&scan, slot, sbf_head_of(code));
    write_back(&scan);
    write_tail(waiting);
    *waiting = tail;
    return 1;
}

SBF_RARE KERNEL_TARGET int add_one_with_tails(struct sbf_table *table, scalebloom_digest digest)
{
    struct place place = place_of(table, digest);
    prefetch_tails(&place);
    struct late_tail tail = {NULL, 0};
    int status = add_with_tails(&place, digest, sbf_counts_repeats(&table->handle.settings), &tail);
    write_tail(&tail);
    return status == UNUSUAL ? add_unusual(table, digest) : status;
}

static KERNEL_TARGET int add(scalebloom *filter, scalebloom_digest digest)
{
    struct sbf_table *table = sbf_table_of(filter);
    struct place place = place_of(table, digest);
    if (place.part->tail_bits)
        return add_one_with_tails(table, digest);
    int status = add_without_tails(&place, sbf_is_removable(table));
    return status == UNUSUAL ? add_unusual(table, digest) : status;
}

/* The usual remove has one candidate, no tails, and no reason to ask the spill. */
BODY int remove_key(scalebloom *filter, scalebloom_digest digest)
{
    struct sbf_table *table = sbf_table_of(filter);
    struct place place = place_of(table, digest);
    struct sbf_part *part = place.part;
    struct scan scan = scan_at(&place);
    struct sbf_look look = look_of(&scan);
    if (part->tail_bits ||
        !SBF_LIKELY(look.empty && look.candidates && !(look.candidates & (look.candidates - 1)) &&
                    !sbf_part_has_emptied(part)))
        return sbf_key_remove(table, part, digest, look);

    /* The bucket's last entry takes the slot. */
    uint32_t slots = part->geometry.slots, slot = sbf_first_slot(look.candidates),
             second = slot >= slots;
    uint32_t start = slots & -second;
    uint32_t fill = sbf_first_slot(look.empty >> 2 * start | UINT64_C(1) << part->head_stride);
    fill += !fill; /* only in a file that lies */
    uint16_t head = sbf_read_head(place.heads, slot),
             last = sbf_read_head(place.heads, start + fill - 1);
    flip_head(&scan, slot, head ^ last);
    flip_head(&scan, start + fill - 1, last);
    write_back(&scan);
    sbf_part_count(part, (struct sbf_item){.code = (uint64_t)head << (64 - SBF_HEAD_BITS)}, -1);
    part->keys--;
    /* Of the bucket's two homes, only the other one can have had both of its buckets full. */
    uint32_t beyond = (uint32_t)sbf_at_most(place.home + 3 * second - 1U, part->home_mask + 1);
    if ((fill == slots) & sbf_bucket_full(part, beyond))
        sbf_bucket_refill(part, place.home + second);
    return 1;
}

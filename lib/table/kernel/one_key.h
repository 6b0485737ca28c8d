/* How the table's kernels look up and add one key. It is a template: a kernel includes this and
 * then deal.h and many_keys.h, having defined KERNEL_ID, KERNEL_TARGET (the attribute that enables
 * its instructions), and these for 16 heads:
 *
 *   heads16                     a type that holds them, or an answer of yes or no for each
 *   load16(address), store16(address, heads)
 *   covering(heads, key_head)   which are not empty and cover the key's, taken as 16-bit codes
 *   vacant(heads)               which are empty
 *   either(a, b), any(answers)
 *   as_bits(answers)            answer i in bit 2i; the odd bits mean nothing
 *
 * A head that is only the start of a longer code covers every key that the code does, and a few
 * others, which its tail then rules out.
 */
#include "table/kernel/kernel.h"
#include "table/key.h"
#include "table/resize.h"
#include "table/sharing.h"

#define BODY SBF_INLINE KERNEL_TARGET

enum {
    VECTOR_BYTES = 32,
    /* What an add returns when it must be done by sbf_key_add. */
    UNUSUAL = SBF_LOOK_AGAIN
};

/* A key's two buckets are read as their first 16 heads and their last 16, which may overlap. */
struct scan {
    uint32_t second; /* where the last 16 start, in bytes and so in bits of a slot set */
    heads16 covering[2], vacant[2];
};

/* Where a key's buckets are. It holds until their part is rebuilt. */
struct site {
    struct sbf_part *part;
    unsigned char *heads;
    uint32_t home;
    uint16_t key_head;
};

BODY struct site site_in(struct sbf_part *part, scalebloom_digest digest)
{
    uint32_t home = sbf_home_of(part, digest.high);
    return (struct site){part, sbf_heads_at(part, home), home, sbf_aligned_head(part, digest)};
}

BODY struct site site_of(const struct sbf_table *table, scalebloom_digest digest)
{
    return site_in(sbf_part_at(table, digest.high), digest);
}

BODY struct scan scan_at(const struct site *site)
{
    uint32_t second = 2U * site->part->head_stride - VECTOR_BYTES;
    heads16 front = load16(site->heads), back = load16(site->heads + second);
    return (struct scan){second,
                         {covering(front, site->key_head), covering(back, site->key_head)},
                         {vacant(front), vacant(back)}};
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
BODY void prefetch_tails(const struct site *site)
{
    const unsigned char *tails = sbf_tails_at(site->part, site->home);
    __builtin_prefetch(tails);
    __builtin_prefetch(tails + site->part->tail_stride);
    __builtin_prefetch(tails + (size_t)2 * site->part->tail_stride);
}

/* Where the tails are only ages, a candidate that is live holds the key. */
BODY bool first_is_live(const struct site *site, sbf_slot_set candidates)
{
    const struct sbf_part *part = site->part;
    return part->geometry.width == SBF_HEAD_BITS &&
           sbf_read_tail(part, site->home, sbf_first_slot(candidates)) >= part->oldest_age;
}

SBF_RARE KERNEL_TARGET bool settle_doubt(const struct sbf_part *part, scalebloom_digest digest,
                                         sbf_slot_set candidates)
{
    return sbf_key_in_slots(part, digest, candidates) || sbf_key_in_spill(part, digest);
}

BODY bool has_in(const struct sbf_part *part, scalebloom_digest digest)
{
    struct site site = site_in((struct sbf_part *)part, digest);
    struct scan scan = scan_at(&site);
    if (!site.part->tail_bits)
        return SBF_LIKELY(heads_settle(&scan)) ? any_covering(&scan)
                                               : sbf_key_in_spill(site.part, digest);
    __builtin_prefetch(sbf_tails_at(site.part, site.home + 1));
    if (!any_covering(&scan))
        return !SBF_LIKELY(any_vacant(&scan) && site.key_head) &&
               sbf_key_in_spill(site.part, digest);
    sbf_slot_set candidates = slots_of(scan.covering, scan.second);
    return first_is_live(&site, candidates) || settle_doubt(site.part, digest, candidates);
}

static KERNEL_TARGET bool has(const scalebloom *filter, scalebloom_digest digest)
{
    return has_in(sbf_part_at(sbf_table_of(filter), digest.high), digest);
}

static KERNEL_TARGET bool has_beside_others(const scalebloom *filter, scalebloom_digest digest)
{
    struct sbf_glance glance = sbf_glance_begin(sbf_table_of(filter), digest.high);
    bool held = has_in(glance.part, digest);
    sbf_glance_end(glance);
    return held;
}

SBF_RARE KERNEL_TARGET int add_unusual(struct sbf_table *table, scalebloom_digest digest)
{
    int status = SBF_LOOK_AGAIN;
    while (status == SBF_LOOK_AGAIN) {
        struct site site = site_of(table, digest);
        /* What a full home needs is fetched side by side. */
        __builtin_prefetch(sbf_heads_at(site.part, site.home - (site.home > 0)));
        __builtin_prefetch(site.heads + (size_t)3 * site.part->head_stride);
        sbf_prefetch_spill(site.part, site.home);
        struct scan scan = scan_at(&site);
        status = sbf_key_add(table, site.part, digest, look_of(&scan));
    }
    return status;
}

/* The usual adds are of a key that is plainly new or plainly held, with a slot free. Without tails
 * those two take one path, since a stream of both would defeat a branch. The two flags are
 * constants.
 */
BODY int add_usual(const struct site *site, scalebloom_digest digest, bool tailed,
                   bool counts_repeats)
{
    struct sbf_part *part = site->part;
    struct scan scan = scan_at(site);
    /* The buckets' fills are in bytes of heads. */
    uint32_t stride = part->head_stride, is_new = !any_covering(&scan);
    uint32_t in_first = (uint32_t)__builtin_ctzll(as_bits(scan.vacant[0]) | UINT64_C(1) << stride);
    uint32_t in_second = (uint32_t)__builtin_ctzll(
        as_bits(scan.vacant[1]) >> (VECTOR_BYTES - stride) | UINT64_C(1) << stride);
    uint32_t slot = sbf_emptier_slot(stride, in_first, in_second) / 2;
    if (!SBF_LIKELY(in_first + in_second < 2 * stride && part->entries < part->limit &&
                    (is_new || !(tailed || counts_repeats)) &&
                    (!tailed || (site->key_head && part->newest_age < SBF_AGES)))) {
        bool is_held =
            !is_new && !counts_repeats &&
            (!tailed || sbf_key_in_slots(part, digest, slots_of(scan.covering, scan.second)));
        return is_held ? 0 : UNUSUAL;
    }
    part->entries += is_new;
    part->keys += is_new;
    if (!tailed) {
        sbf_write_head(site->heads, slot, (uint16_t)((site->key_head | 1U) & -is_new));
        return (int)is_new;
    }
    uint64_t code = sbf_full_code(part, sbf_aligned(part, digest));
    if (counts_repeats)
        part->by_age[part->newest_age] += part->geometry.age_bits != 0;
    sbf_flip_tail(part, site->home, slot, sbf_tail_of(part->geometry, code, part->newest_age));
    sbf_write_head(site->heads, slot, sbf_head_of(code));
    return 1;
}

SBF_RARE KERNEL_TARGET int add_one_with_tails(struct sbf_table *table, scalebloom_digest digest)
{
    struct site site = site_of(table, digest);
    prefetch_tails(&site);
    int status = add_usual(&site, digest, true, sbf_counts_repeats(&table->handle.settings));
    return status == UNUSUAL ? add_unusual(table, digest) : status;
}

static KERNEL_TARGET int add(scalebloom *filter, scalebloom_digest digest)
{
    struct sbf_table *table = sbf_table_of(filter);
    struct site site = site_of(table, digest);
    if (site.part->tail_bits)
        return add_one_with_tails(table, digest);
    int status = add_usual(&site, digest, false, filter->settings.flags & SCALEBLOOM_REMOVABLE);
    return status == UNUSUAL ? add_unusual(table, digest) : status;
}

/* The usual remove has one candidate, no tails, and no reason to ask the spill. */
BODY int remove_key(struct sbf_table *table, scalebloom_digest digest)
{
    struct site site = site_of(table, digest);
    struct sbf_part *part = site.part;
    struct scan scan = scan_at(&site);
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
    uint16_t head = sbf_read_head(site.heads, slot);
    sbf_write_head(site.heads, slot, sbf_read_head(site.heads, start + fill - 1));
    sbf_write_head(site.heads, start + fill - 1, 0);
    sbf_part_count(part, (struct sbf_item){.code = (uint64_t)head << (64 - SBF_HEAD_BITS)}, -1);
    part->keys--;

    /* A home spills only while both of its buckets are full. This key's home had room, so the one
     * that may now want the slot is the other home of that bucket, and only if its far bucket is
     * full. */
    uint32_t far = (uint32_t)sbf_at_most(site.home + 3 * second - 1U, part->home_mask + 1);
    if ((fill == slots) & sbf_bucket_full(part, far))
        sbf_bucket_refill(part, site.home + second);
    return 1;
}

static KERNEL_TARGET int remove_one(struct sbf_table *table, scalebloom_digest digest)
{
    struct site site = site_of(table, digest);
    if (site.part->tail_bits)
        prefetch_tails(&site);
    return remove_key(table, digest);
}

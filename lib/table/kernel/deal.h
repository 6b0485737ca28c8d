/* How the table's kernels move the buckets' entries in a doubling; a template that follows
 * one_key.h. It needs these too:
 *
 *   doubled(heads)                  each shifted left by one
 *   plus(heads, number), both(a, b) each with the number added, and the bits that both have
 *   top_bits(heads)                 head i's top bit in bit i
 *   pack(address, heads, set)       stores those in the set end to end, and may write 16 more
 *
 * A code's top two bits are the low two of its new home, so they sort a bucket's entries into four
 * lists. The two buckets of an old home then give one stretch of a list for each new home, which is
 * dealt over that home's buckets. Without tails, what is dealt is the new heads. With tails it is
 * the old slots' numbers, and a last pass puts each entry in its number's place. */

enum {
    LISTS = 4,
    /* Old homes that are sorted before they are dealt. */
    CHUNK = 64,
    LIST_SPACE = (CHUNK + 3) * SBF_MAX_SLOTS,
    /* A slot's number is kept modulo this, and has this added so as not to look empty. An entry
     * lies near its home, so a signed byte gives its distance from the home's first slot. */
    NUMBERS = 256
};

struct lists {
    unsigned char heads[LISTS][LIST_SPACE * sizeof(uint16_t)];
    /* Their lengths, 16 bits each, before each bucket of the chunk and after the last. */
    uint64_t ends[CHUNK + 2];
};

SBF_RARE void set_slot_aside(struct sbf_doubling *doubling, uint32_t bucket, uint32_t slot)
{
    struct sbf_item item = sbf_read_slot(doubling->old, bucket, slot);
    item.home = (bucket - (bucket % 2 != item.code >> 63)) & doubling->old->home_mask;
    sbf_set_aside(doubling, item);
}

SBF_RARE void set_dealt_aside(struct sbf_doubling *doubling, uint16_t dealt, uint32_t old_home,
                              bool tailed)
{
    uint32_t home_slot = old_home * SBF_MAX_SLOTS;
    uint32_t slot = (uint32_t)((int)home_slot + (int8_t)(dealt - home_slot));
    if (tailed)
        set_slot_aside(doubling, slot / SBF_MAX_SLOTS, slot % SBF_MAX_SLOTS);
    else
        sbf_set_aside(doubling, (struct sbf_item){(uint64_t)old_home << 63 | (uint64_t)dealt << 47,
                                                  old_home, 0, 1});
}

BODY void sort_chunk(struct lists *lists, struct sbf_doubling *doubling, uint32_t first,
                     uint32_t homes, bool tailed)
{
    static const unsigned char counting[VECTOR_BYTES] = {0,  0, 1,  0, 2,  0, 3,  0, 4,  0,  5,
                                                         0,  6, 0,  7, 0,  8, 0,  9, 0,  10, 0,
                                                         11, 0, 12, 0, 13, 0, 14, 0, 15, 0};
    const unsigned char *old = doubling->old->heads;
    uint64_t ends = lists->ends[0] = 0;
    for (uint32_t bucket = first; bucket <= first + homes; bucket++) {
        heads16 heads = load16(old + (size_t)bucket * VECTOR_BYTES), next = doubled(heads);
        /* A head with nothing after its top two bits may have no bit left, so that its entry goes
         * to both new homes, or may become 0, so that its entry goes to the spill. */
        uint32_t usual = top_bits(vacant(doubled(next))) ^ UINT16_MAX;
        uint32_t unusual = (top_bits(vacant(heads)) ^ UINT16_MAX) & ~usual;
        for (; !SBF_LIKELY(!unusual) && (bucket > first || !first); unusual &= unusual - 1)
            set_slot_aside(doubling, bucket, (uint32_t)__builtin_ctz(unusual));
        uint32_t first_bits = top_bits(heads), second_bits = top_bits(next);
        if (tailed)
            next = plus(load16(counting), (uint16_t)(bucket * SBF_MAX_SLOTS % NUMBERS + NUMBERS));
#pragma GCC unroll 4
        for (uint32_t list = 0; list < LISTS; list++) {
            uint32_t set = usual & (list / 2 ? first_bits : ~first_bits) &
                           (list % 2 ? second_bits : ~second_bits);
            pack(lists->heads[list] + (uint16_t)(ends >> 16 * list) * sizeof(uint16_t), next, set);
            ends += (uint64_t)__builtin_popcount(set) << 16 * list;
        }
        lists->ends[bucket - first + 1] = ends;
    }
}

/* A vector whose first `count` bytes are ones, and the rest zeros. */
BODY heads16 leading_ones(size_t count)
{
    static const uint64_t yes_then_no[8] = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    return load16((const unsigned char *)yes_then_no + VECTOR_BYTES - count);
}

/* The first `count` of these heads, and zeros. */
BODY heads16 first_heads(const unsigned char *heads, uint32_t count)
{
    return both(load16(heads), leading_ones(count * sizeof(uint16_t)));
}

/* The bucket that is being filled. */
struct dealer {
    unsigned char *heads;
    uint32_t fill, entries;
};

BODY struct dealer deal_chunk(const struct lists *lists, struct sbf_doubling *doubling,
                              struct dealer dealer, uint32_t first, uint32_t homes, bool tailed)
{
    for (uint32_t home = 0; home < 2 * homes; home++) {
        uint32_t shift = home % LISTS * 16, from = (uint16_t)(lists->ends[home / 2] >> shift);
        uint32_t count = (uint16_t)(lists->ends[home / 2 + 2] >> shift) - from;
        const unsigned char *heads = lists->heads[home % LISTS] + from * sizeof(uint16_t);
        uint32_t here =
            (count + SBF_LEAN - (uint32_t)sbf_at_most(dealer.fill, count + SBF_LEAN)) / 2;
        here = (uint32_t)sbf_at_most(sbf_at_most(here, count), SBF_MIN_SLOTS - dealer.fill);
        uint32_t next = (uint32_t)sbf_at_most(count - here, SBF_MIN_SLOTS);
        for (uint32_t i = here + next; !SBF_LIKELY(i == count); i++)
            set_dealt_aside(doubling, sbf_read_head(heads, i), first + home / 2, tailed);
        store16(dealer.heads + dealer.fill * sizeof(uint16_t), first_heads(heads, here));
        dealer.heads += SBF_MIN_SLOTS * sizeof(uint16_t);
        store16(dealer.heads, first_heads(heads + here * sizeof(uint16_t), next));
        dealer.fill = next;
        dealer.entries += here + next;
    }
    return dealer;
}

/* `first` is the old home that the part starts with. The flags are constants, and `narrow` says
 * that the tails of both parts are only ages, as a window's are at loose rates. */
BODY void fetch_entries(struct sbf_part *into, const struct sbf_part *from, uint32_t first,
                        bool aged, bool narrow)
{
    /* Copies, which the compiler knows that no store to a bucket can change. */
    struct sbf_part part = *into, old = *from;
    part.geometry.age_bits = old.geometry.age_bits = aged ? SBF_AGE_BITS : 0;
    if (narrow) {
        part.geometry.width = old.geometry.width = SBF_HEAD_BITS;
        part.tail_bits = old.tail_bits = SBF_AGE_BITS;
        old.tail_mask = SBF_AGES - 1;
    }
    /* The entries of each age, in fields of four bits for one bucket, and of eight for several. */
    const uint64_t even_fields = UINT64_MAX / UINT8_MAX * 0x0f;
    uint64_t tallies[2] = {0, 0};
    for (uint32_t bucket = 0, last = sbf_homes(part.geometry); bucket <= last; bucket++) {
        unsigned char *heads = sbf_heads_at(&part, bucket);
        struct sbf_bit_writer writer = {sbf_tails_at(&part, bucket), 0, 0};
        uint64_t tally = 0;
        /* An empty slot reads the old home's first, and then masks it away. */
        const uint32_t home_slot = (first + bucket / 2) * SBF_MAX_SLOTS;
        const heads16 numbers = load16(heads), used = vacant(vacant(numbers));
        unsigned char distances[VECTOR_BYTES], masks[VECTOR_BYTES];
        store16(distances, both(plus(numbers, (uint16_t)-home_slot), used));
        store16(masks, used);
#pragma GCC unroll 9
        for (uint32_t i = 0; i < SBF_MIN_SLOTS; i++) {
            uint32_t slot = (uint32_t)((int)home_slot + (int8_t)sbf_read_head(distances, i));
            uint64_t mask = (uint64_t)(int16_t)sbf_read_head(masks, i);
            uint64_t tail = sbf_tail_at(&old, old.tails, slot * old.tail_bits);
            uint64_t code =
                sbf_join(old.geometry, sbf_read_head(old.heads, slot), tail) << 1 & mask;
            uint32_t age = sbf_age_of(old.geometry, tail & mask);
            sbf_write_head(heads, i, sbf_head_of(code));
            sbf_put_bits(&writer, sbf_tail_of(part.geometry, code, age), part.tail_bits);
            tally += (mask & 1) << 4 * age;
        }
        tallies[0] += tally & even_fields;
        tallies[1] += tally >> 4 & even_fields;
        for (uint32_t age = 0; aged && (bucket % 16 == 0 || bucket == last) && age < SBF_AGES;
             age++) {
            into->by_age[age] += tallies[age % 2] & UINT8_MAX;
            tallies[age % 2] >>= 8;
        }
    }
}

static KERNEL_TARGET void deal(struct sbf_doubling *doubling)
{
    const struct sbf_part *old = doubling->old;
    const bool tailed = old->tail_bits || doubling->halves[0].tail_bits;
    const uint32_t homes = sbf_homes(doubling->halves[0].geometry) / 2;
    const uint32_t step = (uint32_t)sbf_at_most(homes, CHUNK);
    struct lists lists;
    for (uint32_t half = 0; half < doubling->count; half++) {
        struct sbf_part *part = &doubling->halves[half];
        struct dealer dealer = {part->heads, 0, 0};
        for (uint32_t first = half * homes; first < (half + 1) * homes; first += step) {
            sort_chunk(&lists, doubling, first, step, tailed);
            dealer = deal_chunk(&lists, doubling, dealer, first, step, tailed);
        }
        part->entries = dealer.entries;
        if (tailed && part->geometry.width == SBF_HEAD_BITS && old->geometry.width == SBF_HEAD_BITS)
            fetch_entries(part, old, half * homes, true, true);
        else if (part->geometry.age_bits)
            fetch_entries(part, old, half * homes, true, false);
        else if (tailed)
            fetch_entries(part, old, half * homes, false, false);
    }
}

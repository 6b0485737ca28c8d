#include "invariants.h"

/* Check writes to a file for each assertion that passes, which is too slow for one an entry. */
#define must(condition) \
    ((condition) ? (void)0 : (void)ck_abort_msg("a table breaks the rule %s", #condition))

struct part {
    unsigned depth, home_bits, slots, width, age_bits, tail_bits;
    size_t homes, tail_stride, spill_capacity;
    const unsigned char *heads, *tails;
    uint64_t entries, repeats, by_age[16];
    double covered;
};

static uint64_t bits_at(const unsigned char *bytes, size_t first, unsigned count)
{
    uint64_t value = 0;
    for (unsigned done = 0; done < count; done += 8 - (unsigned)((first + done) % 8))
        value |= (uint64_t)(bytes[(first + done) / 8] >> (first + done) % 8) << done;
    return count < 64 ? value & ((UINT64_C(1) << count) - 1) : value;
}

static uint64_t field(const unsigned char *bytes, size_t offset, unsigned size)
{
    return bits_at(bytes + offset, 0, 8 * size);
}

static double real(const unsigned char *bytes, size_t offset)
{
    uint64_t bits = field(bytes, offset, 8);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static uint64_t head_at(const struct part *part, size_t bucket, size_t slot)
{
    return field(part->heads, 2 * (bucket * part->slots + slot), 2);
}

static uint64_t tail_at(const struct part *part, size_t bucket, size_t slot)
{
    return bits_at(part->tails + bucket * part->tail_stride, slot * part->tail_bits,
                   part->tail_bits);
}

static uint64_t code_of(const struct part *part, uint64_t head, uint64_t tail)
{
    return head << (part->width - 16) | tail >> part->age_bits;
}

static void count_entry(struct part *part, size_t home, uint64_t head, uint64_t tail)
{
    uint64_t code = code_of(part, head, tail);
    must(home < part->homes && head >> 15 == home % 2);
    must(code & ((UINT64_C(1) << (part->width - 1)) - 1));
    part->entries++;
    part->by_age[tail % 16] += part->age_bits != 0;
    part->covered += ldexp((double)(code & -code), 2 - (int)(part->width + part->home_bits));
}

static void check_buckets(struct part *part)
{
    for (size_t bucket = 0; bucket <= part->homes; bucket++) {
        for (size_t slot = 0; slot < part->slots; slot++) {
            uint64_t head = head_at(part, bucket, slot), tail = tail_at(part, bucket, slot);
            must(head ? !slot || head_at(part, bucket, slot - 1) : !tail);
            if (head)
                count_entry(part, bucket - (head >> 15 != bucket % 2), head, tail);
        }
    }
}

static bool may_spill(const struct part *part, size_t home, uint64_t head, uint64_t tail)
{
    size_t used = 0, copies = 0;
    for (size_t bucket = home; bucket <= home + 1; bucket++) {
        for (size_t slot = 0; slot < part->slots; slot++) {
            used += head_at(part, bucket, slot) != 0;
            copies += code_of(part, head_at(part, bucket, slot), tail_at(part, bucket, slot)) ==
                      code_of(part, head, tail);
        }
    }
    return used == 2 * part->slots || !head || copies >= 4;
}

static size_t check_spill(struct part *part, const unsigned char *records)
{
    size_t size = part->tail_bits > 8 ? 16 : 8, capacity = part->spill_capacity;
    for (size_t index = 0; index < capacity; index++) {
        const unsigned char *record = records + index * size;
        if (field(record, 0, 8) <= 1)
            continue;
        uint64_t head = bits_at(record, 0, 16), home = bits_at(record, 16, 18);
        uint64_t tail = bits_at(record, 34, 8) | (size > 8 ? field(record, 8, 8) << 8 : 0);
        count_entry(part, (size_t)home, head, tail);
        part->repeats += bits_at(record, 42, 22) - 1;
        must(bits_at(record, 42, 22) > 0 && may_spill(part, (size_t)home, head, tail));
        size_t at = (size_t)((uint64_t)(uint32_t)(home * 0x9e3779b1) * capacity >> 32);
        for (size_t step = 1; at != index; at = (at + step++) % capacity)
            must(field(records, at * size, 8) != 0 && step <= capacity);
    }
    return capacity * size;
}

/* With `exact`, each part's account must be right by itself, as no file of 1.1 or 1.2 promises. */
static size_t check_table(const scalebloom *filter, bool exact)
{
    struct bytes bytes = bytes_of(filter, 0);
    const unsigned char *at = bytes.data + 128 + (field(bytes.data, 86, 2) + 8 + 63) / 64 * 64;
    double range = 0, allowance = 0, claimed = 0, covered = 0;
    size_t parts = 0;
    for (; range < 1; parts++) {
        struct part part = {
            at[0], at[1], at[2], at[3], field(bytes.data, 48, 8) ? 4 : 0, .heads = at + 128};
        part.tail_bits = part.width - 16 + part.age_bits;
        part.homes = (size_t)1 << part.home_bits;
        part.tail_stride = (part.slots * part.tail_bits + 7) / 8;
        part.spill_capacity = (size_t)field(at, 4, 4);
        part.tails = part.heads + (part.homes + 1) * 2 * part.slots + 32;
        size_t size = (size_t)(part.tails - part.heads) + (part.homes + 1) * part.tail_stride + 32;
        const unsigned char *spill = part.heads + (size + 63) / 64 * 64;
        check_buckets(&part);
        size_t spill_size = check_spill(&part, spill);
        must(part.entries == field(at, 8, 8));
        for (size_t age = 0; age < 16; age++)
            must(part.by_age[age] == field(at, 48 + 4 * age, 4));

        double share = ldexp(1, -(int)part.depth);
        double says =
            real(at, 32) + ldexp((double)part.entries, 2 - (int)(part.width + part.home_bits));
        must(says < real(at, 24));
        must(!exact || fabs(says - part.covered) <= scalebloom_epsilon(filter) * 1e-9);
        /* In wide slots no entry runs out of bits, so each stands for one add. */
        if (exact && info_of(filter).flags & SCALEBLOOM_REMOVABLE &&
            scalebloom_epsilon(filter) < 1e-7)
            must(field(at, 16, 8) == part.entries + part.repeats);
        range += share;
        allowance += share * real(at, 24);
        claimed += share * says;
        covered += share * part.covered;
        at = spill + spill_size;
    }
    double epsilon = scalebloom_epsilon(filter);
    must(range == 1 && at + 32 == bytes.data + bytes.size);
    must(allowance <= epsilon * (1 + 1e-9));
    must(fabs(claimed - covered) <= epsilon * 1e-9);

    scalebloom *read = from_bytes(bytes, 0);
    must(scalebloom_equals(read, filter));
    scalebloom_free(read);
    free(bytes.data);
    return parts;
}

size_t assert_table_sound(const scalebloom *filter)
{
    return check_table(filter, true);
}

size_t assert_old_table_sound(const scalebloom *filter)
{
    return check_table(filter, false);
}

/* Each part of a table has a count and a share of the rate that are right by themselves. */
#include "invariants.h"
#include "reseal.h"

/* Enough for a table at 1e-12 to have several parts. */
enum {
    MANY = 2000000
};

static scalebloom *removable(uint64_t n, double epsilon, uint32_t flags)
{
    return growing(n, epsilon, OPTIONS(.shards = 2, .flags = SCALEBLOOM_REMOVABLE | flags));
}

static uint64_t remove_range(scalebloom *filter, uint64_t first, uint64_t count)
{
    uint64_t removed = 0;
    for (uint64_t key = first; key < first + count; key++)
        removed += remove_number(filter, key) == 1;
    return removed;
}

static scalebloom *sealed_range(uint64_t first, uint64_t count, double epsilon)
{
    scalebloom *keys = add_range(table(1000, epsilon / 1000), first, count), *sealed = NULL;
    assert_ok(scalebloom_seal(&sealed, keys, epsilon, &error));
    scalebloom_free(keys);
    return sealed;
}

TEST(a_table_grows_on_after_a_small_sealed_filter_is_merged_into_it)
{
    scalebloom *sealed = sealed_range(0, 10, 0.001), *filter = table(1000, 0.002);
    assert_ok(scalebloom_merge(filter, sealed, 0, &error));
    assert_holds(add_range(filter, 10, 8000000), 0, 8000010);
    ck_assert_uint_gt(assert_table_sound(filter), 2);
    free_all(sealed, filter);
}

static scalebloom *in_use;
static unsigned allocations_until_removes;

static void *remove_and_allocate(void *context, size_t size, size_t alignment)
{
    (void)context;
    if (allocations_until_removes && !--allocations_until_removes)
        remove_range(in_use, 1, 99);
    return aligned_alloc(alignment, size);
}

static void release(void *context, void *block, size_t size)
{
    (void)context, (void)size;
    free(block);
}

/* The target's allocator plays another thread, which removes from the source at each point. */
TEST_LOOP(a_merge_takes_its_entries_and_its_count_from_one_moment, 6)
{
    const scalebloom_allocator allocator = {.size = sizeof allocator, remove_and_allocate, release};
    scalebloom *into =
        growing(100000, 1e-12,
                OPTIONS(.shards = 2, .flags = SCALEBLOOM_REMOVABLE, .allocator = &allocator));
    in_use = add_range(removable(100, 1e-12, SCALEBLOOM_CONCURRENT), 0, 100);
    add_number(into, ABSENT);
    allocations_until_removes = (unsigned)_i + 1;
    assert_ok(scalebloom_merge(into, in_use, 0, &error));
    allocations_until_removes = 0;
    uint64_t count = scalebloom_count(into);
    ck_assert_uint_eq(count, remove_range(into, 0, 100) + 1);
    ck_assert(has_number(into, ABSENT));
    free_all(into, in_use);
}

TEST(a_count_that_is_too_low_erases_no_key)
{
    enum {
        FIRST_PARTS_COUNT = 128 + 64 + 16
    };
    scalebloom *filter = add_range(removable(100, 1e-6, 0), 0, 100);
    struct bytes file = bytes_of(filter, 0);
    poke(file.data + FIRST_PARTS_COUNT, 8, 10);
    reseal(file.data, file.size);
    scalebloom *wrong = from_bytes(file, 0);
    ck_assert_uint_eq(scalebloom_count(wrong), 10);
    ck_assert_uint_eq(remove_range(wrong, 0, 100), 100);
    free(file.data);
    free_all(filter, wrong);
}

static int empty_while_writing(void *file, const void *data, size_t size)
{
    if (ftell(file) > 1000 && remove_range(in_use, 0, 1)) {
        remove_range(in_use, 1, MANY - 1);
        add_range(in_use, MANY, 1000);
    }
    return fwrite(data, 1, size, file) != size;
}

TEST_LOOP(a_table_that_is_emptied_while_it_is_written_reads_back_whole, 2)
{
    enter_scratch();
    in_use = add_range(removable(1000, 1e-12, SCALEBLOOM_CONCURRENT), 0, _i ? MANY / 2 : MANY);
    scalebloom *shard = add_range(removable(1000, 1e-12, 0), MANY / 2, _i ? MANY / 2 : 0);
    assert_ok(scalebloom_merge(in_use, shard, 0, &error));
    FILE *file = fopen("f", "wb");
    assert_ok(scalebloom_write(in_use, 0, empty_while_writing, file, &error));
    ck_assert_int_eq(fclose(file), 0);
    scalebloom *read = loaded("f", 0);
    uint64_t held = hits_in_range(read, 0, MANY + 1000);
    ck_assert(held > 1000 && held < MANY && assert_table_sound(read) > 1);
    ck_assert_uint_eq(scalebloom_count(read), held);
    ck_assert_uint_eq(remove_range(read, 0, MANY + 1000), held);
    free_all(in_use, shard, read);
}

TEST(the_sum_of_two_epsilons_passes_for_tables_with_repeats)
{
    for (uint64_t keys = 100; keys <= 3000; keys += 100) {
        const scalebloom_options *options = OPTIONS(.flags = SCALEBLOOM_REMOVABLE);
        scalebloom *a = add_range(growing(1, 0.1, options), 0, keys),
                   *b = growing(1, 1e-13, options), *both = NULL;
        for (int twice = 0; twice < 2; twice++)
            assert_ok(scalebloom_merge(b, a, scalebloom_union_rate(b, a), &error));
        assert_ok(scalebloom_union(&both, b, b, 2 * scalebloom_epsilon(b), &error));
        assert_table_sound(both);
        free_all(a, b, both);
    }
}

TEST_LOOP(the_union_rate_passes_at_the_limits_of_a_hash_and_of_a_slot, 2)
{
    const scalebloom_options *options = TABLE(.hasher = _i ? &narrow_hasher : NULL);
    for (uint64_t keys = 10; keys < 30000; keys += keys / 2) {
        scalebloom *a = add_range(growing(1, _i ? 1e-4 : 1e-16, options), 0, keys), *both = NULL;
        scalebloom *b = add_range(growing(1, _i ? 1e-4 : 1e-16, options), keys, keys);
        assert_ok(scalebloom_union(&both, a, b, scalebloom_union_rate(a, b), &error));
        assert_holds(both, 0, 2 * keys);
        free_all(a, b, both);
    }
}

TEST(a_sealed_list_spends_about_each_weeks_rate_on_that_weeks_keys)
{
    scalebloom *list = sealed_range(0, 1000000, 1e-6);
    double first_bits = scalebloom_bits_per_key(list);
    for (uint64_t week = 0; week < 10; week++) {
        scalebloom *news = sealed_range(1000000 + 10000 * week, 10000, 1e-8), *both = NULL;
        assert_ok(scalebloom_union(&both, list, news, 1.1e-6, &error));
        ck_assert_double_le(scalebloom_rate(both) - scalebloom_rate(list), 1.05e-8);
        free_all(list, news);
        list = both;
    }
    assert_holds(list, 0, 1100000);
    ck_assert_double_le(scalebloom_bits_per_key(list), first_bits);
    scalebloom_free(list);
}

/* A sealed file of 64 homes, with right checksums and entries that no writer would put there. */
static int read_crowded(scalebloom **out, uint64_t entries, uint64_t keys)
{
    enum {
        BODY = 192
    };
    scalebloom *empty = sealed_range(0, 0, 0.1);
    struct bytes head = bytes_of(empty, 0);
    size_t tally = BODY + 16, codes = tally + (size_t)(64 + entries) / 8 + 32,
           size = codes + 3 * (size_t)entries + 32 + 16;
    unsigned char *file = memcpy(calloc(size, 1), head.data, BODY);
    double rate = (double)entries / 0x1p30;
    uint64_t rate_bits = 0;
    memcpy(&rate_bits, &rate, sizeof rate);
    poke(file + 20, 4, 6 | 24 << 8);
    poke(file + 48, 8, entries);
    poke(file + 64, 8, keys);
    poke(file + 72, 8, rate_bits);
    for (uint64_t i = 0, each = entries / 64; i < entries; i++) {
        uint64_t bit = i / each + i + 1;
        file[tally + bit / 8] |= (unsigned char)(1 << bit % 8);
        poke(file + codes + 3 * i, 3, (i % each << 24) / each);
    }
    reseal(file, size);
    int status = scalebloom_from_bytes(out, file, size, 0, NULL, &error);
    free(file);
    free(head.data);
    scalebloom_free(empty);
    return status;
}

TEST(a_sealed_file_past_a_limit_is_refused_and_one_at_it_unites)
{
    scalebloom *sealed = NULL, *both = NULL, *one = add_range(table(1, 0.1), 0, 1);
    assert_fails(read_crowded(&sealed, 65536, 65536), SCALEBLOOM_ECORRUPT, "disagree");
    assert_fails(read_crowded(&sealed, 64, (UINT64_C(1) << 50) + 1), SCALEBLOOM_ECORRUPT, "2^50");
    assert_ok(read_crowded(&sealed, 65536 - 64, UINT64_C(1) << 50));
    assert_ok(scalebloom_union(&both, one, sealed, 0.5, &error));
    assert_table_sound(both);
    free_all(sealed, both, one);
}

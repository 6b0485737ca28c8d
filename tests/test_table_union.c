/* Uniting and intersecting tables, and intersecting fixed filters. */
#include "core/digest.h"
#include "invariants.h"

enum {
    SHARDS = 64,
    PROBES = 500000
};

static scalebloom *out;

static double bits_a_key(const scalebloom *filter, uint64_t keys)
{
    return 8.0 * (double)info_of(filter).bytes / (double)keys;
}

TEST_LOOP(shards_unite_within_epsilon_in_any_order_and_go_on_growing, 3)
{
    scalebloom *shards[SHARDS];
    uint64_t random = (uint64_t)_i, keys = 0;
    for (size_t i = 0; i < SHARDS; i++) {
        uint64_t count = _i == 2 ? next_random(&random) % (UINT64_C(1) << i % 15) : 3000;
        shards[i] =
            add_range(growing(_i == 2 ? 1 : 1000, 0.01, TABLE(.shards = SHARDS)), keys, count);
        keys += count;
    }
    /* In a row, and then as random trees. */
    for (size_t left = SHARDS; left > 1; left--) {
        assert_ok(scalebloom_merge(shards[_i ? next_random(&random) % (left - 1) : 0],
                                   shards[left - 1], 0, &error));
        scalebloom_free(shards[left - 1]);
    }
    scalebloom *all = shards[0];
    ck_assert(scalebloom_epsilon(all) == 0.01 && scalebloom_rate(all) <= 0.01);
    ck_assert(scalebloom_count(all) <= keys && scalebloom_count(all) >= keys * 99 / 100);
    ck_assert_double_le(bits_a_key(all, keys), 27);
    assert_holds(add_range(all, keys, 4 * keys), 0, 5 * keys);
    ck_assert_double_le(scalebloom_rate(all), 0.01);
    assert_rate_holds(all, scalebloom_rate(all), PROBES);
    scalebloom_free(all);
}

TEST(a_shard_takes_few_more_bits_than_a_table_of_its_own_keys)
{
    scalebloom *shard = growing(1000, 0.01, TABLE(.shards = SHARDS)), *alone = table(1000, 0.01);
    /* The two grow at slightly different counts, so it is their highest figures that compare. The
     * shard's slots start 5 bits wider, and later 6, of which at most 83% are in use. */
    double most[2] = {0, 0};
    for (uint64_t keys = 0, more = 20000; keys < 400000; keys += more, more = keys / 500) {
        most[0] = fmax(most[0], bits_a_key(add_range(shard, keys, more), keys + more));
        most[1] = fmax(most[1], bits_a_key(add_range(alone, keys, more), keys + more));
        if (keys > 40000)
            ck_assert_double_le(most[0] - most[1], keys < 200000 ? 8 : 8.6);
    }
    free_all(shard, alone);
}

TEST_LOOP(shared_keys_are_stored_and_counted_once, 2)
{
    /* The two meet the shared keys at different sizes, so their entries differ in length. */
    double epsilon = _i ? 1e-9 : 0.01;
    scalebloom *a = add_range(table(10, epsilon), 0, 60000);
    scalebloom *b = add_range(add_range(table(10, epsilon), 50000, 20000), 10000, 40000);
    scalebloom *direct = add_range(table(10, epsilon), 0, 70000);
    assert_ok(scalebloom_merge(a, b, 2 * epsilon, &error));
    assert_holds(a, 0, 70000);
    ck_assert(scalebloom_count(a) <= 70000 && scalebloom_count(a) >= 69000);
    ck_assert_uint_le(info_of(a).bytes, info_of(direct).bytes * 115 / 100);
    ck_assert_double_eq_tol(scalebloom_expected_rate(a) / scalebloom_rate(a), 1, 1e-9);

    scalebloom *before = copy_of(a);
    assert_ok(scalebloom_merge(a, b, 0, &error));
    assert_ok(scalebloom_merge(a, a, 0, &error));
    ck_assert(scalebloom_equals(a, before));
    free_all(a, b, direct, before);
}

TEST(copies_that_are_united_again_and_again_stay_the_size_of_their_keys)
{
    scalebloom *a = table(100, 0.01);
    for (uint64_t keys = 0; keys < 2800; keys += 20) {
        scalebloom *b = add_range(copy_of(a), keys, 10);
        assert_ok(scalebloom_merge(add_range(a, keys + 10, 10), b, 0, &error));
        scalebloom_free(b);
    }
    assert_holds(a, 0, 2800);
    ck_assert(scalebloom_count(a) <= 2800 && info_of(a).bytes < 10000);
    scalebloom_free(a);
}

TEST(a_union_keeps_to_the_limit_that_union_rate_names)
{
    scalebloom *a = add_range(table(1, 0.01), 0, 400000),
               *b = add_range(table(1, 0.01), 400000, 400000);
    double needed = scalebloom_union_rate(a, b);
    ck_assert(needed > 0.01 && needed < 0.02);
    assert_fails(scalebloom_union(&out, a, b, 0, &error), SCALEBLOOM_ERATE, "shards");
    assert_fails(scalebloom_union(&out, a, b, nextafter(needed, 0), &error), SCALEBLOOM_ERATE,
                 "needs");
    assert_ok(scalebloom_union(&out, a, b, needed, &error));
    assert_holds(add_range(out, 800000, 1200000), 0, 2000000);
    ck_assert(scalebloom_epsilon(out) == needed && scalebloom_rate(out) <= needed);
    free_all(a, b, out);
}

/* The small one's entries are shorter than the large one's homes. */
TEST_LOOP(tables_of_far_different_sizes_and_rates_unite_either_way, 2)
{
    scalebloom *small = add_range(table(1, 0.01), 0, 50);
    scalebloom *large = add_range(table(2000000, 1e-9), 50, 30000);
    assert_ok(_i ? scalebloom_union(&out, small, large, 0, &error)
                 : scalebloom_union(&out, large, small, 0, &error));
    assert_holds(out, 0, 30050);
    ck_assert(scalebloom_epsilon(out) == 0.01 && scalebloom_count(out) > 30000 &&
              scalebloom_count(out) <= 30050);
    assert_rate_holds(out, scalebloom_rate(out), PROBES);
    ck_assert_double_le(scalebloom_rate(add_range(out, 40000, 300000)), 0.01);
    free_all(small, large, out);
}

TEST(a_merge_keeps_to_max_bytes)
{
    scalebloom *a = add_range(growing(10, 0.01, TABLE(.max_bytes = 5000)), 0, 100),
               *before = copy_of(a);
    scalebloom *b = add_range(table(10, 0.01), 0, 5000);
    assert_fails(scalebloom_merge(a, b, 1, &error), SCALEBLOOM_ELIMIT, "max_bytes is 5000");
    ck_assert(scalebloom_equals(a, before));
    free_all(a, b, before);
}

TEST_LOOP(an_intersection_holds_the_shared_keys_and_no_more_than_both_do, SCHEMES + 2)
{
    scalebloom *a =
        _i < SCHEMES ? fixed(30000, 0.01, OPTIONS(.scheme = (uint32_t)_i + 1)) : table(1, 0.01);
    scalebloom *b = _i > SCHEMES ? table(5000, 1e-9) : copy_of(a);
    assert_ok(
        scalebloom_intersect(&out, add_range(a, 0, 30000), add_range(b, 20000, 30000), &error));
    assert_holds(out, 20000, 10000);
    assert_hits_within(hits_in_range(out, 0, 20000) + hits_in_range(out, 30000, 20000), 40000,
                       0.01);
    assert_rate_holds(out, 0.01, PROBES);
    ck_assert(scalebloom_epsilon(out) == 0.01 && scalebloom_count(out) >= 9800 &&
              scalebloom_count(out) < 20000);
    if (_i >= SCHEMES) {
        ck_assert_uint_le(info_of(out).bytes, info_of(a).bytes / 2);
        ck_assert_double_le(scalebloom_rate(add_range(out, 100000, 100000)), 0.01);
    }
    free_all(a, b, out);
}

TEST(what_cannot_be_intersected_or_united_is_named)
{
    scalebloom *chain = growing(10, 0.01, NULL), *plain = table(10, 0.01);
    scalebloom *narrow = sized(100, 3, NULL), *wide = sized(200, 3, NULL);
    assert_fails(scalebloom_intersect(&out, chain, chain, &error), SCALEBLOOM_ENOTSUP,
                 "use tables");
    assert_fails(scalebloom_intersect(&out, narrow, wide, &error), SCALEBLOOM_EMISMATCH, "shapes");
    assert_fails(scalebloom_intersect(&out, plain, NULL, &error), SCALEBLOOM_EINVAL, "NULL");
    assert_fails(scalebloom_intersect(NULL, plain, plain, &error), SCALEBLOOM_EINVAL, "NULL");
    const struct {
        scalebloom *a, *b;
        const char *words;
    } cases[] = {
        {table(10, 0.01), growing(10, 0.01, TABLE(.seed = 1)), "seeds differ"},
        {table(10, 0.01), growing(10, 0.01, OPTIONS(.flags = SCALEBLOOM_REMOVABLE)), "removable"},
        {table(10, 0.01), growing(10, 0.01, OPTIONS(.window = 5)), "windows differ: 0 and 5"},
        {growing(10, 0.01, OPTIONS(.window = 5)),
         growing(10, 0.01, OPTIONS(.window = 5, .flags = SCALEBLOOM_UNIX_TIME)), "Unix"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_fails(scalebloom_union(&out, cases[i].a, cases[i].b, 1, &error),
                     SCALEBLOOM_EMISMATCH, cases[i].words);
        assert_fails(scalebloom_intersect(&out, cases[i].a, cases[i].b, &error),
                     SCALEBLOOM_EMISMATCH, cases[i].words);
        ck_assert(isinf(scalebloom_union_rate(cases[i].a, cases[i].b)));
        free_all(cases[i].a, cases[i].b);
    }
    free_all(chain, plain, narrow, wide);
}

TEST(a_key_that_thousands_of_removable_shards_share_leaves_room_for_others)
{
    enum {
        MANY = 4096
    };
    const scalebloom_options *options = OPTIONS(.flags = SCALEBLOOM_REMOVABLE, .shards = MANY);
    scalebloom *all = growing(100, 0.01, options),
               *shard = add_range(growing(100, 0.01, options), 0, 1);
    for (size_t i = 0; i < MANY; i++)
        assert_ok(scalebloom_merge(all, shard, 0, &error));
    assert_holds(add_range(all, 1, 200000), 0, 200001);
    for (size_t i = 0; i < MANY; i++)
        ck_assert_int_eq(remove_number(all, 0), 1);
    ck_assert(!has_number(all, 0) && scalebloom_count(all) == 200000);
    free_all(all, shard);
}

TEST_LOOP(many_shards_unite_at_once_within_epsilon, 2)
{
    scalebloom *shards[SHARDS];
    for (uint64_t i = 0; i < SHARDS; i++)
        shards[i] = add_range(
            growing(1000, 0.01,
                    OPTIONS(.scheme = _i ? SCALEBLOOM_SCHEME_TABLE : 0, .shards = SHARDS)),
            2000 * i, 3000);
    const scalebloom *const *all = (const scalebloom *const *)shards;
    assert_ok(scalebloom_union_many(&out, all, SHARDS, 0, &error));
    const uint64_t keys = 2000 * SHARDS + 1000;
    ck_assert(scalebloom_epsilon(out) == 0.01 && scalebloom_count(out) >= keys * 99 / 100);
    ck_assert(!_i || (scalebloom_count(out) <= keys && bits_a_key(out, keys) <= 27));
    assert_holds(add_range(out, keys, keys), 0, 2 * keys);
    assert_rate_holds(out, 0.01, PROBES);
    scalebloom_free(out);
    assert_ok(scalebloom_union_many(&out, all, 1, 0, &error));
    ck_assert(scalebloom_equals(out, shards[0]));
    scalebloom_free(out);
    free_each(shards, SHARDS);
}

TEST_LOOP(a_refused_union_of_many_names_a_rate_that_does_for_all, 3)
{
    scalebloom *filters[9];
    const scalebloom_options *options = OPTIONS(.scheme = _i ? SCALEBLOOM_SCHEME_TABLE : 0,
                                                .flags = _i == 2 ? SCALEBLOOM_REMOVABLE : 0);
    for (uint64_t i = 0; i < LENGTH(filters); i++)
        filters[i] = add_range(growing(10, 0.001, options), 20000 * i, 20000);
    const scalebloom *const *all = (const scalebloom *const *)filters;
    assert_fails(scalebloom_union_many(&out, all, LENGTH(filters), 0, &error), SCALEBLOOM_ERATE,
                 "needs a rate of ");
    double needed = strtod(strstr(error.message, " of ") + 4, NULL);
    assert_fails(scalebloom_union_many(&out, all, LENGTH(filters), needed * 0.97, &error),
                 SCALEBLOOM_ERATE, "needs");
    assert_ok(scalebloom_union_many(&out, all, LENGTH(filters), needed, &error));
    assert_holds(out, 0, 20000 * LENGTH(filters));
    free_all(out, filters[4]);
    filters[4] =
        growing(10, 0.001, OPTIONS(.scheme = options->scheme, .flags = options->flags, .seed = 1));
    assert_fails(scalebloom_union_many(&out, all, LENGTH(filters), 1, &error), SCALEBLOOM_EMISMATCH,
                 "filter 5: the seeds differ");
    assert_fails(scalebloom_union_many(&out, all, 0, 0, &error), SCALEBLOOM_EINVAL, "no filters");
    free_each(filters, LENGTH(filters));
}

TEST_LOOP(a_small_table_goes_in_where_the_large_one_lies_or_changes_nothing, 3)
{
    struct ledger ledger;
    scalebloom_options options =
        *TABLE(.window = _i == 2 ? 50 : 0, .flags = _i == 1 ? SCALEBLOOM_REMOVABLE : 0);
    scalebloom *small = add_range(growing(10, 1e-6, &options), 299000, 5000);
    options.allocator = ledger_open(&ledger);
    scalebloom *large = add_range(growing(10, 1e-6, &options), 0, 300000), *before = copy_of(large);
    size_t live = ledger.peak_bytes = ledger.live_bytes, failures = 0;
    while (ledger_fail_in(&ledger, ++failures), scalebloom_merge(large, small, 2e-6, &error))
        ck_assert(error.code == SCALEBLOOM_ENOMEM && ledger.live_bytes == live &&
                  scalebloom_equals(large, before));
    ledger_fail_in(&ledger, 0);
    ck_assert(failures > 2 && ledger.peak_bytes < live + info_of(large).bytes / 2);
    ck_assert_uint_eq(scalebloom_count(large), _i == 1 ? 305000 : 304000);
    assert_holds(large, 0, 304000);
    assert_table_sound(large);
    free_all(small, large, before);
}

TEST(keys_that_crowd_one_range_are_united_in_order)
{
    scalebloom *a = table(1000, 1e-12), *b = copy_of(a);
    for (uint64_t i = 0; i < 1500; i++) {
        scalebloom_digest crowded = {sbf_avalanche(i), sbf_avalanche(i + 1) >> 20};
        ck_assert_int_eq(scalebloom_add_digest(i < 1000 ? a : b, sbf_digest_unspread(crowded, 0)),
                         1);
        scalebloom_add_digest(i % 2 ? a : b, sbf_digest_unspread(crowded, 0));
    }
    assert_ok(scalebloom_union(&out, a, b, 2e-12, &error));
    ck_assert_uint_eq(scalebloom_count(out), 1500);
    assert_table_sound(out);
    free_all(a, b, out);
}

/* The sample is every 16th slice, and these tables have next to nothing there. */
TEST(a_union_whose_sample_misses_the_keys_takes_no_more_memory_than_another)
{
    struct ledger ledger;
    const scalebloom_options *options = TABLE(.allocator = ledger_open(&ledger));
    scalebloom *tables[] = {growing(70000, 0.001, options), growing(70000, 0.001, options)};
    for (uint64_t i = 0, added = 0; added < 120000; i++) {
        scalebloom_digest digest = {sbf_avalanche(2 * i), sbf_avalanche(2 * i + 1)};
        if (i < 400 || digest.high >> 56 & 15)
            scalebloom_add_digest(tables[added++ % 2], sbf_digest_unspread(digest, 0));
    }
    size_t live = ledger.peak_bytes = ledger.live_bytes;
    assert_ok(scalebloom_union(&out, tables[0], tables[1], 0.002, &error));
    ck_assert_uint_lt(ledger.peak_bytes - live, 3 * info_of(out).bytes / 2);
    ck_assert_uint_gt(scalebloom_count(out), 119000);
    assert_table_sound(out);
    free_all(tables[0], tables[1], out);
}

TEST(a_merge_of_short_entries_does_not_lower_the_count)
{
    scalebloom *large = add_range(table(1000, 1e-6), 0, 10000),
               *few = add_range(table(10, 1e-6), 10000, 10);
    assert_ok(scalebloom_seal(&out, few, 0.1, &error));
    assert_ok(scalebloom_merge(large, out, 0.2, &error));
    ck_assert_uint_ge(scalebloom_count(large), 10000);
    assert_holds(large, 0, 10010);
    free_all(large, few, out);
}

static scalebloom *added_to;
static unsigned allocations_until_adds;

static void *add_and_allocate(void *context, size_t size, size_t alignment)
{
    (void)context;
    if (allocations_until_adds && !--allocations_until_adds)
        add_range(added_to, 100, 100000);
    return aligned_alloc(alignment, size);
}

static void release_allocated(void *context, void *block, size_t size)
{
    (void)context, (void)size;
    free(block);
}

/* The first filter's allocator plays another thread, which adds to the second at each point. */
TEST_LOOP(a_union_is_not_upset_by_adds_between_its_passes, 8)
{
    const scalebloom_allocator allocator = {
        .size = sizeof allocator, add_and_allocate, release_allocated};
    scalebloom *first = add_range(growing(10, 0.01, TABLE(.allocator = &allocator)), 0, 50),
               *both = NULL;
    added_to = add_range(growing(10, 0.01, TABLE(.flags = SCALEBLOOM_CONCURRENT)), 50, 50);
    allocations_until_adds = (unsigned)_i + 1;
    assert_ok(scalebloom_union(&both, first, added_to, 0.02, &error));
    allocations_until_adds = 0;
    assert_holds(both, 0, 100);
    free_all(first, added_to, both);
}

TEST_LOOP(the_union_rate_does_for_repeats_and_for_a_much_tighter_table, 2)
{
    scalebloom *a = growing(10, 0.01, TABLE(.flags = SCALEBLOOM_REMOVABLE)), *both = NULL,
               *sealed = NULL;
    scalebloom *b =
        add_range(growing(10, _i ? 1e-16 : 1e-6, TABLE(.flags = SCALEBLOOM_REMOVABLE)), 5000, 2);
    for (int repeat = 0; repeat < 4; repeat++)
        add_range(a, 0, 1000);
    assert_ok(scalebloom_union(&both, a, b, scalebloom_union_rate(a, b), &error));
    assert_ok(scalebloom_seal(&sealed, both, 0, &error));
    assert_holds(sealed, 5000, 2);
    free_all(a, b, both, sealed);
}

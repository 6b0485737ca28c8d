/* Sealed filters: their size and rate, their unions, and their files. */
#include "files.h"
#include "reseal.h"

static scalebloom *sealed_from(const scalebloom *filter, double epsilon)
{
    scalebloom *sealed = NULL;
    assert_ok(scalebloom_seal(&sealed, filter, epsilon, &error));
    return sealed;
}

static scalebloom *sealed_range(uint64_t first, uint64_t count, double epsilon)
{
    scalebloom *tight = add_range(table(1000, epsilon / 256), first, count);
    scalebloom *sealed = sealed_from(tight, epsilon);
    scalebloom_free(tight);
    return sealed;
}

static const double rates[] = {0.01, 1e-4, 1e-12};
static const uint64_t sizes[] = {10000, 23000, 65536, 150000};

TEST_LOOP(it_is_small_and_keeps_its_keys_and_its_rate, 2 * LENGTH(rates) * LENGTH(sizes))
{
    bool is_tight = _i % 2;
    double epsilon = rates[_i / 2 % 3];
    uint64_t count = sizes[_i / 6];
    scalebloom *grown = add_range(table(1000, epsilon / (is_tight ? 256 : 1)), 0, count);
    scalebloom *sealed = sealed_from(grown, epsilon);
    struct bytes file = bytes_of(sealed, 0);
    ck_assert_double_le(8.0 * (double)file.size / (double)count,
                        -log2(epsilon) + (is_tight ? 2.7 : 4.8));
    ck_assert_double_le(scalebloom_rate(sealed), epsilon);
    assert_rate_holds(sealed, scalebloom_rate(sealed), 200000);
    assert_holds(sealed, 0, count);
    free(file.data);
    free_all(grown, sealed);
}

TEST_LOOP(every_lookup_agrees_on_every_kernel, 40)
{
    uint64_t count = (uint64_t)_i * (uint64_t)_i * 3;
    scalebloom *grown = add_range(table(1, _i % 2 ? 0.2 : 1e-4), 0, count);
    scalebloom *sealed = sealed_from(grown, 0.2), *plain = NULL;
    struct bytes file = bytes_of(sealed, 0);
    assert_ok(scalebloom_view(&plain, file.data, file.size,
                              OPTIONS(.kernel = SCALEBLOOM_KERNEL_PORTABLE), &error));
    uint64_t hits = 0;
    for (uint64_t key = 0; key < 6000; key++) {
        bool is_found = has_number(sealed, key);
        hits += is_found;
        if (is_found != has_number(plain, key) || (!is_found && has_number(grown, key)))
            ck_abort_msg("the answers for key %d differ", (int)key);
    }
    ck_assert_uint_eq(hits_in_range(sealed, 0, 6000), hits);
    ck_assert_uint_eq(hits_in_range(plain, 0, 6000), hits);
    ck_assert(scalebloom_equals(sealed, plain));
    free_all(grown, sealed, plain);
    free(file.data);
}

TEST(it_holds_what_a_window_or_a_removable_table_holds_now)
{
    scalebloom *window = growing(100, 1e-9, TABLE(.window = 100));
    assert_ok(scalebloom_set_time(window, 1));
    assert_ok(scalebloom_set_time(add_range(window, 0, 9000), 90));
    assert_ok(scalebloom_set_time(add_range(window, 9000, 9000), 170));
    scalebloom *removable = growing(100, 1e-9, TABLE(.flags = SCALEBLOOM_REMOVABLE));
    add_range(add_range(removable, 0, 18000), 9000, 100);
    for (uint64_t key = 0; key < 9000; key++)
        remove_number(removable, key);
    scalebloom *sealed[] = {sealed_from(window, 1e-7), sealed_from(removable, 1e-7)};
    for (size_t i = 0; i < 2; i++) {
        assert_holds(sealed[i], 9000, 9000);
        ck_assert_uint_eq(hits_in_range(sealed[i], 0, 9000), 0);
    }
    free_all(window, removable, sealed[0], sealed[1]);
}

TEST(a_weekly_update_stays_within_the_rate_that_was_named)
{
    scalebloom *list = sealed_range(0, 100000, 0.001);
    for (uint64_t week = 0; week < 4; week++) {
        scalebloom *news = sealed_range(100000 + week * 1000, 1000, 1e-5), *both = NULL;
        assert_ok(scalebloom_union(&both, list, news, 0.0011, &error));
        free_all(list, news);
        list = both;
        ck_assert_uint_eq(info_of(list).scheme, SCALEBLOOM_SCHEME_SEALED);
        ck_assert_double_le(scalebloom_rate(list), 0.0011);
        assert_holds(list, 0, 101000 + week * 1000);
    }
    assert_rate_holds(list, 0.0011, 1000000);
    scalebloom_free(list);
}

TEST(it_unites_and_intersects_with_sealed_filters_and_tables)
{
    scalebloom *a = sealed_range(0, 20000, 0.001), *b = sealed_range(15000, 20000, 0.001);
    scalebloom *result = NULL, *open = table(1000, 0.004);
    assert_fails(scalebloom_union(&result, a, b, 0, &error), SCALEBLOOM_ERATE, "rate");
    assert_ok(scalebloom_intersect(&result, a, b, &error));
    assert_holds(result, 15000, 5000);
    assert_hits_within(hits_in_range(result, 0, 15000), 15000, 0.001);
    assert_ok(scalebloom_merge(open, a, 0, &error));
    assert_holds(add_range(open, 20000, 50000), 0, 70000);
    assert_rate_holds(open, 0.004, 200000);
    free_all(a, b, result, open);
}

TEST(what_cannot_be_done_is_refused_with_a_way_on)
{
    scalebloom *sealed = sealed_range(0, 5000, 0.01), *out = NULL, *chain = growing(9, 0.01, NULL);
    ck_assert_int_eq(add_number(sealed, 1), SCALEBLOOM_EREADONLY);
    ck_assert_int_eq(scalebloom_clear(sealed), SCALEBLOOM_EREADONLY);
    assert_fails(scalebloom_merge(sealed, sealed, 0, &error), SCALEBLOOM_EREADONLY, "table");
    assert_fails(scalebloom_seal(&out, sealed, 1e-4, &error), SCALEBLOOM_ERATE, "rate");
    assert_fails(scalebloom_seal(&out, chain, 0, &error), SCALEBLOOM_ENOTSUP, "table");
    free_all(sealed, chain);
}

TEST(every_allocation_may_fail)
{
    struct ledger ledger;
    scalebloom *grown = growing(10, 1e-4, TABLE(.allocator = ledger_open(&ledger))), *out = NULL;
    add_range(grown, 0, 30000);
    for (size_t call = 1; !out; call++) {
        size_t before = ledger.live_bytes;
        ledger_fail_in(&ledger, call);
        int status = scalebloom_seal(&out, grown, 0.01, &error);
        ck_assert(!status || (status == SCALEBLOOM_ENOMEM && ledger.live_bytes == before));
    }
    assert_holds(out, 0, 30000);
    free_all(grown, out);
    ck_assert_uint_eq(ledger.live_bytes, 0);
}

TEST_LOOP(it_is_read_back_in_every_way, 2)
{
    enter_scratch();
    scalebloom *sealed = sealed_range(0, 3000, 0.001), *streamed = NULL, *mapped = NULL;
    int format = _i && FORMATS > 1 ? SCALEBLOOM_FORMAT_JSON : 0;
    struct bytes file = bytes_of(sealed, format), rest = file;
    assert_ok(read_in_dribbles(&streamed, &rest, 0, NULL));
    assert_ok(scalebloom_save(streamed, "list", 0, &error));
    assert_ok(scalebloom_map(&mapped, "list", NULL, &error));
    scalebloom *copy = copy_of(mapped);
    assert_holds(mapped, 0, 3000);
    assert_same_bytes(bytes_of(copy, format), file);
    free_all(sealed, streamed, mapped, copy);
}

TEST(its_bytes_are_the_same_on_every_machine)
{
    scalebloom *sealed = sealed_range(0, 500, 0.001);
    assert_same_bytes(bytes_of(sealed, 0), read_file(source_path("tests/golden", "sealed.sbf")));
    scalebloom_free(sealed);
}

TEST(damage_is_refused_and_lies_are_harmless)
{
    scalebloom *sealed = sealed_range(0, 300, 0.01), *read = NULL, *both = NULL;
    struct bytes file = bytes_of(sealed, 0);
    for (size_t bit = 0; bit < 8 * file.size; bit += 3) {
        unsigned char *bytes = memcpy(malloc(file.size), file.data, file.size);
        bytes[bit / 8] ^= (unsigned char)(1 << bit % 8);
        if (!scalebloom_from_bytes(&read, bytes, file.size, 0, NULL, NULL))
            ck_abort_msg("bit %zu was flipped unnoticed", bit);
        reseal(bytes, file.size);
        if (!scalebloom_view(&read, bytes, file.size, OPTIONS(.flags = SCALEBLOOM_NO_VERIFY),
                             NULL)) {
            hits_in_range(read, 0, 1000);
            if (!scalebloom_union(&both, read, read, 0.9, NULL))
                scalebloom_free(both);
            scalebloom_free(read);
        }
        free(bytes);
    }
    free(file.data);
    scalebloom_free(sealed);
}

TEST(an_empty_one_takes_a_table_of_the_tightest_rate)
{
    scalebloom *tight = table(10, 1e-16), *empty = sealed_from(tight, 0), *both = NULL;
    assert_ok(scalebloom_union(&both, empty, add_range(tight, 0, 1000), 2e-16, &error));
    assert_holds(both, 0, 1000);
    free_all(tight, empty, both);
}

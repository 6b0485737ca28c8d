/* The table: its rate, its memory, its limits, and what it refuses. */
#include "core/digest.h"
#include "files.h"

static scalebloom *out;
static struct ledger ledger;

static const double rates[] = {0.3, 0.01, 1e-3, 1e-4, 1e-6, 1e-12, 1e-15};

TEST_LOOP(it_loses_no_key_and_keeps_its_rate_from_any_start, 2 * LENGTH(rates))
{
    double epsilon = rates[_i / 2];
    scalebloom *filter = growing(_i % 2 ? 1 : 1000, epsilon, TABLE(.seed = (uint64_t)_i));
    for (uint64_t keys = 0, more = 1; keys < 200000; keys += more, more += more / 3 + 1) {
        add_range(filter, keys, more);
        ck_assert_double_le(scalebloom_rate(filter), epsilon);
        ck_assert_double_eq_tol(scalebloom_expected_rate(filter) / scalebloom_rate(filter), 1,
                                1e-9);
        assert_holds(filter, 0, keys + more);
    }
    double expected = scalebloom_rate(filter) * 2e6;
    ck_assert_double_eq_tol((double)hits_in_range(filter, ABSENT, 2000000), expected,
                            4 * sqrt(expected) + 3);
    scalebloom_free(filter);
}

/* The first keys run out of bits after 14 doublings, and a part is cut in two after 16. */
TEST_LOOP(it_grows_through_spent_entries_and_into_several_parts, 2)
{
    uint64_t keys = _i ? 1900000 : 3700000;
    scalebloom *filter = growing(1, _i ? 1e-15 : 0.01, TABLE(.allocator = ledger_open(&ledger)));
    add_range(filter, 0, keys);
    assert_holds(filter, 0, keys);
    ck_assert(scalebloom_count(filter) <= keys && scalebloom_count(filter) >= keys * 99 / 100);
    ck_assert_double_le(scalebloom_rate(filter), scalebloom_epsilon(filter));
    ck_assert_double_eq_tol(scalebloom_expected_rate(filter) / scalebloom_rate(filter), 1, 1e-9);
    assert_rate_holds(filter, scalebloom_rate(filter), 1000000);
    ck_assert_uint_eq(info_of(filter).bytes, ledger.live_bytes);
    ck_assert_uint_le(ledger.peak_bytes, ledger.live_bytes + (16 << 20));

    struct bytes bytes = bytes_of(filter, 0);
    assert_ok(scalebloom_view(&out, bytes.data, bytes.size, NULL, &error));
    assert_holds(out, 0, keys);
    scalebloom *copy = copy_of(out);
    ck_assert(scalebloom_equals(add_range(copy, keys, 300000), add_range(filter, keys, 300000)));
    free_all(filter, copy, out);
    free(bytes.data);
    ck_assert_uint_eq(ledger.live_bytes, 0);
}

TEST_LOOP(its_memory_stays_within_the_stated_bits_a_key_at_every_size, 3)
{
    const double epsilons[] = {0.01, 1e-6, 1e-12}, most_bits[] = {23, 44, 72};
    scalebloom *filter = add_range(table(1000, epsilons[_i]), 0, 10000);
    double most = 0;
    for (uint64_t keys = 10000; keys < 500000; keys += keys / 2000) {
        most = fmax(most, 8.0 * (double)info_of(filter).bytes / (double)keys);
        add_range(filter, keys, keys / 2000);
    }
    ck_assert_double_le(most, most_bits[_i]);
    scalebloom_free(filter);
}

TEST_LOOP(the_estimate_lets_the_keys_in_and_is_close, 12)
{
    uint64_t keys = (uint64_t)(300 * pow(1.9, _i)), bytes = 0;
    scalebloom_options options = *TABLE(.seed = (uint64_t)_i, .shards = _i % 4 ? 1 : 8);
    assert_ok(scalebloom_estimate_bytes(&bytes, keys, 10, rates[_i % 6 + 1], &options, &error));
    options.max_bytes = (size_t)bytes;
    scalebloom *filter = add_range(growing(10, rates[_i % 6 + 1], &options), 0, keys);
    ck_assert_uint_le(bytes, info_of(filter).bytes * 115 / 100 + 1600);
    scalebloom_free(filter);
}

TEST_LOOP(a_full_table_drops_no_key_and_a_refused_add_changes_no_byte, 2)
{
    scalebloom *filter = growing(10, _i ? 1e-9 : 0.01, TABLE(.max_bytes = 100000));
    uint64_t keys = 0;
    while (add_number(filter, keys) >= 0)
        keys++;
    scalebloom *before = copy_of(filter);
    for (uint64_t more = keys; more < keys + 100; more++)
        ck_assert_int_eq(add_number(filter, more),
                         has_number(before, more) ? 0 : SCALEBLOOM_ELIMIT);
    assert_same_bytes(bytes_of(filter, 0), bytes_of(before, 0));
    assert_holds(filter, 0, keys);
    ck_assert(info_of(filter).bytes <= 100000 && info_of(filter).bytes > 80000);
    assert_fails(scalebloom_check_growth(filter, &error), SCALEBLOOM_ELIMIT, "max_bytes is 100000");
    free_all(filter, before);
}

static scalebloom_digest digest_that_becomes(uint64_t high, uint64_t low)
{
    return sbf_digest_unspread((scalebloom_digest){low, high}, 0);
}

TEST(keys_that_crowd_one_bucket_are_held_or_refused_by_name)
{
    scalebloom *filter = table(1000, 1e-12);
    static bool accepted[100000];
    size_t refused = 0;
    for (uint64_t i = 0; i < LENGTH(accepted); i++) {
        int status = scalebloom_add_digest(filter, digest_that_becomes(sbf_avalanche(i) >> 24, i));
        ck_assert(status >= 0 || status == SCALEBLOOM_ELIMIT);
        refused += !(accepted[i] = status >= 0);
    }
    size_t lost = 0;
    for (uint64_t i = 0; i < LENGTH(accepted); i++)
        lost += accepted[i] &&
                !scalebloom_has_digest(filter, digest_that_becomes(sbf_avalanche(i) >> 24, i));
    ck_assert(lost == 0 && refused > 90000 && info_of(filter).bytes < 200000);
    assert_fails(scalebloom_check_growth(filter, &error), SCALEBLOOM_ELIMIT, "crowd one bucket");
    assert_holds(add_range(filter, 0, 50000), 0, 50000);
    scalebloom_free(filter);
}

/* An empty slot's head is 0 too. These digests have such a head at one size or another. */
TEST(keys_whose_head_is_zero_are_held_as_the_table_grows)
{
    scalebloom *filter = growing(1, 1e-12, TABLE(.flags = SCALEBLOOM_REMOVABLE));
    scalebloom_digest digests[200];
    for (uint64_t i = 0; i < LENGTH(digests); i++)
        digests[i] =
            digest_that_becomes(sbf_avalanche(i + 1) & ~(UINT64_C(0xffff) << (47 - i % 12)), i);
    assert_ok(scalebloom_add_digests(filter, digests, LENGTH(digests), NULL, NULL));
    for (uint64_t keys = 0; keys < 100000; keys += 1 + keys / 4) {
        add_range(filter, keys, 1 + keys / 4);
        ck_assert_uint_eq(scalebloom_has_digests(filter, digests, LENGTH(digests), NULL),
                          LENGTH(digests));
        ck_assert(scalebloom_has_digest(filter, digests[keys % LENGTH(digests)]));
    }
    assert_ok(scalebloom_remove_digests(filter, digests, LENGTH(digests), NULL, NULL));
    ck_assert_uint_eq(scalebloom_has_digests(filter, digests, LENGTH(digests), NULL), 0);
    scalebloom_free(filter);
}

TEST_LOOP(each_failed_allocation_leaks_nothing_and_loses_no_key, 3)
{
    scalebloom_options options =
        *TABLE(.allocator = ledger_open(&ledger), .window = _i == 2 ? 9 : 0);
    scalebloom *filter = NULL;
    size_t failures = 0;
    while (ledger_fail_in(&ledger, failures + 1),
           scalebloom_create(&filter, 1, _i ? 1e-9 : 0.01, &options, &error))
        ck_assert(error.code == SCALEBLOOM_ENOMEM && ledger.live_bytes == 0 && ++failures);
    options.allocator = NULL;
    scalebloom *twin = growing(1, _i ? 1e-9 : 0.01, &options);
    for (uint64_t key = 0; key < 5000; key++) {
        int status = 0;
        for (size_t call = 1; ledger_fail_in(&ledger, call), (status = add_number(filter, key)) < 0;
             call++, failures++)
            ck_assert(status == SCALEBLOOM_ENOMEM && info_of(filter).bytes == ledger.live_bytes);
        ck_assert_int_eq(status, add_number(twin, key));
    }
    ledger_fail_in(&ledger, 0);
    ck_assert(failures > 100 && scalebloom_equals(filter, twin));

    scalebloom *other = add_range(copy_of(twin), 4000, 9000);
    struct bytes bytes = bytes_of(filter, 0);
    options.allocator = &ledger.allocator;
    for (int call = 0; call < 5; call++) {
        size_t before = ledger.live_bytes;
        int status = SCALEBLOOM_ENOMEM;
        for (size_t fail = 1; status; fail++) {
            ck_assert(status == SCALEBLOOM_ENOMEM && ledger.live_bytes == before &&
                      scalebloom_equals(filter, twin));
            ledger_fail_in(&ledger, fail);
            out = NULL;
            status = call == 0 ? scalebloom_copy(&out, filter, &error)
                     : call == 1
                         ? scalebloom_from_bytes(&out, bytes.data, bytes.size, 0, &options, &error)
                     : call == 2 ? scalebloom_intersect(&out, filter, other, &error)
                     : call == 3 ? scalebloom_union(&out, filter, other, 0.5, &error)
                                 : scalebloom_merge(filter, other, 0.5, &error);
        }
        assert_holds(out ? out : filter, 0, 5000);
        scalebloom_free(out);
    }
    free_all(filter, twin, other);
    free(bytes.data);
    ck_assert_uint_eq(ledger.live_bytes, 0);
}

TEST(a_narrow_hash_is_paid_for_and_stops_the_growth_by_name)
{
    scalebloom *filter = growing(10, 1e-4, TABLE(.hasher = &narrow_hasher));
    uint64_t keys = 0;
    while (add_number(filter, keys) >= 0)
        keys++;
    ck_assert_uint_gt(keys, 50000);
    ck_assert(scalebloom_rate(filter) > (double)keys * 0x1p-32 && scalebloom_rate(filter) <= 1e-4);
    assert_fails(scalebloom_check_growth(filter, &error), SCALEBLOOM_ELIMIT,
                 "a hash of 32 bits is too narrow");
    scalebloom_free(filter);
}

TEST(what_is_about_bloom_stages_is_refused_by_name)
{
    assert_fails(scalebloom_create(&out, 1, 0.1, TABLE(.growth = 2), &error), SCALEBLOOM_EINVAL,
                 "no growth");
    assert_fails(scalebloom_create(&out, 1, 0.1, TABLE(.tightening = 0.5), &error),
                 SCALEBLOOM_EINVAL, "no tightening");
    assert_fails(scalebloom_create(&out, 1, 1e-20, TABLE(.seed = 0), &error), SCALEBLOOM_EINVAL,
                 "too small for a table");
    assert_fails(scalebloom_create(&out, UINT64_MAX, 0.1, TABLE(.seed = 0), &error),
                 SCALEBLOOM_ELIMIT, "limit");
    assert_fails(scalebloom_create_fixed(&out, 1, 0.1, TABLE(.seed = 0), &error),
                 SCALEBLOOM_ENOTSUP, "never fixed");
    assert_fails(scalebloom_create_sized(&out, 512, 8, TABLE(.seed = 0), &error),
                 SCALEBLOOM_ENOTSUP, "never fixed");
    scalebloom *filter = table(1, 0.1), *chain = growing(1, 0.1, NULL);
    assert_fails(scalebloom_overlay(filter, filter, &error), SCALEBLOOM_ENOTSUP, "use a union");
    assert_fails(scalebloom_merge(filter, chain, 1, &error), SCALEBLOOM_EMISMATCH,
                 "table and blocked");
    for (int format = SCALEBLOOM_FORMAT_DSTL; format <= FORMATS; format++)
        assert_fails(scalebloom_to_bytes(filter, format, NULL, 0, &(size_t){0}, &error),
                     SCALEBLOOM_EMISMATCH, "the filter's is table");
    free_all(filter, chain);
}

TEST(it_reports_itself_as_one_stage_and_clears_to_its_first_size)
{
    scalebloom *filter = add_range(table(100, 1e-6), 0, 5000), *fresh = table(100, 1e-6);
    scalebloom_stage_info stage = stage_of(filter, 0);
    ck_assert(scalebloom_stages(filter) == 1 && !stage.data && stage.count == 5000);
    ck_assert(stage.capacity == scalebloom_capacity(filter) && stage.capacity >= 5000 &&
              stage.capacity < 5600);
    ck_assert(stage.bits == scalebloom_bits(filter) && stage.rate == scalebloom_rate(filter));
    ck_assert(stage.fill > 0.7 && stage.fill < 0.85 && stage.target == 1e-6);
    ck_assert(info_of(filter).growing && scalebloom_growth(filter) == 0);
    ck_assert_str_eq(scalebloom_scheme_name((int)info_of(filter).scheme), "table");
    ck_assert(!scalebloom_equals(filter, fresh) && scalebloom_clear(filter) == 0 &&
              scalebloom_equals(filter, fresh));
    free_all(filter, fresh);
}

TEST_LOOP(batches_of_digests_are_the_keys_for_every_scheme, SCHEMES + 1)
{
    int scheme = _i < SCHEMES ? _i + 1 : SCALEBLOOM_SCHEME_TABLE;
    scalebloom *by_key = of_scheme(scheme, 2000, 1e-6), *by_digest = copy_of(by_key);
    static uint32_t numbers[1500];
    static scalebloom_key keys[LENGTH(numbers)];
    static scalebloom_digest digests[LENGTH(numbers)];
    static bool answers[2][LENGTH(numbers)];
    for (uint32_t i = 0; i < LENGTH(numbers); i++) {
        numbers[i] = i % 1100;
        keys[i] = (scalebloom_key){&numbers[i], sizeof *numbers};
    }
    assert_ok(scalebloom_hash_many(by_key, keys, LENGTH(keys), digests));
    assert_ok(scalebloom_add_many(by_key, keys, 1200, answers[0], NULL));
    assert_ok(scalebloom_add_digests(by_digest, digests, 1200, answers[1], NULL));
    ck_assert(scalebloom_equals(by_key, by_digest) && memcmp(answers[0], answers[1], 1200) == 0);
    ck_assert_uint_eq(scalebloom_has_digests(by_key, digests, LENGTH(digests), NULL),
                      LENGTH(digests));
    ck_assert_int_eq(scalebloom_add_digests(by_key, NULL, 1, NULL, NULL), SCALEBLOOM_EINVAL);
    keys[700].data = NULL;
    ck_assert_int_eq(scalebloom_hash_many(by_key, keys, LENGTH(keys), digests), SCALEBLOOM_EINVAL);
    free_all(by_key, by_digest);
}

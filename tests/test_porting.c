/* The documented examples and errors of the four libraries in doc/porting.md, in our calls. */
#include "files.h"

static scalebloom *out;

static int add_text(scalebloom *filter, const char *text)
{
    return scalebloom_add(filter, text, strlen(text));
}

static bool has_text(const scalebloom *filter, const char *text)
{
    return scalebloom_has(filter, text, strlen(text));
}

static const scalebloom_key names[] = {{"alice", 5}, {"bob", 3}, {"alice", 5}};

#define CLASSIC .scheme = SCALEBLOOM_SCHEME_CLASSIC

TEST(ac_kit_constructs_adds_counts_and_clears)
{
    scalebloom *filter = fixed(1000, 0.01, OPTIONS(CLASSIC, .hasher = &identity_hasher));
    assert_ok(scalebloom_add_many(filter, names, 3, NULL, NULL));
    ck_assert(scalebloom_bits(filter) == 9586 && stage_of(filter, 0).hashes == 7);
    ck_assert(add_text(filter, "carol") == 1 && has_text(filter, "alice") &&
              !has_text(filter, "dave"));
    ck_assert_uint_eq(scalebloom_count(filter), 3);
    assert_ok(scalebloom_clear(filter));
    ck_assert(scalebloom_count(filter) == 0 && !has_text(filter, "alice"));
    scalebloom_free(filter);
}

TEST(ac_kit_estimates_its_rate_from_the_bits_past_its_size)
{
    scalebloom *filter = add_range(fixed(1000, 0.01, OPTIONS(CLASSIC)), 0, 3000);
    ck_assert_double_eq_tol(scalebloom_rate(filter), pow(stage_of(filter, 0).fill, 7), 1e-12);
    ck_assert_double_eq_tol(scalebloom_rate(filter), measured_rate(filter, 100000), 0.01);
    scalebloom_free(filter);
}

TEST(ac_kit_merges_filters_that_are_sized_alike)
{
    scalebloom *a = fixed(1000, 0.01, OPTIONS(CLASSIC)), *b = copy_of(a),
               *other = fixed(999, 0.01, OPTIONS(CLASSIC));
    assert_ok(scalebloom_overlay(add_range(a, 0, 900), add_range(b, 900, 900), &error));
    assert_holds(a, 0, 1800);
    assert_fails(scalebloom_overlay(a, other, &error), SCALEBLOOM_EMISMATCH, "9586 bits");
    assert_fails(scalebloom_merge(a, other, 0, &error), SCALEBLOOM_EMISMATCH, "9586 bits");
    free_all(a, b, other);
}

TEST(the_filter_of_slices_runs_its_demonstration)
{
    scalebloom *filter = growing(
        4, 0.1,
        OPTIONS(CLASSIC, .tightening = 0.9, .growth = 2, .flags = SCALEBLOOM_FIRST_STAGE_RATE));
    scalebloom_stage_info slice = stage_of(filter, 0);
    ck_assert(slice.bits == 20 && slice.hashes == 3 && slice.count == 0 &&
              fabs(slice.target - 0.1) < 1e-12);
    ck_assert(scalebloom_stages(filter) == 1 && scalebloom_expected_rate(filter) == 0);
    ck_assert_double_eq_tol(scalebloom_epsilon(filter), 1, 1e-12);
    uint64_t keys = 0;
    while (scalebloom_count(filter) < 5)
        add_number(filter, keys++);
    slice = stage_of(filter, 1);
    ck_assert(slice.capacity == 8 && slice.count == 1 && fabs(slice.target - 0.09) < 1e-12);
    assert_holds(filter, 0, keys);
    double first = pow(1 - exp(-3.0 * 4 / 20), 3);
    double second = pow(1 - exp(-(double)slice.hashes / (double)slice.bits), slice.hashes);
    ck_assert_double_eq_tol(scalebloom_expected_rate(filter), 1 - (1 - first) * (1 - second),
                            1e-12);
    assert_fails(
        scalebloom_create(&out, 0, 0.1, OPTIONS(.flags = SCALEBLOOM_FIRST_STAGE_RATE), &error),
        SCALEBLOOM_EINVAL, "n is 0");
    scalebloom_free(filter);
}

#ifdef SBF_INTEROP
#define DISTILLATE .scheme = SCALEBLOOM_SCHEME_DISTILLATE
#define BLOOMJ .scheme = SCALEBLOOM_SCHEME_BLOOMJ

TEST(distillate_creates_adds_and_reports)
{
    scalebloom *seen = growing(1000, 0.01, OPTIONS(DISTILLATE));
    ck_assert_int_eq(add_text(seen, "alice"), 1);
    ck_assert(add_text(seen, "alice") == 0 && has_text(seen, "alice"));
    ck_assert(scalebloom_count(seen) == 1 && scalebloom_capacity(seen) == 1000 &&
              scalebloom_stages(seen) == 1);
    ck_assert(scalebloom_bits(seen) == 13534 && scalebloom_bits_per_key(seen) == 13.534 &&
              scalebloom_seed(seen) == 0);
    ck_assert(scalebloom_epsilon(seen) == 0.01 && scalebloom_growth(seen) == 2 &&
              scalebloom_tightening(seen) == 0.85);
    ck_assert_double_eq_tol(scalebloom_rate(seen) / pow(9.0 / 13534, 9), 1, 1e-6);
    assert_ok(scalebloom_create_from(&out, names, 3, 0.01, OPTIONS(DISTILLATE), &error));
    ck_assert(scalebloom_capacity(out) == 3 && scalebloom_count(out) == 2);
    free_all(seen, out);
}

TEST(distillate_refuses_bad_settings_and_stages_past_32_bits)
{
    assert_fails(scalebloom_create(&out, 10, 1, OPTIONS(DISTILLATE), &error), SCALEBLOOM_EINVAL,
                 "epsilon");
    assert_fails(scalebloom_create(&out, 400000000, 0.01, OPTIONS(DISTILLATE), &error),
                 SCALEBLOOM_ELIMIT, "4294967295");
    scalebloom *filter = add_range(growing(2, 1e-6, OPTIONS(DISTILLATE, .growth = 1e8)), 0, 2);
    scalebloom *before = copy_of(filter);
    ck_assert_int_eq(add_text(filter, "one too many"), SCALEBLOOM_ELIMIT);
    ck_assert(scalebloom_equals(filter, before) && has_number(filter, 1));
    free_all(filter, before);
}

TEST(distillate_compares_by_order_and_unites_alike_filters)
{
    scalebloom *a = add_range(add_range(growing(50, 0.01, OPTIONS(DISTILLATE)), 0, 50), 50, 50);
    scalebloom *b = add_range(add_range(growing(50, 0.01, OPTIONS(DISTILLATE)), 50, 50), 0, 50);
    scalebloom *other = growing(50, 0.01, OPTIONS(DISTILLATE, .seed = 1)), *both = copy_of(a);
    ck_assert(!scalebloom_equals(a, b) && scalebloom_equals(a, both));
    assert_ok(scalebloom_overlay(both, add_range(b, 100, 200), &error));
    assert_holds(both, 0, 300);
    ck_assert(scalebloom_stages(both) == 3 && scalebloom_stages(a) == 2);
    assert_fails(scalebloom_overlay(a, other, &error), SCALEBLOOM_EMISMATCH, "seeds");
    free_all(a, b, other, both);
}

TEST_LOOP(distillate_goes_to_bytes_and_json_and_back, 2)
{
    int format = _i ? SCALEBLOOM_FORMAT_JSON : SCALEBLOOM_FORMAT_DSTL;
    scalebloom *filter = add_range(growing(10, 0.01, OPTIONS(DISTILLATE)), 0, 100);
    struct bytes bytes = bytes_of(filter, format);
    assert_contains((char *)bytes.data,
                    _i ? "{\"$\":\"distillate\",\"v\":5,\"data\":\"RFNUT" : "DSTL\5\6");
    scalebloom *restored = from_bytes(bytes, format);
    ck_assert(scalebloom_equals(filter, restored));
    bytes.data[100] = bytes.data[100] == 'A' ? 'B' : 'A';
    assert_fails(scalebloom_from_bytes(&out, bytes.data, bytes.size, format, NULL, &error),
                 SCALEBLOOM_ECHECKSUM, "damaged");
    free(bytes.data);
    free_all(filter, restored);
}

TEST(bloom_j_makes_filters_and_adds_by_value)
{
    scalebloom *empty = sized(1024, 3, OPTIONS(BLOOMJ)),
               *optimal = fixed(1000, 0.01, OPTIONS(BLOOMJ));
    ck_assert(scalebloom_bits(optimal) == 9586 && stage_of(optimal, 0).hashes == 7);
    scalebloom *fresh = copy_of(empty);
    add_text(fresh, "carol");
    assert_ok(scalebloom_add_many(fresh, names, 3, NULL, NULL));
    ck_assert(has_text(fresh, "carol") && has_text(fresh, "bob") && !has_text(empty, "carol"));
    assert_fails(scalebloom_create_sized(&out, 0, 3, OPTIONS(BLOOMJ), &error), SCALEBLOOM_EINVAL,
                 "bits is 0");
    assert_fails(scalebloom_create_sized(&out, 8, 0, OPTIONS(BLOOMJ), &error), SCALEBLOOM_EINVAL,
                 "hashes is 0");
    assert_fails(scalebloom_create_fixed(&out, 0, 0.01, OPTIONS(BLOOMJ), &error), SCALEBLOOM_EINVAL,
                 "n is 0");
    assert_fails(scalebloom_create_fixed(&out, 10, 1, OPTIONS(BLOOMJ), &error), SCALEBLOOM_EINVAL,
                 "epsilon is 1");
    free_all(empty, optimal, fresh);
}

TEST(bloom_j_unites_and_serialises)
{
    scalebloom *a = add_range(sized(1024, 3, OPTIONS(BLOOMJ)), 0, 300),
               *b = add_range(sized(1024, 3, OPTIONS(BLOOMJ)), 300, 300);
    scalebloom *other = sized(1024, 4, OPTIONS(BLOOMJ)), *both = NULL;
    assert_ok(scalebloom_union(&both, a, b, 0, &error));
    assert_fails(scalebloom_union(&out, a, other, 0, &error), SCALEBLOOM_EMISMATCH, "1024 with 4");
    struct bytes bytes = bytes_of(both, SCALEBLOOM_FORMAT_BLOOMJ);
    ck_assert_uint_eq(bytes.size, 8 + 128);
    ck_assert_mem_eq(bytes.data, "\0\0\4\0\0\0\0\3", 8);
    scalebloom *restored = from_bytes(bytes, SCALEBLOOM_FORMAT_BLOOMJ);
    assert_holds(restored, 0, 600);
    assert_fails(
        scalebloom_from_bytes(&out, bytes.data, 100, SCALEBLOOM_FORMAT_BLOOMJ, NULL, &error),
        SCALEBLOOM_ETRUNCATED, "describes 136");
    free(bytes.data);
    free_all(a, b, other, both, restored);
}
#endif

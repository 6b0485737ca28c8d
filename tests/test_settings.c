/* Settings that are refused, extreme ones that work, and structs of other releases' sizes. */
#include "support.h"

#include <float.h>

static scalebloom *out;

#define assert_refused(n, epsilon, options, code, words) \
    assert_fails(scalebloom_create(&out, n, epsilon, options, &error), code, words)

static const struct {
    double value;
    const char *text;
} bad_fractions[] = {{NAN, "nan"},   {INFINITY, "inf"}, {-INFINITY, "-inf"},
                     {-0.1, "-0.1"}, {1, "1"},          {2, "2"}};

TEST_LOOP(a_rate_out_of_range_is_refused_by_name_and_value, LENGTH(bad_fractions))
{
    char words[64];
    double value = bad_fractions[_i].value;
    (void)snprintf(words, sizeof words, "epsilon is %s;", bad_fractions[_i].text);
    assert_refused(10, value, NULL, SCALEBLOOM_EINVAL, words);
    assert_fails(scalebloom_create_fixed(&out, 10, value, NULL, &error), SCALEBLOOM_EINVAL, words);
    (void)snprintf(words, sizeof words, "tightening is %s;", bad_fractions[_i].text);
    assert_refused(10, 0.01, OPTIONS(.tightening = value), SCALEBLOOM_EINVAL, words);
    (void)snprintf(words, sizeof words, "growth is %s;", bad_fractions[_i].text);
    if (value != 2)
        assert_refused(10, 0.01, OPTIONS(.growth = value), SCALEBLOOM_EINVAL, words);
}

TEST(other_bad_settings_are_refused_by_name)
{
    assert_refused(0, 0.01, NULL, SCALEBLOOM_EINVAL, "n is 0");
    assert_refused(10, 0, NULL, SCALEBLOOM_EINVAL, "epsilon is 0");
    assert_refused(10, 0.01, OPTIONS(.scheme = 12), SCALEBLOOM_EINVAL, "scheme 12");
    assert_refused(10, 0.01, OPTIONS(.kernel = 5), SCALEBLOOM_EINVAL, "kernel 5");
    assert_refused(10, 0.01, OPTIONS(.flags = 0x2001), SCALEBLOOM_EINVAL, "0x2000");
    ck_assert_ptr_null(out);
    ck_assert(!scalebloom_scheme_name(0) && !scalebloom_scheme_name(12));
    ck_assert(!scalebloom_kernel_name(0) && !scalebloom_kernel_name(5));
}

TEST(a_bad_shape_is_refused)
{
    const scalebloom_options *blocked = OPTIONS(.scheme = SCALEBLOOM_SCHEME_BLOCKED);
    assert_fails(scalebloom_create_sized(&out, 0, 1, NULL, &error), SCALEBLOOM_EINVAL, "bits is 0");
    assert_fails(scalebloom_create_sized(&out, UINT64_MAX, 1, NULL, &error), SCALEBLOOM_EINVAL,
                 "bits is 18446744073709551615");
    assert_fails(scalebloom_create_sized(&out, 8, 0, NULL, &error), SCALEBLOOM_EINVAL,
                 "hashes is 0");
    assert_fails(scalebloom_create_sized(&out, 8, 65536, NULL, &error), SCALEBLOOM_EINVAL,
                 "hashes is 65536");
    assert_fails(scalebloom_create_sized(&out, 500, 8, blocked, &error), SCALEBLOOM_EINVAL,
                 "multiples of 512 and 8");
    assert_fails(scalebloom_create_sized(&out, 512, 7, blocked, &error), SCALEBLOOM_EINVAL,
                 "multiples of 512 and 8");
    assert_fails(scalebloom_create_sized(&out, 8, 1, OPTIONS(.shards = 2), &error),
                 SCALEBLOOM_EINVAL, "shards is 2");
}

TEST(sizes_do_not_wrap)
{
    uint64_t bytes = 0;
    assert_ok(scalebloom_estimate_bytes(&bytes, 10000000000, 10000000000, 1e-10, NULL, &error));
    ck_assert(bytes * 8 >= 479000000000 && bytes * 8 < 700000000000);
    assert_refused(1000000000000000000, 0.01, NULL, SCALEBLOOM_ELIMIT, "n 1000000000000000000");
    assert_refused(UINT64_MAX, 0.01, NULL, SCALEBLOOM_ELIMIT, "n 18446744073709551615");
    assert_refused(UINT64_C(1) << 49, 0.01, NULL, SCALEBLOOM_ELIMIT, "bits");
    assert_refused(UINT64_C(1) << 40, 0.01, OPTIONS(.shards = UINT32_MAX), SCALEBLOOM_ELIMIT,
                   "keys");
    assert_refused(1, DBL_MIN, NULL, SCALEBLOOM_ELIMIT, "too narrow for epsilon");
}

TEST_LOOP(loose_rates_and_tiny_filters_work, SCHEMES)
{
    const double rates[] = {0.5, 0.99, 1 - DBL_EPSILON / 2};
    for (size_t i = 0; i < 9; i++) {
        scalebloom *filters[] = {
            of_scheme(_i + 1, i / 3 + 1, rates[i % 3]),
            fixed(i / 3 + 1, rates[i % 3], OPTIONS(.scheme = (uint32_t)_i + 1))};
        for (size_t j = 0; j < LENGTH(filters); j++) {
            ck_assert(!has_number(filters[j], 0));
            assert_holds(add_range(filters[j], 0, 300), 0, 300);
            scalebloom_free(filters[j]);
        }
    }
}

static void fill_until_refused(scalebloom *filter, const char *words)
{
    uint64_t added = 0;
    int status = 0;
    while ((status = add_number(filter, added)) >= 0)
        added++;
    ck_assert_int_eq(status, SCALEBLOOM_ELIMIT);
    assert_fails(scalebloom_check_growth(filter, &error), SCALEBLOOM_ELIMIT, words);
    assert_holds(filter, 0, added);
    ck_assert(!has_number(filter, added));
    ck_assert_int_eq(add_number(filter, 0), 0);
    ck_assert_double_le(scalebloom_rate(filter), scalebloom_epsilon(filter));
    scalebloom_free(filter);
}

TEST(a_target_that_would_underflow_stops_growth)
{
    fill_until_refused(growing(1, 0.01, OPTIONS(.growth = 1.0001, .tightening = 0.5)),
                       "too narrow");
}

TEST(too_many_stages_stop_growth)
{
    const scalebloom_options *options = OPTIONS(.growth = 1.0001, .tightening = 0.999);
    uint64_t bytes = 0;
    assert_fails(scalebloom_estimate_bytes(&bytes, 1000000, 1, 0.01, options, &error),
                 SCALEBLOOM_ELIMIT, "growth 1.0001");
    fill_until_refused(growing(1, 0.01, options), "4096 stages");
}

TEST(a_huge_growth_stops_growth)
{
    fill_until_refused(growing(5, 0.01, OPTIONS(.growth = DBL_MAX)), "the limit is 2^50");
}

TEST(max_bytes_stops_growth)
{
    fill_until_refused(growing(100, 0.01, OPTIONS(.max_bytes = 20000)), "max_bytes is 20000");
    assert_refused(100000, 0.01, OPTIONS(.max_bytes = 20000), SCALEBLOOM_ELIMIT, "max_bytes");
}

TEST(a_narrow_hash_stops_growth)
{
    fill_until_refused(growing(1000, 1e-4, OPTIONS(.hasher = &narrow_hasher)), "32 bits");
    assert_refused(1000000, 1e-6, OPTIONS(.hasher = &narrow_hasher), SCALEBLOOM_ELIMIT,
                   "32 bits is too narrow for epsilon 1e-06");
}

TEST(the_first_stage_flag_may_put_epsilon_past_one)
{
    scalebloom *filter =
        growing(4, 0.5, OPTIONS(.tightening = 0.9, .flags = SCALEBLOOM_FIRST_STAGE_RATE));
    ck_assert_double_eq_tol(scalebloom_epsilon(filter), 5, 1e-12);
    ck_assert_double_eq_tol(stage_of(filter, 0).target, 0.5, 1e-12);
    assert_holds(add_range(filter, 0, 1000), 0, 1000);
    scalebloom_free(filter);
}

TEST(the_two_initialisers_agree)
{
    scalebloom_options by_macro = SCALEBLOOM_OPTIONS_INIT;
    scalebloom_options by_call;
    memset(&by_call, 0xff, sizeof by_call);
    assert_ok(scalebloom_options_init(&by_call, sizeof by_call));
    ck_assert(memcmp((char *)&by_macro, (char *)&by_call, sizeof by_call) == 0);
    ck_assert_int_eq(scalebloom_options_init(&by_call, 1), SCALEBLOOM_EINVAL);
    ck_assert_int_eq(scalebloom_options_init(NULL, sizeof by_call), SCALEBLOOM_EINVAL);
}

/* The ABI check sees types and symbols, but not these numbers, which programs compile in. */
TEST(the_constants_are_frozen)
{
    const int codes[] = {SCALEBLOOM_OK,        SCALEBLOOM_EINVAL,    SCALEBLOOM_ENOMEM,
                         SCALEBLOOM_ELIMIT,    SCALEBLOOM_EMISMATCH, SCALEBLOOM_ERATE,
                         SCALEBLOOM_EREADONLY, SCALEBLOOM_EIO,       SCALEBLOOM_ETRUNCATED,
                         SCALEBLOOM_ECHECKSUM, SCALEBLOOM_EVERSION,  SCALEBLOOM_EFORMAT,
                         SCALEBLOOM_ECORRUPT,  SCALEBLOOM_ENOTSUP,   SCALEBLOOM_ESPACE};
    const int flags[] = {SCALEBLOOM_FIRST_STAGE_RATE, SCALEBLOOM_CONCURRENT, SCALEBLOOM_NO_VERIFY,
                         SCALEBLOOM_WITHOUT_HASHER};
    const char *names[] = {"blocked portable native", "classic avx2 json", "distillate avx512 dstl",
                           "bloomj neon bloomj"};
    for (int i = 0; i < (int)LENGTH(codes); i++)
        ck_assert_int_eq(codes[i], -i);
    for (int i = 0; i < 4; i++) {
        char text[64];
        (void)snprintf(text, sizeof text, "%s %s %s", scalebloom_scheme_name(i + 1),
                       scalebloom_kernel_name(i + 1), scalebloom_format_name(i + 1));
        ck_assert_str_eq(text, names[i]);
        ck_assert_int_eq(flags[i], 1 << i);
    }
}

TEST(growable_structs_have_no_padding)
{
    ck_assert_uint_eq(sizeof(scalebloom_options), 4 * sizeof(size_t) + 56);
    ck_assert_uint_eq(sizeof(scalebloom_hasher), 5 * sizeof(size_t));
    ck_assert_uint_eq(sizeof(scalebloom_allocator), 7 * sizeof(size_t));
    ck_assert_uint_eq(sizeof(scalebloom_info), 4 * sizeof(size_t) + 72);
    ck_assert_uint_eq(sizeof(scalebloom_stage_info), 2 * sizeof(size_t) + 56);
}

TEST(shorter_options_take_the_defaults)
{
    scalebloom_options options = {.size = offsetof(scalebloom_options, tightening),
                                  .growth = 3,
                                  .tightening = NAN,
                                  .flags = UINT32_MAX};
    scalebloom *filter = growing(10, 0.01, &options);
    ck_assert(scalebloom_growth(filter) == 3 && scalebloom_tightening(filter) == 0.85);
    scalebloom_free(filter);
    options.size = 0;
    assert_refused(10, 0.01, &options, SCALEBLOOM_EINVAL, "options.size is 0");
    options.size = 100000;
    assert_refused(10, 0.01, &options, SCALEBLOOM_EINVAL, "options.size is 100000");
}

TEST(longer_options_pass_while_their_new_fields_are_zero)
{
    struct {
        scalebloom_options known;
        uint64_t future[2];
    } options = {.known = {.size = sizeof options, .seed = 9}};
    scalebloom *filter = growing(10, 0.01, &options.known);
    ck_assert_uint_eq(scalebloom_seed(filter), 9);
    scalebloom_free(filter);
    options.future[1] = 1;
    assert_refused(10, 0.01, &options.known, SCALEBLOOM_EINVAL, "does not have");
}

TEST(info_is_filled_as_far_as_its_size_goes)
{
    scalebloom *filter = growing(10, 0.01, NULL);
    struct {
        scalebloom_info known;
        uint64_t future;
    } info = {.known = {.size = offsetof(scalebloom_info, bytes), .bytes = 77}, .future = 77};
    assert_ok(scalebloom_get_info(filter, &info.known));
    ck_assert(info.known.n == 10 && info.known.bytes == 77);
    info.known.size = sizeof info;
    assert_ok(scalebloom_get_info(filter, &info.known));
    ck_assert(info.known.size == sizeof info && info.known.growing && info.future == 0);
    info.known.size = 0;
    ck_assert_int_eq(scalebloom_get_info(filter, &info.known), SCALEBLOOM_EINVAL);
    scalebloom_free(filter);
}

TEST(a_bad_hasher_or_allocator_is_refused)
{
    char long_name[SCALEBLOOM_MAX_HASH_NAME + 2] = {0};
    const struct {
        const char *name;
        size_t bits;
        const char *words;
    } cases[] = {
        {NULL, 64, "hasher.name is NULL"},
        {"", 64, "0 bytes"},
        {memset(long_name, 'x', sizeof long_name - 1), 64, "128 bytes"},
        {"\033[31m", 64, "0x1b"},
        {"caf\xc3\xa9", 64, "0xc3"},
        {"xxh3-128", 64, "built-in"},
        {"mine", 31, "hasher.bits is 31"},
        {"mine", 129, "hasher.bits is 129"},
    };
    scalebloom_hasher hasher = identity_hasher;
    for (size_t i = 0; i < LENGTH(cases); i++) {
        hasher.name = cases[i].name;
        hasher.bits = cases[i].bits;
        assert_refused(10, 0.01, OPTIONS(.hasher = &hasher), SCALEBLOOM_EINVAL, cases[i].words);
    }
    hasher = (scalebloom_hasher){.size = sizeof hasher};
    assert_refused(10, 0.01, OPTIONS(.hasher = &hasher), SCALEBLOOM_EINVAL, "hasher.name is NULL");

    struct ledger ledger;
    const scalebloom_allocator *allocator = ledger_open(&ledger);
    ledger.allocator.release = NULL;
    assert_refused(10, 0.01, OPTIONS(.allocator = allocator), SCALEBLOOM_EINVAL, "release is NULL");
    ledger_open(&ledger);
    ledger.allocator.plain_malloc = malloc;
    assert_refused(10, 0.01, OPTIONS(.allocator = allocator), SCALEBLOOM_EINVAL,
                   "plain_free is NULL");
    ledger.allocator.plain_free = free;
    assert_refused(10, 0.01, OPTIONS(.allocator = allocator), SCALEBLOOM_EINVAL, "sets both");
}

TEST(foreign_schemes_keep_to_their_programs_limits)
{
    enum {
        DISTILLATE = SCALEBLOOM_SCHEME_DISTILLATE,
        BLOOMJ = SCALEBLOOM_SCHEME_BLOOMJ
    };
#ifdef SBF_INTEROP
    assert_refused(10, 0.01, OPTIONS(.scheme = BLOOMJ), SCALEBLOOM_EINVAL, "only fixed");
    assert_refused(10, 0.01, OPTIONS(.scheme = DISTILLATE, .seed = UINT64_C(1) << 32),
                   SCALEBLOOM_EINVAL, "seed is 4294967296");
    assert_refused(10, 0.01, OPTIONS(.scheme = DISTILLATE, .hasher = &identity_hasher),
                   SCALEBLOOM_EINVAL, "its own hash");
    assert_fails(scalebloom_create_sized(&out, 8, 1, OPTIONS(.scheme = BLOOMJ, .seed = 1), &error),
                 SCALEBLOOM_EINVAL, "seed is 1");
    assert_fails(scalebloom_create_sized(&out, (1 << 29) + 1, 1, OPTIONS(.scheme = BLOOMJ), &error),
                 SCALEBLOOM_EINVAL, "536870912");
    scalebloom *filter = of_scheme(DISTILLATE, 10, 0.01);
    ck_assert_int_eq(scalebloom_add(filter, "", (size_t)INT32_MAX + 1), SCALEBLOOM_EINVAL);
    scalebloom_free(filter);
#else
    assert_refused(10, 0.01, OPTIONS(.scheme = DISTILLATE), SCALEBLOOM_ENOTSUP, "distillate");
    assert_refused(10, 0.01, OPTIONS(.scheme = BLOOMJ), SCALEBLOOM_ENOTSUP, "--disable-interop");
#endif
}

/* The caller's hasher, and the digest calls. */
#include "support.h"

static int add_by_hasher(scalebloom *filter, scalebloom_digest digest)
{
    return scalebloom_add(filter, &digest, sizeof digest);
}

static bool has_by_hasher(const scalebloom *filter, scalebloom_digest digest)
{
    return scalebloom_has(filter, &digest, sizeof digest);
}

/* Each test of poor digests runs in both schemes, through a hasher and through the digest calls. */
#define SCHEME_OF(round) ((uint32_t)(round) / 2 + 1)
#define ADD_OF(round) ((round) % 2 ? add_by_hasher : scalebloom_add_digest)
#define HAS_OF(round) ((round) % 2 ? has_by_hasher : scalebloom_has_digest)

TEST_LOOP(correlated_digests_still_set_about_k_bits, 4)
{
    enum {
        BITS = 1 << 16,
        HASHES = 24
    };
    const uint64_t second_halves[] = {0, 2, BITS, UINT64_C(1) << 63};
    scalebloom *filter =
        sized(BITS, HASHES, OPTIONS(.scheme = SCHEME_OF(_i), .hasher = &identity_hasher));
    for (uint64_t i = 0; i < 200; i++) {
        assert_ok(scalebloom_clear(filter));
        ADD_OF(_i)(filter, (scalebloom_digest){i / 4, second_halves[i % 4]});
        ck_assert_double_ge(stage_of(filter, 0).fill * BITS, HASHES - 2);
    }
    scalebloom_free(filter);
}

TEST_LOOP(digests_that_differ_in_one_half_are_different_keys, 4)
{
    scalebloom *filter =
        growing(100, 1e-12, OPTIONS(.scheme = SCHEME_OF(_i), .hasher = &identity_hasher));
    int added = 0, found = 0;
    for (uint64_t i = 1; i <= 5000; i++)
        added += ADD_OF(_i)(filter, (scalebloom_digest){i, 0}) +
                 ADD_OF(_i)(filter, (scalebloom_digest){0, i});
    for (uint64_t i = 5001; i <= 50000; i++)
        found += HAS_OF(_i)(filter, (scalebloom_digest){i, 0}) +
                 HAS_OF(_i)(filter, (scalebloom_digest){0, i});
    ck_assert_int_eq(added, 10000);
    ck_assert_int_eq(found, 0);
    scalebloom_free(filter);
}

TEST(a_weak_hash_keeps_the_rate)
{
    scalebloom *filter =
        add_range(growing(100, 0.01, OPTIONS(.hasher = &identity_hasher)), 0, 100000);
    assert_rate_holds(filter, scalebloom_rate(filter), 1000000);
    ck_assert_double_le(scalebloom_rate(filter), 0.01);
    scalebloom_free(filter);
}

TEST(the_rates_include_a_narrow_hashs_floor)
{
    scalebloom *filter = fixed(2000, 1e-6, OPTIONS(.hasher = &narrow_hasher));
    add_range(filter, 0, 10);
    ck_assert_double_eq_tol(scalebloom_rate(filter), 10 / 0x1p32, 1e-12);
    ck_assert_double_eq_tol(scalebloom_expected_rate(filter), 10 / 0x1p32, 1e-12);
    add_range(filter, 10, 1990);
    ck_assert(scalebloom_rate(filter) > 2000 / 0x1p32 && scalebloom_rate(filter) <= 1e-6);
    scalebloom_free(filter);
}

TEST(a_narrow_hashs_floor_is_paid_for_out_of_the_target)
{
    scalebloom *filter =
        add_range(fixed(200000, 1e-4, OPTIONS(.hasher = &narrow_hasher)), 0, 200000);
    ck_assert_double_le(scalebloom_rate(filter), 1e-4);
    scalebloom_free(filter);
}

struct calls {
    size_t count;
    uint64_t seed;
};

static void counting_hash(void *context, const void *key, size_t size, uint64_t seed,
                          scalebloom_digest *out)
{
    struct calls *calls = context;
    calls->count++;
    calls->seed = seed;
    identity_hasher.hash(identity_hasher.context, key, size, seed, out);
}

TEST(a_hasher_is_copied_and_called_once_a_key)
{
    struct calls calls = {0, 0};
    char name[] = "counting";
    scalebloom_hasher hasher = {sizeof hasher, name, counting_hash, &calls, 0};
    scalebloom *filter = growing(10, 0.01, OPTIONS(.hasher = &hasher, .seed = 5));
    memset(&hasher, 0, sizeof hasher);
    name[0] = '?';
    hits_in_range(add_range(filter, 0, 3000), 0, 2000);
    add_number(filter, 1);
    has_number(filter, 1);
    ck_assert(calls.count == 5002 && calls.seed == 5);
    ck_assert_str_eq(info_of(filter).hash_name, "counting");
    ck_assert_uint_eq(info_of(filter).hash_bits, 128);
    scalebloom_free(filter);
}

TEST(the_seed_counts_even_if_the_hasher_ignores_it)
{
    scalebloom *a = add_range(fixed(10, 0.01, OPTIONS(.hasher = &identity_hasher)), 0, 10);
    scalebloom *b =
        add_range(fixed(10, 0.01, OPTIONS(.hasher = &identity_hasher, .seed = 1)), 0, 10);
    ck_assert_mem_ne(stage_of(a, 0).data, stage_of(b, 0).data, 64);
    free_all(a, b);
}

/* Lengths on both sides of the inlined short-key path, at odd addresses. */
TEST_LOOP(a_digest_stands_for_its_key, SCHEMES)
{
    unsigned char bytes[302];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)(i * 7);
    scalebloom *by_key = of_scheme(_i + 1, 100, 1e-4);
    scalebloom *by_digest = copy_of(by_key);
    for (size_t size = 0; size <= 300; size++) {
        scalebloom_digest digest;
        assert_ok(scalebloom_hash(by_key, bytes + 1, size, &digest));
        ck_assert_int_eq(scalebloom_add_digest(by_digest, digest),
                         scalebloom_add(by_key, bytes + 1, size));
        ck_assert(scalebloom_has_digest(by_key, digest));
    }
    ck_assert(scalebloom_equals(by_key, by_digest));
    free_all(by_key, by_digest);
}

TEST(filters_that_hash_alike_share_digests)
{
    scalebloom *a = growing(10, 0.01, OPTIONS(.seed = 3));
    scalebloom *b = sized(999, 3, OPTIONS(.seed = 3));
    scalebloom *other_seed = growing(10, 0.01, NULL);
    scalebloom *other_hash = growing(10, 0.01, OPTIONS(.seed = 3, .hasher = &identity_hasher));
    ck_assert(scalebloom_compatible(a, b));
    ck_assert(!scalebloom_compatible(a, other_seed) && !scalebloom_compatible(a, other_hash));
    scalebloom_digest digest;
    assert_ok(scalebloom_hash(a, "key", 3, &digest));
    ck_assert_int_eq(scalebloom_add_digest(b, digest), 1);
    ck_assert(scalebloom_has(b, "key", 3));
    free_all(a, b, other_seed, other_hash);
}

TEST(a_hasher_without_a_function_is_xxh3_under_its_name)
{
    scalebloom_hasher named = {.size = sizeof named, .name = "xxh3-128 trim"},
                      any = {.size = sizeof any};
    scalebloom *singly = growing(10, 1e-9, OPTIONS(.hasher = &named, .seed = 5));
    scalebloom *batched = copy_of(singly), *read = NULL;
    static char text[600];
    static scalebloom_key keys[LENGTH(text)];
    for (size_t size = 0; size < LENGTH(text); size++) {
        keys[size] = (scalebloom_key){size ? text : NULL, size};
        ck_assert_int_eq(scalebloom_add(singly, text, size), 1);
    }
    assert_ok(scalebloom_add_many(batched, keys, LENGTH(keys), NULL, NULL));
    ck_assert(scalebloom_equals(singly, batched));
    static unsigned char bytes[1 << 16];
    size_t size = 0;
    assert_ok(scalebloom_to_bytes(singly, 0, bytes, sizeof bytes, &size, &error));
    assert_fails(scalebloom_from_bytes(&read, bytes, size, 0, OPTIONS(.hasher = &any), &error),
                 SCALEBLOOM_EINVAL, "hasher.name is NULL");
    assert_ok(scalebloom_from_bytes(&read, bytes, size, 0, OPTIONS(.hasher = &named), &error));
    ck_assert_str_eq(info_of(read).hash_name, named.name);
    ck_assert(scalebloom_has_many(read, keys, LENGTH(keys), NULL) == LENGTH(keys) &&
              !scalebloom_has(read, "x", 1));
    free_all(singly, batched, read);
}

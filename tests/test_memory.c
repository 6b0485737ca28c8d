/* The caller's allocator, max_bytes, and running out of memory. */
#include "support.h"

static struct ledger ledger;

TEST_LOOP(creating_and_copying_survive_each_failed_allocation, 2)
{
    const scalebloom_options *options =
        OPTIONS(.allocator = ledger_open(&ledger), .flags = _i ? SCALEBLOOM_CONCURRENT : 0);
    scalebloom *filter = NULL;
    size_t failures = 0;
    for (; ledger_fail_in(&ledger, failures + 1),
           scalebloom_create(&filter, 10, 0.01, options, &error);
         failures++)
        ck_assert(error.code == SCALEBLOOM_ENOMEM && !filter && ledger.live_bytes == 0);
    ck_assert_uint_ge(failures, 3);
    ledger_fail_in(&ledger, 0);
    add_range(filter, 0, 1000);

    size_t before = ledger.live_bytes;
    scalebloom *copy = NULL;
    for (failures = 0;
         ledger_fail_in(&ledger, failures + 1), scalebloom_copy(&copy, filter, &error); failures++)
        ck_assert(error.code == SCALEBLOOM_ENOMEM && !copy && ledger.live_bytes == before);
    ck_assert_uint_gt(failures, scalebloom_stages(filter));
    ck_assert(scalebloom_equals(copy, filter));
    free_all(copy, filter);
    ck_assert_uint_eq(ledger.live_bytes, 0);
}

TEST_LOOP(a_failed_growth_leaves_the_filter_as_it_was, GROWING_SCHEMES)
{
    scalebloom *filter =
        growing(2, 0.01, OPTIONS(.allocator = ledger_open(&ledger), .scheme = (uint32_t)_i + 1));
    scalebloom *twin = of_scheme(_i + 1, 2, 0.01);
    size_t failures = 0;
    for (uint64_t key = 0; key < 300; key++) {
        size_t before = ledger.live_bytes;
        int status = 0;
        for (size_t call = 1; ledger_fail_in(&ledger, call), (status = add_number(filter, key)) < 0;
             call++, failures++)
            ck_assert(status == SCALEBLOOM_ENOMEM && ledger.live_bytes == before &&
                      scalebloom_equals(filter, twin));
        ck_assert_int_eq(status, add_number(twin, key));
    }
    ck_assert_uint_ge(failures, scalebloom_stages(filter));
    ck_assert(scalebloom_equals(filter, twin));
    free_all(filter, twin);
    ck_assert_uint_eq(ledger.live_bytes, 0);
}

TEST(a_failed_batch_keeps_its_first_keys)
{
    uint32_t keys[1000];
    for (uint32_t i = 0; i < LENGTH(keys); i++)
        keys[i] = i / 2;
    scalebloom *filter = growing(300, 1e-9, OPTIONS(.allocator = ledger_open(&ledger)));
    ledger_fail_in(&ledger, 1);
    size_t done = 0;
    ck_assert_int_eq(scalebloom_add_array(filter, keys, 4, 1000, NULL, &done), SCALEBLOOM_ENOMEM);
    ck_assert_uint_eq(done, 600);
    ck_assert_uint_eq(scalebloom_has_array(filter, keys, 4, 1000, NULL), 600);
    assert_ok(scalebloom_add_array(filter, keys + done, 4, 1000 - done, NULL, NULL));
    ck_assert_uint_eq(scalebloom_count(filter), 500);
    scalebloom_free(filter);
}

TEST_LOOP(the_estimate_is_the_lowest_max_bytes_that_lets_the_keys_in, GROWING_SCHEMES)
{
    scalebloom_options options = {
        .size = sizeof options, .allocator = ledger_open(&ledger), .scheme = (uint32_t)_i + 1};
    uint64_t bytes = 0;
    assert_ok(scalebloom_estimate_bytes(&bytes, 20000, 100, 0.01, &options, &error));
    options.max_bytes = (size_t)bytes;
    scalebloom *filter = add_range(growing(100, 0.01, &options), 0, 20000);
    ck_assert(ledger.peak_bytes == bytes && info_of(filter).bytes == bytes);
    assert_ok(scalebloom_clear(filter));
    ck_assert_uint_eq(info_of(filter).bytes, ledger.live_bytes);
    scalebloom_free(filter);

    options.max_bytes--;
    filter = growing(100, 0.01, &options);
    int status = 0;
    for (uint64_t key = 0; key < 20000 && status >= 0; key++)
        status = add_number(filter, key);
    ck_assert_int_eq(status, SCALEBLOOM_ELIMIT);
    scalebloom_free(filter);
}

TEST_LOOP(a_small_filter_takes_at_most_512_bytes_beyond_its_bits, 4)
{
    scalebloom *filter =
        growing(1000, 0.01,
                OPTIONS(.allocator = ledger_open(&ledger), .scheme = (uint32_t)_i / 2 + 1,
                        .flags = _i % 2 ? SCALEBLOOM_CONCURRENT : 0));
    ck_assert_uint_le(ledger.live_bytes, scalebloom_bits(filter) / 8 + 512);
    scalebloom_free(filter);
}

TEST(two_filters_keep_to_their_own_allocators_and_hashers)
{
    struct ledger other;
    scalebloom *a =
        growing(10, 0.01, OPTIONS(.allocator = ledger_open(&ledger), .hasher = &identity_hasher));
    size_t calls = ledger.calls;
    scalebloom *b =
        add_range(growing(10, 0.01, OPTIONS(.allocator = ledger_open(&other))), 0, 1000);
    ck_assert_uint_eq(ledger.calls, calls);
    scalebloom_free(b);
    scalebloom *alone = growing(10, 0.01, OPTIONS(.hasher = &identity_hasher));
    ck_assert(scalebloom_equals(add_range(a, 0, 1000), add_range(alone, 0, 1000)));
    ck_assert_uint_eq(other.live_bytes, 0);
    free_all(a, alone);
}

static size_t plain_blocks, plain_calls;

/* Each block starts at another offset from a cache line, which the byte before it says. */
static void *misaligned_malloc(size_t size)
{
    size_t lead = 1 + plain_calls++ % 64;
    unsigned char *block = malloc(lead + size);
    ck_assert_ptr_nonnull(block);
    memset(block, (int)lead, lead + size);
    plain_blocks++;
    return block + lead;
}

static void misaligned_free(void *block)
{
    plain_blocks--;
    free((unsigned char *)block - ((unsigned char *)block)[-1]);
}

static size_t asked_bytes, zeroed_blocks;

static void *counting_malloc(size_t size)
{
    asked_bytes += size;
    return malloc(size);
}

static void *counting_calloc(size_t count, size_t size)
{
    zeroed_blocks++;
    return calloc(count, size);
}

TEST_LOOP(a_host_is_asked_for_little_and_clears_large_blocks_itself, 2)
{
    const scalebloom_allocator host = {.size = sizeof host,
                                       .plain_malloc = counting_malloc,
                                       .plain_free = free,
                                       .plain_calloc = counting_calloc};
    uint32_t scheme = _i ? SCALEBLOOM_SCHEME_TABLE : SCALEBLOOM_SCHEME_BLOCKED;
    scalebloom *filter = growing(100, 0.01, OPTIONS(.scheme = scheme, .allocator = &host));
    add_range(filter, 0, 100);
    ck_assert(zeroed_blocks == 0 && asked_bytes <= (sizeof(void *) < 8 ? 1100 : _i ? 1010 : 750));
    assert_holds(add_range(filter, 0, 9000), 0, 9000);
    ck_assert_uint_gt(zeroed_blocks, 0);
    scalebloom_free(filter);
}

TEST_LOOP(a_plain_malloc_of_any_alignment_gives_the_same_filter, 2)
{
    const scalebloom_allocator plain = {
        .size = sizeof plain, .plain_malloc = misaligned_malloc, .plain_free = misaligned_free};
    uint32_t scheme = _i ? SCALEBLOOM_SCHEME_TABLE : SCALEBLOOM_SCHEME_BLOCKED;
    scalebloom *usual = add_range(growing(1, 0.01, OPTIONS(.scheme = scheme)), 0, 200000);
    for (plain_calls = 0; plain_calls < 128;) {
        scalebloom *hosted = growing(1, 0.01, OPTIONS(.scheme = scheme, .allocator = &plain));
        ck_assert(scalebloom_equals(add_range(hosted, 0, 200000), usual));
        ck_assert_uint_eq((uintptr_t)stage_of(hosted, 0).data % 8, 0);
        ck_assert_uint_eq((uintptr_t)stage_of(hosted, scalebloom_stages(hosted) - 1).data % 64, 0);
        ck_assert_uint_gt(plain_blocks, 1);
        scalebloom_free(hosted);
        ck_assert_uint_eq(plain_blocks, 0);
    }
    scalebloom_free(usual);
}

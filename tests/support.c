#include "support.h"

#include <endian.h>

int count_schemes(bool growing)
{
    for (uint32_t count = 0;; count++) {
        scalebloom *filter = NULL;
        int status = (growing ? scalebloom_create : scalebloom_create_fixed)(
            &filter, 1, 0.1, OPTIONS(.scheme = count + 1), NULL);
        scalebloom_free(filter);
        if (status || count + 1 == SCALEBLOOM_SCHEME_TABLE)
            return (int)count;
    }
}

int count_formats(void)
{
    int count = 0;
    scalebloom *filter = NULL;
    while (scalebloom_format_name(count + 1) &&
           scalebloom_from_bytes(&filter, "", 0, count + 1, NULL, NULL) != SCALEBLOOM_ENOTSUP)
        count++;
    return count;
}

scalebloom *growing(uint64_t n, double epsilon, const scalebloom_options *options)
{
    scalebloom *filter = NULL;
    assert_ok(scalebloom_create(&filter, n, epsilon, options, &error));
    return filter;
}

scalebloom *fixed(uint64_t n, double epsilon, const scalebloom_options *options)
{
    scalebloom *filter = NULL;
    assert_ok(scalebloom_create_fixed(&filter, n, epsilon, options, &error));
    return filter;
}

scalebloom *sized(uint64_t bits, uint32_t hashes, const scalebloom_options *options)
{
    scalebloom *filter = NULL;
    assert_ok(scalebloom_create_sized(&filter, bits, hashes, options, &error));
    return filter;
}

scalebloom *table(uint64_t n, double epsilon)
{
    return growing(n, epsilon, TABLE(.seed = 0));
}

scalebloom *copy_of(const scalebloom *filter)
{
    scalebloom *copy = NULL;
    assert_ok(scalebloom_copy(&copy, filter, &error));
    return copy;
}

void free_each(scalebloom *const *filters, size_t count)
{
    for (size_t i = 0; i < count; i++)
        scalebloom_free(filters[i]);
}

scalebloom *of_scheme(int scheme, uint64_t n, double epsilon)
{
    return (scheme == SCALEBLOOM_SCHEME_BLOOMJ ? fixed : growing)(
        n, epsilon, OPTIONS(.scheme = (uint32_t)scheme));
}

scalebloom_info info_of(const scalebloom *filter)
{
    scalebloom_info info = {.size = sizeof info};
    assert_ok(scalebloom_get_info(filter, &info));
    return info;
}

scalebloom_stage_info stage_of(const scalebloom *filter, size_t index)
{
    scalebloom_stage_info info = {.size = sizeof info};
    assert_ok(scalebloom_get_stage_info(filter, index, &info));
    return info;
}

double sum_of_targets(const scalebloom *filter)
{
    double sum = 0;
    for (size_t i = 0; i < scalebloom_stages(filter); i++)
        sum += stage_of(filter, i).target;
    return sum;
}

int add_number(scalebloom *filter, uint64_t number)
{
    number = htole64(number);
    return scalebloom_add(filter, &number, sizeof number);
}

int remove_number(scalebloom *filter, uint64_t number)
{
    number = htole64(number);
    return scalebloom_remove(filter, &number, sizeof number);
}

bool has_number(const scalebloom *filter, uint64_t number)
{
    number = htole64(number);
    return scalebloom_has(filter, &number, sizeof number);
}

enum {
    RANGE_BATCH = 1000
};

static size_t fill_numbers(uint64_t *keys, uint64_t from, uint64_t end)
{
    size_t count = 0;
    for (; count < RANGE_BATCH && from + count < end; count++)
        keys[count] = htole64(from + count);
    return count;
}

scalebloom *add_range(scalebloom *filter, uint64_t first, uint64_t count)
{
    uint64_t keys[RANGE_BATCH];
    for (uint64_t at = first; at < first + count; at += RANGE_BATCH) {
        size_t batch = fill_numbers(keys, at, first + count);
        int status = scalebloom_add_array(filter, keys, sizeof *keys, batch, NULL, NULL);
        if (status)
            ck_abort_msg("adding failed: %s", scalebloom_strerror(status));
    }
    return filter;
}

uint64_t hits_in_range(const scalebloom *filter, uint64_t first, uint64_t count)
{
    uint64_t keys[RANGE_BATCH];
    uint64_t hits = 0;
    for (uint64_t at = first; at < first + count; at += RANGE_BATCH)
        hits += scalebloom_has_array(filter, keys, sizeof *keys,
                                     fill_numbers(keys, at, first + count), NULL);
    return hits;
}

double measured_rate(const scalebloom *filter, uint64_t probes)
{
    return (double)hits_in_range(filter, ABSENT, probes) / (double)probes;
}

void assert_hits_within(uint64_t hits, uint64_t probes, double rate)
{
    double expected = (double)probes * rate;
    ck_assert_double_le((double)hits, expected + 4 * sqrt(expected) + 3);
}

uint64_t next_random(uint64_t *state)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return *state >> 33;
}

static void *ledger_allocate(void *context, size_t size, size_t alignment)
{
    struct ledger *ledger = context;
    if (++ledger->calls == ledger->fail_at)
        return NULL;
    void *block = aligned_alloc(alignment, size);
    if (!block)
        return NULL;
    ledger->live_bytes += size;
    if (ledger->live_bytes > ledger->peak_bytes)
        ledger->peak_bytes = ledger->live_bytes;
    return memset(block, 0xa5, size);
}

static void ledger_release(void *context, void *block, size_t size)
{
    struct ledger *ledger = context;
    ledger->live_bytes -= size;
    free(block);
}

const scalebloom_allocator *ledger_open(struct ledger *ledger)
{
    *ledger = (struct ledger){
        .allocator = {sizeof(scalebloom_allocator), ledger_allocate, ledger_release, ledger}};
    return &ledger->allocator;
}

void ledger_fail_in(struct ledger *ledger, size_t calls)
{
    ledger->fail_at = calls ? ledger->calls + calls : 0;
}

static void identity_hash(void *context, const void *key, size_t size, uint64_t seed,
                          scalebloom_digest *out)
{
    (void)seed;
    const scalebloom_hasher *hasher = context;
    uint64_t words[2] = {0, 0};
    memcpy(words, key, size < hasher->bits / 8 ? size : hasher->bits / 8);
    *out = (scalebloom_digest){le64toh(words[0]), le64toh(words[1])};
}

const scalebloom_hasher identity_hasher = {sizeof(scalebloom_hasher), "identity", identity_hash,
                                           (void *)&identity_hasher, 128};
const scalebloom_hasher narrow_hasher = {sizeof(scalebloom_hasher), "narrow", identity_hash,
                                         (void *)&narrow_hasher, 32};

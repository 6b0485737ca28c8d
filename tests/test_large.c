/* Stages past 2^32 bits. These need 5 GB of memory and 1 GB of disk: make check-large. */
#include "files.h"

#include <sys/resource.h>
#include <unistd.h>

#define TWO_TO(power) (UINT64_C(1) << (power))

TEST_LOOP(bits_spread_over_every_sixteenth_of_a_huge_stage, 2)
{
    enum {
        KEYS = 100000,
        HASHES = 8
    };
    scalebloom *filter =
        add_range(sized(TWO_TO(33) + 512, HASHES, OPTIONS(.scheme = (uint32_t)_i + 1)), 0, KEYS);
    const unsigned char *data = stage_of(filter, 0).data;
    for (size_t part = 0; part < 16; part++) {
        double ones = 0;
        for (size_t i = part * TWO_TO(26); i < (part + 1) * TWO_TO(26); i++)
            ones += data[i] ? __builtin_popcount(data[i]) : 0;
        ck_assert_double_eq_tol(ones / (KEYS * HASHES / 16.0), 1, 0.06);
    }
    assert_holds(filter, 0, KEYS);
    scalebloom_free(filter);
}

/* Shards make the stages huge while a few keys fill them. */
TEST_LOOP(growth_passes_each_32_bit_boundary, 2)
{
    scalebloom *filter = growing(1000, 0.01, OPTIONS(.scheme = (uint32_t)_i + 1, .shards = 160000));
    int added = 0;
    for (uint64_t key = 0; key < 7000; key++)
        added += add_number(filter, key);
    ck_assert_int_eq(added, 7000);
    for (size_t i = 0; i < 3; i++)
        ck_assert_uint_ge(stage_of(filter, i).bits, TWO_TO(31 + i));
    assert_holds(filter, 0, 7000);
    ck_assert_uint_eq(hits_in_range(filter, ABSENT, 100000), 0);
    scalebloom_free(filter);
}

#ifdef SBF_INTEROP
TEST(distillate_stops_at_its_32_bits_and_still_answers)
{
    scalebloom *filter = add_range(
        growing(10, 1e-9, OPTIONS(.scheme = SCALEBLOOM_SCHEME_DISTILLATE, .shards = 5000000)), 0,
        10);
    ck_assert_int_eq(add_number(filter, 10), SCALEBLOOM_ELIMIT);
    assert_holds(filter, 0, 10);
    scalebloom_free(filter);
}
#endif

static double resident_bytes(void)
{
    char text[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    ck_assert(file && fgets(text, sizeof text, file) && fclose(file) == 0);
    return strtod(strchr(text, ' '), NULL) * (double)sysconf(_SC_PAGESIZE);
}

/* From one key, this is more than 25 doublings of the keys, and over 50 million of them. */
TEST_LOOP(a_table_keeps_its_rate_through_25_doublings, 3)
{
    const double epsilons[] = {0.3, 0.01, 1e-15};
    const uint64_t keys = TWO_TO(26) + TWO_TO(25), probes = 20000000;
    scalebloom *filter = add_range(table(1, epsilons[_i]), 0, keys);
    assert_holds(filter, 0, keys);
    double rate = scalebloom_rate(filter), hits = (double)hits_in_range(filter, ABSENT, probes);
    printf("epsilon %g: rate %.4g, measured %.4g\n", epsilons[_i], rate, hits / (double)probes);
    ck_assert_double_le(rate, epsilons[_i]);
    /* Entries may overlap, by at most the rate's own share. */
    double expected = rate * (double)probes;
    ck_assert_double_eq_tol(hits, expected, 4 * sqrt(expected) + rate * expected + 3);
    scalebloom_free(filter);
}

static const double table_rates[] = {0.01, 1e-6, 1e-12}, table_bits[] = {23, 44, 72};

TEST_LOOP(a_tables_memory_is_as_stated_up_to_100_million_keys, 3)
{
    double before = resident_bytes(), most = 0, least = INFINITY, most_resident = 0;
    scalebloom *filter = add_range(table(1000, table_rates[_i]), 0, 10000);
    for (uint64_t keys = 10000; keys < 100000000; keys += keys / 1000) {
        most = fmax(most, 8.0 * (double)info_of(filter).bytes / (double)keys);
        least = fmin(least, 8.0 * (double)info_of(filter).bytes / (double)keys);
        /* Below this, the test's own pages would be a good part of it. */
        if (keys > 20000000)
            most_resident = fmax(most_resident, 8 * (resident_bytes() - before) / (double)keys);
        add_range(filter, keys, keys / 1000);
    }
    printf("epsilon %g: %.1f to %.1f bits a key, and %.1f resident\n", table_rates[_i], least, most,
           most_resident);
    ck_assert(most <= table_bits[_i] && most_resident <= table_bits[_i]);
    scalebloom_free(filter);
}

TEST_LOOP(a_table_makes_good_use_of_max_bytes, 9)
{
    size_t max_bytes = (size_t)(64 + 23 * (_i / 3)) << 20;
    scalebloom *filter = growing(1000, table_rates[_i % 3], TABLE(.max_bytes = max_bytes));
    uint64_t keys = 0;
    while (add_number(filter, keys) >= 0)
        keys++;
    double share = (double)keys * table_bits[_i % 3] / 8 / (double)max_bytes;
    printf("epsilon %g in %zu MiB: %.0f%%\n", table_rates[_i % 3], max_bytes >> 20, 100 * share);
    ck_assert(share >= 0.85 && info_of(filter).bytes <= max_bytes);
    scalebloom_free(filter);
}

TEST(a_window_of_a_million_keys_stays_within_36_bits_for_each)
{
    scalebloom *filter = growing(1000, 0.01, OPTIONS(.window = 1000));
    double most[2] = {0, 0};
    for (uint64_t now = 0; now < 102000; now++) {
        assert_ok(scalebloom_set_time(filter, now));
        add_range(filter, now * 1000, now < 100000 ? 1000 : 10);
        most[now >= 10000] = fmax(most[now >= 10000], 8e-6 * (double)info_of(filter).bytes);
        if (now % 10000 == 9999)
            ck_assert_double_le(scalebloom_rate(filter), 0.001);
    }
    double after = 8e-6 * (double)info_of(filter).bytes;
    printf("a window: %.1f bits, later %.1f, and %.2f at a hundredth of the traffic\n", most[0],
           most[1], after);
    ck_assert(most[0] <= 36 && most[1] <= most[0] && after <= most[0] / 50);
    scalebloom_free(filter);
}

static uint64_t peak_resident_bytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (uint64_t)usage.ru_maxrss * 1024;
}

TEST_LOOP(a_huge_stage_saves_loads_and_maps_in_its_own_memory, 2)
{
    enum {
        KEYS = 5000000
    };
    enter_scratch();
    const scalebloom_options *options = OPTIONS(.flags = _i ? SCALEBLOOM_CONCURRENT : 0);
    scalebloom *filter = add_range(growing(300000000, 0.01, options), 0, KEYS);
    uint64_t bits = scalebloom_bits(filter);
    ck_assert_uint_gt(bits, TWO_TO(32));
    assert_ok(scalebloom_save(filter, "f", 0, &error));
    scalebloom_free(filter);
    filter = loaded("f", 0);
    printf("%llu bytes beyond the filter\n",
           (unsigned long long)(peak_resident_bytes() - bits / 8));
    ck_assert_uint_le(peak_resident_bytes(), bits / 8 + TWO_TO(24));
    assert_holds(filter, 0, KEYS);

    scalebloom *mapped = NULL;
    assert_ok(scalebloom_map(&mapped, "f", NULL, &error));
    assert_holds(mapped, 0, KEYS);
    ck_assert(scalebloom_equals(mapped, filter));
    free_all(filter, mapped);
}

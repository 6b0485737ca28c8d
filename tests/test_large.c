/* Stages past 2^32 bits. These need 5 GB of memory and 1 GB of disk: make check-large. */
#include "files.h"

#include <sys/resource.h>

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

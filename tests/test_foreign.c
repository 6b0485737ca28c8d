/* Parquet's, Guava's, Spark's and DCSO's filters, against files that those programs made. */
#include "files.h"

#include <endian.h>

static const struct vector {
    const char *scheme_name, *type;
    uint32_t scheme;
    int format;
} vectors[] = {
    {"parquet", "text", SCALEBLOOM_SCHEME_PARQUET, SCALEBLOOM_FORMAT_PARQUET},
    {"parquet", "int32", SCALEBLOOM_SCHEME_PARQUET, SCALEBLOOM_FORMAT_PARQUET},
    {"parquet", "int64", SCALEBLOOM_SCHEME_PARQUET, SCALEBLOOM_FORMAT_PARQUET},
    {"guava", "text", SCALEBLOOM_SCHEME_GUAVA, SCALEBLOOM_FORMAT_GUAVA},
    {"guava", "int32", SCALEBLOOM_SCHEME_GUAVA, SCALEBLOOM_FORMAT_GUAVA},
    {"guava", "int64", SCALEBLOOM_SCHEME_GUAVA, SCALEBLOOM_FORMAT_GUAVA},
    {"spark1", "text", SCALEBLOOM_SCHEME_SPARK1, SCALEBLOOM_FORMAT_SPARK},
    {"spark1", "int64", SCALEBLOOM_SCHEME_SPARK1, SCALEBLOOM_FORMAT_SPARK},
    {"spark2", "text", SCALEBLOOM_SCHEME_SPARK2, SCALEBLOOM_FORMAT_SPARK},
    {"spark2", "int64", SCALEBLOOM_SCHEME_SPARK2, SCALEBLOOM_FORMAT_SPARK},
    {"dcso", "text", SCALEBLOOM_SCHEME_DCSO, SCALEBLOOM_FORMAT_DCSO},
};

static struct bytes vector_file(const char *name, const char *type, const char *ending)
{
    char file[64];
    (void)snprintf(file, sizeof file, "%s%s%s.%s", name, *name ? "-" : "", type, ending);
    return read_file(source_path("tests/foreign", file));
}

struct keys {
    size_t count;
    scalebloom_key at[128];
    uint64_t numbers[128];
    char *text;
};

static void read_keys(struct keys *keys, const char *type)
{
    *keys = (struct keys){.text = (char *)vector_file("", type, "keys").data};
    for (char *line = strtok(keys->text, "\n"); line; line = strtok(NULL, "\n")) {
        uint64_t *number = &keys->numbers[keys->count];
        *number = htole64((uint64_t)strtoll(line, NULL, 10));
        keys->at[keys->count++] = *type == 't' ? (scalebloom_key){line, strlen(line)}
                                               : (scalebloom_key){number, type[3] == '3' ? 4 : 8};
    }
}

TEST_LOOP(their_file_is_read_written_back_and_made_again, LENGTH(vectors))
{
    const struct vector *vector = &vectors[_i];
    struct bytes file = vector_file(vector->scheme_name, vector->type, "bin");
    struct keys keys;
    read_keys(&keys, vector->type);
    scalebloom *theirs = from_bytes(file, vector->format);
    ck_assert_uint_eq(info_of(theirs).scheme, vector->scheme);
    ck_assert_uint_eq(scalebloom_has_many(theirs, keys.at, keys.count, NULL), keys.count);

    /* Parquet's writers differ in how they size a filter, so there is no one size to match. */
    scalebloom *ours = vector->scheme == SCALEBLOOM_SCHEME_PARQUET
                           ? sized(scalebloom_bits(theirs), 8, OPTIONS(.scheme = vector->scheme))
                           : fixed(keys.count, 0.001, OPTIONS(.scheme = vector->scheme));
    for (size_t i = 0; i < keys.count; i++) {
        ck_assert(scalebloom_has(theirs, keys.at[i].data, keys.at[i].size));
        ck_assert_int_ge(scalebloom_add(ours, keys.at[i].data, keys.at[i].size), 0);
    }
    assert_same_bytes(bytes_of(ours, vector->format), bytes_of(theirs, vector->format));
    assert_same_bytes(bytes_of(theirs, vector->format), file);
    free(keys.text);
    free_all(theirs, ours);
}

TEST_LOOP(each_scheme_has_the_rate_that_it_reports_and_unites, 5)
{
    const scalebloom_options *options = OPTIONS(.scheme = SCALEBLOOM_SCHEME_PARQUET + (uint32_t)_i);
    scalebloom *whole = add_range(fixed(50000, 0.01, options), 0, 50000), *both = NULL;
    scalebloom *a = add_range(fixed(50000, 0.01, options), 0, 20000);
    scalebloom *b = add_range(fixed(50000, 0.01, options), 20000, 30000);
    assert_rate_holds(whole, 1.05 * scalebloom_rate(whole), 400000);
    assert_ok(scalebloom_union(&both, a, b, 0.02, &error));
    assert_holds(both, 0, 50000);
    ck_assert_double_eq(stage_of(both, 0).fill, stage_of(whole, 0).fill);
    free_all(whole, a, b, both);
}

TEST_LOOP(only_a_header_that_leaves_no_doubt_is_recognised, LENGTH(vectors))
{
    const struct vector *vector = &vectors[_i];
    struct bytes file = vector_file(vector->scheme_name, vector->type, "bin");
    scalebloom *filter = NULL;
    if (vector->format == SCALEBLOOM_FORMAT_PARQUET || vector->format == SCALEBLOOM_FORMAT_DCSO)
        filter = from_bytes(file, 0);
    else
        assert_fails(scalebloom_from_bytes(&filter, file.data, file.size, 0, NULL, &error),
                     SCALEBLOOM_EFORMAT, scalebloom_format_name(vector->format));
    scalebloom_free(filter);
    free(file.data);
}

TEST_LOOP(the_data_after_a_dcso_filter_is_kept, 3)
{
    struct bytes file = vector_file("dcso", "data", "bin");
    scalebloom *filter = from_bytes(file, 0), *copy = copy_of(filter);
    struct bytes stored = bytes_of(copy, _i);
    scalebloom *again = from_bytes(stored, 0);
    assert_same_bytes(bytes_of(again, SCALEBLOOM_FORMAT_DCSO), file);
    free(stored.data);
    free_all(filter, copy, again);
}

static void assert_refused(struct bytes file, size_t at, unsigned char value, int format,
                           const char *words)
{
    scalebloom *filter = NULL;
    file.data[at] = value;
    ck_assert_int_lt(scalebloom_from_bytes(&filter, file.data, file.size, format, NULL, &error), 0);
    assert_contains(error.message, words);
    free(file.data);
}

TEST(what_is_not_supported_is_refused_by_name)
{
    assert_refused(vector_file("guava", "text", "bin"), 0, 0, SCALEBLOOM_FORMAT_GUAVA, "MITZ_32");
    assert_refused(vector_file("spark1", "text", "bin"), 3, 3, SCALEBLOOM_FORMAT_SPARK,
                   "version 3");
    assert_refused(vector_file("parquet", "text", "bin"), 12, 0x2c, SCALEBLOOM_FORMAT_PARQUET,
                   "compress");
    assert_refused(vector_file("", "column", "parquet"), 3, '1', 0, "Parquet file");
    assert_refused(vector_file("", "column", "parquet"), 3, 'E', 0, "encrypted");
    struct bytes packed = vector_file("dcso", "text", "bin");
    memcpy(packed.data, "\x1f\x8b", 2);
    assert_refused(packed, 2, 8, SCALEBLOOM_FORMAT_DCSO, "gzip");
}

TEST(a_size_that_lies_allocates_nothing)
{
    struct ledger ledger;
    struct bytes file = vector_file("guava", "text", "bin");
    scalebloom *filter = NULL;
    file.data[2] = 0x01;
    ck_assert_int_lt(scalebloom_from_bytes(&filter, file.data, file.size, SCALEBLOOM_FORMAT_GUAVA,
                                           OPTIONS(.allocator = ledger_open(&ledger)), &error),
                     0);
    ck_assert_uint_lt(ledger.peak_bytes, 4096);
    free(file.data);
}

TEST_LOOP(every_kernel_sets_parquets_bits, SCALEBLOOM_KERNEL_AVX512)
{
    scalebloom *filter = NULL;
    if (scalebloom_create_fixed(
            &filter, 5000, 0.01,
            OPTIONS(.scheme = SCALEBLOOM_SCHEME_PARQUET, .kernel = (uint32_t)_i + 1), NULL))
        filter = fixed(5000, 0.01, OPTIONS(.scheme = SCALEBLOOM_SCHEME_PARQUET));
    scalebloom *plain =
        fixed(5000, 0.01,
              OPTIONS(.scheme = SCALEBLOOM_SCHEME_PARQUET, .kernel = SCALEBLOOM_KERNEL_PORTABLE));
    ck_assert(scalebloom_equals(add_range(filter, 0, 5000), add_range(plain, 0, 5000)));
    ck_assert_uint_eq(hits_in_range(filter, 0, 50000), hits_in_range(plain, 0, 50000));
    free_all(filter, plain);
}

#define PARQUET OPTIONS(.scheme = SCALEBLOOM_SCHEME_PARQUET)

TEST_LOOP(a_parquet_filter_keeps_its_epsilon_at_any_size, 3)
{
    double epsilon = (const double[]){0.01, 1e-4, 1e-6}[_i];
    for (uint64_t keys = 100; keys < 130000; keys += keys / 20) {
        scalebloom *filter = add_range(fixed(keys, epsilon, PARQUET), 0, keys);
        ck_assert_double_le(scalebloom_expected_rate(filter), epsilon);
        ck_assert(keys < 10000 || scalebloom_rate(filter) <= epsilon * 1.1);
        scalebloom_free(filter);
    }
}

TEST_LOOP(the_rate_of_a_small_filter_is_the_one_that_keys_meet, 8)
{
    const scalebloom_options *options =
        OPTIONS(.scheme = SCALEBLOOM_SCHEME_GUAVA + (uint32_t)_i / 2);
    scalebloom *filter =
        add_range(_i % 2 ? sized(1024, 14, options) : fixed(5, 0.01, options), 0, _i % 2 ? 60 : 5);
    uint64_t hits = 0, probes = 1000000, random = 1;
    for (uint64_t i = 0; i < probes; i++)
        hits += has_number(filter, next_random(&random) * UINT64_C(0x9e3779b97f4a7c15));
    ck_assert_double_eq_tol(scalebloom_rate(filter) * (double)probes / (double)hits, 1, 0.2);
    ck_assert_double_eq(stage_of(filter, 0).rate, scalebloom_rate(filter));
    scalebloom_free(filter);
}

TEST_LOOP(a_dcso_filter_of_a_weak_size_shows_its_true_rate, 2)
{
    const scalebloom_options *options = OPTIONS(.scheme = SCALEBLOOM_SCHEME_DCSO);
    scalebloom *filter = _i ? sized(1 << 20, 20, options) : fixed(641, 1e-6, options);
    uint64_t hits = 0, probes = 2000000, random = 1;
    for (int i = 0; i < (_i ? 30000 : 641); i++)
        add_number(filter, next_random(&random));
    for (uint64_t i = 0; i < probes; i++)
        hits += has_number(filter, next_random(&random));
    ck_assert_double_gt(scalebloom_rate(filter), 1e-4);
    ck_assert_double_eq_tol(scalebloom_rate(filter) * (double)probes / (double)hits, 1, 0.3);
    scalebloom_free(filter);
}

TEST_LOOP(a_union_of_small_filters_is_held_to_their_correlated_rate, 3)
{
    const scalebloom_options *options = OPTIONS(.scheme = SCALEBLOOM_SCHEME_GUAVA + (uint32_t)_i);
    scalebloom *a = add_range(sized(1024, 20, options), 0, 15),
               *b = add_range(sized(1024, 20, options), 15, 15);
    assert_fails(scalebloom_merge(a, b, 1e-5, &error), SCALEBLOOM_ERATE, "needs");
    assert_ok(scalebloom_merge(a, b, scalebloom_union_rate(a, b), &error));
    ck_assert_double_lt(scalebloom_rate(a), 10 * scalebloom_epsilon(a));
    free_all(a, b);
}

/* Of 8 million other keys this one passes 9, where the textbook's rate would let none through. */
TEST(a_rate_too_tight_to_sample_has_the_floor_of_its_scheme)
{
    scalebloom *filter =
        add_range(fixed(38880, 1e-8, OPTIONS(.scheme = SCALEBLOOM_SCHEME_SPARK2)), 0, 38880);
    ck_assert_double_eq_tol(scalebloom_rate(filter), 1.1e-6, 3e-7);
    scalebloom_free(filter);
}

/* Trying 8 million keys took seconds here. The 260,000 that it may try would meet too few hits. */
TEST(a_filter_of_very_many_hashes_is_not_sampled)
{
    scalebloom *filter =
        add_range(sized(1728, 1034, OPTIONS(.scheme = SCALEBLOOM_SCHEME_SPARK1)), 0, 1);
    ck_assert_double_eq_tol(scalebloom_rate(filter), 0.18 * stage_of(filter, 0).fill / 1728, 1e-7);
    scalebloom_free(filter);
}

TEST(no_parquet_filter_is_made_that_its_readers_would_refuse)
{
    scalebloom *filter = NULL;
    assert_fails(scalebloom_create_sized(&filter, 768, 8, PARQUET, &error), SCALEBLOOM_EINVAL,
                 "a power of two");
    assert_fails(scalebloom_create_sized(&filter, UINT64_C(1) << 31, 8, PARQUET, &error),
                 SCALEBLOOM_EINVAL, "1073741824");
    assert_fails(scalebloom_create_fixed(&filter, 200000000, 0.01, PARQUET, &error),
                 SCALEBLOOM_ELIMIT, "limit is 1073741824");
    unsigned char three_blocks[16 + 96] = {0x15, 0xc0, 1,    0x1c, 0x1c, 0, 0, 0x1c, 0x1c,
                                           0,    0,    0x1c, 0x1c, 0,    0, 0, 7};
    filter = from_bytes((struct bytes){three_blocks, sizeof three_blocks}, 0);
    struct bytes back = bytes_of(filter, SCALEBLOOM_FORMAT_PARQUET);
    ck_assert(back.size == sizeof three_blocks && !memcmp(back.data, three_blocks, back.size));
    free(back.data);
    scalebloom_free(filter);
}

TEST_LOOP(parquet_filters_of_different_sizes_unite_at_the_larger, 4)
{
    scalebloom *small = add_range(fixed(1000, 0.001, PARQUET), 0, 1000), *both = NULL;
    scalebloom *large = add_range(fixed(9000, 0.001, PARQUET), 1000, 9000);
    scalebloom *a = _i % 2 ? small : large, *b = _i % 2 ? large : small;
    double needed = scalebloom_union_rate(a, b);
    assert_fails(scalebloom_merge(a, b, needed * 0.9, &error), SCALEBLOOM_ERATE, "needs");
    if (_i / 2)
        assert_ok(scalebloom_union(&both, a, b, needed, &error));
    else
        assert_ok(scalebloom_merge(both = copy_of(a), b, needed, &error));
    ck_assert(scalebloom_bits(both) == scalebloom_bits(large) &&
              scalebloom_bits(small) < scalebloom_bits(large));
    assert_holds(both, 0, 10000);
    assert_rate_holds(both, needed, 400000);
    struct bytes stored = bytes_of(both, 0);
    scalebloom *read = from_bytes(stored, 0);
    ck_assert(scalebloom_equals(read, both));
    free(stored.data);
    free_all(small, large, both, read);
}

TEST(only_the_first_filters_max_bytes_bounds_a_parquet_union)
{
    scalebloom *small =
        fixed(100, 0.01, OPTIONS(.scheme = SCALEBLOOM_SCHEME_PARQUET, .max_bytes = 4096));
    scalebloom *large = fixed(100000, 0.01, PARQUET), *both = NULL;
    assert_fails(scalebloom_union(&both, add_range(small, 0, 20), large, 0.5, &error),
                 SCALEBLOOM_ELIMIT, "max_bytes");
    assert_ok(scalebloom_union(&both, large, small, 0.5, &error));
    assert_holds(both, 0, 20);
    assert_ok(scalebloom_match(both, 0, 0.01, NULL, &error));
    free_all(small, large, both);
}

TEST(guava_takes_its_hashes_from_the_rate)
{
    scalebloom *filter = fixed(1, 0.01, OPTIONS(.scheme = SCALEBLOOM_SCHEME_GUAVA));
    ck_assert_uint_eq(stage_of(filter, 0).hashes, 7);
    scalebloom_free(filter);
}

TEST(only_the_low_byte_of_dcsos_version_counts)
{
    struct bytes file = vector_file("dcso", "text", "bin");
    scalebloom *plain = from_bytes(file, 0);
    file.data[1] = 0x80;
    scalebloom *flagged = from_bytes(file, SCALEBLOOM_FORMAT_DCSO);
    ck_assert(scalebloom_equals(plain, flagged));
    free(file.data);
    free_all(plain, flagged);
}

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

    scalebloom *ours = fixed(keys.count, 0.001, OPTIONS(.scheme = vector->scheme));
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

/* What earlier releases stored opens whole. released/README describes the files. */
#include "invariants.h"
#include "shell.h"
#include "workload.h"

enum {
    PROBES = 500000
};

/* This fails if a rule of growth changes that doc/format.md makes part of the format. */
TEST_LOOP(a_journal_gives_back_the_keys_that_it_left_out, 9)
{
    struct bytes index = read_file(source_path("tests/released", "index.tsv"));
    char *row = (char *)index.data;
    for (int i = 0; i <= _i; i++)
        row = strchr(row, '\n') + 1;
    char *at = strchr(row, '\t');
    *at++ = '\0';
    uint64_t first = strtoull(at, &at, 10), keys = strtoull(at, &at, 10);
    uint64_t positives = strtoull(at, &at, 10);
    scalebloom *filter = loaded(source_path("tests/released", row), 0);
    ck_assert_uint_gt(info_of(filter).journal_bytes, 5000);
    assert_holds(filter, first, keys);
    ck_assert_uint_eq(hits_in_range(filter, ABSENT, PROBES), positives);
    /* A window's journal has every key, so its entries are the reader's own affair. */
    if (!info_of(filter).window)
        ck_assert_double_eq_tol(scalebloom_expected_rate(filter) / strtod(at, NULL), 1, 1e-12);
    scalebloom_free(filter);
    free(index.data);
}

/* A file of several parts is too large to keep, so these are 1.1.0's figures for the same keys. */
TEST_LOOP(parts_are_cut_in_two_as_they_were, 2)
{
    scalebloom *filter = add_range(table(1, _i ? 1e-9 : 0.01), 0, 7200000);
    ck_assert_uint_eq(scalebloom_count(filter), _i ? 7200000 : 7149007);
    double rate = _i ? 4.6005954601469057e-10 : 0.0077154761529527605;
    ck_assert_double_eq_tol(scalebloom_expected_rate(filter) / rate, 1, 1e-12);
    scalebloom_free(filter);
}

TEST_LOOP(a_journal_of_each_kind_holds_what_its_writer_did, WORKLOADS)
{
    const char *names[] = {"journal-chain.sbf", "journal-table.sbf", "journal-removable.sbf",
                           "journal-window.sbf"};
    scalebloom *filter = loaded(source_path("tests/released", names[_i]), 0);
    scalebloom *twin = workload_twin(_i);
    for (uint64_t round = 1; round <= 10; round++)
        workload_round(twin, _i, round);
    ck_assert(scalebloom_count(twin) > 0 && scalebloom_count(filter) == scalebloom_count(twin));
    for (uint64_t key = 0; key < 400; key++)
        ck_assert(has_number(filter, key) == has_number(twin, key));
    free_all(filter, twin);
}

TEST_LOOP(a_table_holds_its_keys_goes_on_growing_and_is_written_back_as_it_was, 5)
{
    const char *names[] = {"table.sbf", "table-tight.sbf", "table-united.sbf",
                           "table-removable.sbf", "table-window.sbf"};
    const char *path = source_path("tests/released", names[_i]);
    scalebloom *filter = loaded(path, 0);
    assert_same_bytes(bytes_of(filter, 0), read_file(path));
    assert_table_sound(add_range(filter, 1000, 20000));
    unsigned char key[300];
    for (size_t size = 0; size <= sizeof key; size++) {
        for (size_t j = 0; j < size; j++)
            key[j] = (unsigned char)(size + 7 * j);
        ck_assert(scalebloom_has(filter, key, size));
    }
    scalebloom_free(filter);
}

TEST(a_table_that_its_own_release_refused_opens_whole)
{
    enter_scratch();
    assert_prints("gzip -dc $SOURCE_DIR/tests/released/shrunk.sbf.gz >f", "");
    scalebloom *filter = loaded("f", 0), *mapped = NULL;
    assert_ok(scalebloom_map(&mapped, "f", OPTIONS(.flags = SCALEBLOOM_NO_VERIFY), &error));
    assert_holds(mapped, UINT64_C(1) << 32, 1000);
    ck_assert_uint_gt(assert_old_table_sound(filter), 1);
    assert_holds(add_range(filter, 0, 100000), UINT64_C(1) << 32, 1000);
    assert_old_table_sound(filter);
    free_all(filter, mapped);
}

TEST_LOOP(a_file_of_release_1_2_holds_its_keys_and_is_written_back_as_it_was, FORMATS > 1 ? 3 : 2)
{
    const char *names[] = {"1.2-parts.sbf", "1.2-sealed.sbf", "1.2-parquet.sbf"};
    const char *path = source_path("tests/released", names[_i]);
    scalebloom *filter = loaded(path, 0);
    assert_same_bytes(bytes_of(filter, 0), read_file(path));
    assert_holds(filter, 0, 1000);
    if (_i == 0) {
        ck_assert_uint_eq(scalebloom_count(add_range(filter, 3000, 100000)), 103500);
        ck_assert_uint_gt(assert_old_table_sound(filter), 1);
    }
    scalebloom_free(filter);
}

TEST(a_table_that_had_stopped_growing_grows_again_in_its_file)
{
    enter_scratch();
    assert_prints("cat $SOURCE_DIR/tests/released/1.2-stuck.sbf >f", "");
    scalebloom *filter = NULL;
    assert_ok(scalebloom_open(&filter, "f", 0, 0, NULL, &error));
    assert_holds(filter, 0, 500);
    for (uint64_t first = 500; first < 20000; first += 500)
        assert_ok(scalebloom_sync(add_range(filter, first, 500), &error));
    scalebloom *read = loaded("f", 0);
    ck_assert(scalebloom_equals(read, filter) && assert_table_sound(read) > 1);
    assert_holds(read, 0, 20000);
    free_all(filter, read);
}

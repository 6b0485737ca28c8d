/* Opening a filter on a file, syncing it, and reading a file that has a journal. */
#include "reseal.h"
#include "shell.h"
#include "workload.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static scalebloom *out;

static scalebloom *synced(int workload, uint64_t rounds)
{
    scalebloom *filter = workload_open(workload, "f");
    for (uint64_t round = 1; round <= rounds; round++) {
        workload_round(filter, workload, round);
        assert_ok(scalebloom_sync(filter, &error));
    }
    return filter;
}

static uint64_t size_of(const char *path)
{
    struct stat status;
    ck_assert_int_eq(stat(path, &status), 0);
    return (uint64_t)status.st_size;
}

TEST_LOOP(every_reader_takes_a_file_with_a_journal_and_no_writer_writes_one, WORKLOADS)
{
    enter_scratch();
    scalebloom *filter = synced(_i, 10), *readers[5];
    struct bytes bytes = read_file("f"), rest = bytes;
    ck_assert(bytes.data[8] == 2 && info_of(filter).journal_bytes > 0);
    readers[0] = loaded("f", 0);
    readers[1] = from_bytes(bytes, 0);
    assert_ok(read_in_dribbles(&readers[2], &rest, 0, NULL));
    assert_ok(scalebloom_view(&readers[3], bytes.data, bytes.size, NULL, &error));
    assert_ok(scalebloom_map(&readers[4], "f", OPTIONS(.flags = SCALEBLOOM_NO_VERIFY), &error));
    free(bytes.data);
    for (size_t i = 0; i < LENGTH(readers); i++) {
        ck_assert(scalebloom_equals(readers[i], filter) &&
                  info_of(readers[i]).read_only == (i >= 3));
        ck_assert_uint_eq(info_of(readers[i]).journal_bytes, info_of(filter).journal_bytes);
    }
    assert_ok(scalebloom_save(readers[4], "plain", 0, &error));
    bytes = read_file("plain");
    ck_assert_int_eq(bytes.data[8], _i ? 2 : 1);
    assert_same_bytes(bytes, bytes_of(filter, 0));
    free_each(readers, LENGTH(readers));
    scalebloom_free(filter);
}

TEST_LOOP(the_golden_journals_are_written_and_read_as_specified, WORKLOADS)
{
    const char *names[] = {"journal-chain.sbf", "journal-table.sbf", "journal-removable.sbf",
                           "journal-window.sbf"};
    enter_scratch();
    scalebloom *filter = synced(_i, 10);
    scalebloom *golden = loaded(source_path("tests/golden", names[_i]), 0);
    ck_assert(scalebloom_equals(filter, golden));
    assert_same_bytes(read_file("f"), read_file(source_path("tests/golden", names[_i])));
    struct bytes bytes = read_file("f");
    memset(bytes.data + bytes.size - 8, 0, 8);
    reseal(bytes.data, bytes.size);
    assert_same_bytes(bytes, read_file("f"));
    free_all(filter, golden);
}

TEST_LOOP(damage_to_a_synced_file_is_refused_or_changes_nothing, WORKLOADS)
{
    enter_scratch();
    scalebloom *filter = synced(_i, 9);
    struct bytes bytes = read_file("f");
    size_t harmless = 0, wrong = 0;
    for (size_t size = 0; size < bytes.size; size++)
        wrong +=
            scalebloom_from_bytes(&out, bytes.data, size, 0, NULL, NULL) != SCALEBLOOM_ETRUNCATED;
    for (size_t bit = 0; bit < 8 * bytes.size; bit++) {
        bytes.data[bit / 8] ^= (unsigned char)(1 << bit % 8);
        if (scalebloom_from_bytes(&out, bytes.data, bytes.size, 0, NULL, NULL) == 0) {
            harmless++;
            wrong += !scalebloom_equals(out, filter);
            scalebloom_free(out);
        }
        bytes.data[bit / 8] ^= (unsigned char)(1 << bit % 8);
    }
    /* Those are the bits of the two slots, either of which stands in for the other. */
    ck_assert(wrong == 0 && harmless == 256);
    bytes.data[90] ^= 1;
    bytes.data[110] ^= 1;
    assert_fails(scalebloom_from_bytes(&out, bytes.data, bytes.size, 0, NULL, &error),
                 SCALEBLOOM_ECHECKSUM, "journal's length");
    free(bytes.data);
    scalebloom_free(filter);
}

TEST_LOOP(a_record_that_the_filter_cannot_take_is_refused, 3)
{
    enter_scratch();
    scalebloom *filter = workload_open(0, "f");
    assert_ok(scalebloom_sync(add_range(filter, 0, 1), &error));
    struct bytes bytes = read_file("f");
    bytes.data[bytes.size - 32] = (unsigned char)(2 + _i);
    reseal(bytes.data, bytes.size);
    assert_fails(scalebloom_from_bytes(&out, bytes.data, bytes.size, 0, NULL, &error),
                 SCALEBLOOM_ECORRUPT, "cannot take");
    free(bytes.data);
    scalebloom_free(filter);
}

TEST(it_opens_a_file_of_the_first_release_as_it_is_and_earlier_mappings_stay_valid)
{
    enter_scratch();
    assert_prints("cat $SOURCE_DIR/tests/golden/blocked.sbf >f", "");
    scalebloom *filter = NULL, *mapped = NULL, *before = loaded("f", 0);
    assert_ok(scalebloom_map(&mapped, "f", OPTIONS(.flags = SCALEBLOOM_NO_VERIFY), &error));
    assert_ok(scalebloom_open(&filter, "f", 0, 0, NULL, &error));
    assert_ok(scalebloom_sync(filter, &error));
    assert_prints("cmp f $SOURCE_DIR/tests/golden/blocked.sbf", "");
    for (uint64_t keys = 100; keys < 200000; keys *= 30) {
        assert_ok(scalebloom_sync(add_range(filter, 0, keys), &error));
        assert_same_bytes(bytes_of(mapped, 0), bytes_of(before, 0));
        assert_holds(out = loaded("f", 0), 0, keys);
        scalebloom_free(out);
    }
    free_all(filter, mapped, before);
}

TEST(a_missing_or_empty_file_is_made_unless_it_must_exist)
{
    enter_scratch();
    for (int empty = 0; empty < 2; empty++) {
        assert_fails(scalebloom_open(&out, "f", 0, 0.1, NULL, &error), SCALEBLOOM_EIO,
                     "f: cannot open");
        ck_assert(error.system_errno == ENOENT && files_in_scratch() == (size_t)empty);
        assert_fails(scalebloom_open(&out, "f", 5, 2, NULL, &error), SCALEBLOOM_EINVAL, "epsilon");
        scalebloom *filter = workload_open(0, "f"), *twin = workload_twin(0);
        assert_same_bytes(read_file("f"), bytes_of(twin, 0));
        /* Freeing does not sync. */
        scalebloom_free(add_range(filter, 0, 5));
        assert_same_bytes(read_file("f"), bytes_of(twin, 0));
        assert_fails(scalebloom_sync(twin, &error), SCALEBLOOM_ENOTSUP, "scalebloom_open");
        scalebloom_free(twin);
        write_file("f", "", 0);
    }
    write_file("f", "keys\n", 5);
    assert_fails(scalebloom_open(&out, "f", 5, 0.1, NULL, &error), SCALEBLOOM_EFORMAT,
                 "f: not a filter");
    assert_fails(scalebloom_open(&out, ".", 5, 0.1, NULL, &error), SCALEBLOOM_EIO,
                 strerror(EISDIR));
    assert_fails(scalebloom_open(&out, "/dev/null", 5, 0.1, NULL, &error), SCALEBLOOM_EINVAL,
                 "regular file");
    assert_fails(scalebloom_open(&out, NULL, 5, 0.1, NULL, &error), SCALEBLOOM_EINVAL, "NULL");
    assert_fails(scalebloom_sync(NULL, &error), SCALEBLOOM_EINVAL, "NULL");
    ck_assert(files_in_scratch() == 1 && size_of("f") == 5);
}

TEST(a_setting_that_differs_from_the_files_is_named)
{
    enter_scratch();
    scalebloom_free(workload_open(3, "f"));
    const struct {
        uint64_t n;
        double epsilon;
        const scalebloom_options *options;
        const char *words;
    } cases[] = {
        {11, 0, NULL, "f: its n is 150, not the 11"},
        {0, 0.5, NULL, "its rate is"},
        {0, 0, OPTIONS(.seed = 3), "its seed is 0"},
        {0, 0, OPTIONS(.window = 21), "its window is 20"},
        {0, 0, OPTIONS(.shards = 2), "shards is 1"},
        {0, 0, OPTIONS(.growth = 3), "its growth is 0"},
        {0, 0, OPTIONS(.scheme = SCALEBLOOM_SCHEME_BLOCKED), "is table, not the blocked"},
        {0, 0, OPTIONS(.flags = SCALEBLOOM_REMOVABLE), "not made removable"},
        {0, 0, OPTIONS(.hasher = &identity_hasher), "needs the hash"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_fails(
            scalebloom_open(&out, "f", cases[i].n, cases[i].epsilon, cases[i].options, &error),
            SCALEBLOOM_EMISMATCH, cases[i].words);
    for (int again = 0; again < 2; again++) {
        assert_ok(scalebloom_open(&out, "g", 10, 0.01,
                                  OPTIONS(.flags = SCALEBLOOM_FIRST_STAGE_RATE), &error));
        scalebloom_free(out);
    }
}

TEST(one_writer_has_a_file_at_a_time_and_a_forked_child_does_not_end_its_turn)
{
    enter_scratch();
    const scalebloom_options *no_wait = OPTIONS(.flags = SCALEBLOOM_NO_WAIT);
    scalebloom *filter = workload_open(0, "f");
    scalebloom_file_lock *lock = NULL;
    pid_t child = fork();
    if (child == 0) {
        scalebloom_free(filter);
        _exit(0);
    }
    ck_assert(waitpid(child, NULL, 0) == child && symlink("f", "link") == 0);
    assert_fails(scalebloom_open(&out, "link", 0, 0, no_wait, &error), SCALEBLOOM_EBUSY,
                 "another writer");
    assert_fails(scalebloom_lock_file(&lock, "./f", no_wait, &error), SCALEBLOOM_EBUSY,
                 "another writer");
    /* This is the lock that the first release's command takes. */
    assert_prints("flock -n .f.scalebloom-lock true; echo $?", "1\n");
    scalebloom_free(filter);
    assert_ok(scalebloom_lock_file(&lock, "f", no_wait, &error));
    assert_fails(scalebloom_open(&out, "f", 0, 0, no_wait, &error), SCALEBLOOM_EBUSY,
                 "another writer");
    scalebloom_unlock_file(lock);
    ck_assert_uint_eq(files_in_scratch(), 2);
}

TEST_LOOP(over_a_long_run_the_file_and_the_unsynced_changes_stay_in_bounds, WORKLOADS)
{
    enter_scratch();
    struct ledger ledger;
    scalebloom_options options = *workload_options(_i);
    options.allocator = ledger_open(&ledger);
    scalebloom *filter = NULL;
    assert_ok(scalebloom_open(&filter, "f", 10, 0.01, &options, &error));
    for (uint64_t round = 0; round < 60; round++) {
        if (options.window)
            assert_ok(scalebloom_set_time(filter, round));
        add_range(filter, round << 20, round == 30 ? 300000 : 4000);
        ck_assert_uint_le(ledger.live_bytes, 3 * info_of(filter).bytes + (1200 << 10));
        assert_ok(scalebloom_sync(filter, &error));
        ck_assert_uint_le(size_of("f"), 2 * info_of(filter).bytes + (1 << 20));
    }
    ck_assert(scalebloom_equals(out = loaded("f", 0), filter));
    free_all(filter, out);
    ck_assert_uint_eq(ledger.live_bytes, 0);
}

TEST(a_merge_a_save_over_the_file_and_short_memory_all_reach_the_file)
{
    enter_scratch();
    struct ledger ledger;
    scalebloom *filter = NULL, *other = add_range(growing(1000, 1e-4, NULL), 500, 100);
    const scalebloom_options *options = OPTIONS(.allocator = ledger_open(&ledger));
    for (size_t call = 1;
         ledger_fail_in(&ledger, call), scalebloom_open(&filter, "f", 1000, 1e-4, options, &error);
         call++)
        ck_assert(error.code == SCALEBLOOM_ENOMEM && ledger.live_bytes == 0 &&
                  files_in_scratch() == 0);
    for (uint64_t step = 0; step < 3; step++) {
        ledger_fail_in(&ledger, step == 0);
        add_range(filter, 10 * step, 10);
        if (step == 1)
            assert_ok(scalebloom_merge(filter, other, 0, &error));
        if (step == 2)
            assert_ok(scalebloom_save(other, "f", 0, &error));
        assert_ok(scalebloom_sync(filter, &error));
        ck_assert(scalebloom_equals(out = loaded("f", 0), filter));
        scalebloom_free(out);
    }
    free_all(filter, other);
}

TEST(a_window_at_its_max_bytes_is_read_back_as_it_was)
{
    enter_scratch();
    scalebloom *filter = NULL;
    assert_ok(
        scalebloom_open(&filter, "f", 10, 1e-6, OPTIONS(.window = 40, .max_bytes = 8000), &error));
    size_t refused = 0;
    for (uint64_t now = 0; now < 120; now++) {
        assert_ok(scalebloom_set_time(filter, now));
        for (uint64_t key = 0; key < 20 + now / 2; key++)
            refused += add_number(filter, now * 100 + key) < 0;
        assert_ok(scalebloom_sync(filter, &error));
        ck_assert(scalebloom_equals(out = loaded("f", 0), filter));
        scalebloom_free(out);
    }
    ck_assert_uint_gt(refused, 100);
    scalebloom_free(filter);
}

TEST(readers_beside_a_writer_never_fail_and_find_what_was_synced)
{
    enter_scratch();
    scalebloom_free(workload_open(1, "f"));
    pid_t child = fork();
    if (child == 0) {
        int status = scalebloom_open(&out, "f", 0, 0, NULL, NULL);
        for (uint64_t key = 0; !status && key < 300; key++) {
            add_number(out, key);
            status =
                (key % 3 == 0 && scalebloom_merge(out, out, 0, NULL)) || scalebloom_sync(out, NULL);
        }
        _exit(status);
    }
    int status = 0;
    for (uint64_t held = 0, turn = 0; held < 300; turn++) {
        assert_ok(turn % 2 ? scalebloom_load(&out, "f", 0, NULL, &error)
                           : scalebloom_map(&out, "f", NULL, &error));
        ck_assert_uint_ge(scalebloom_count(out), held);
        held = scalebloom_count(out);
        assert_holds(out, 0, held);
        scalebloom_free(out);
    }
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
}

TEST(a_sync_leaves_other_hard_links_as_they_were)
{
    enter_scratch();
    scalebloom *first = NULL, *second = NULL;
    assert_ok(scalebloom_open(&first, "f", 1000, 1e-9, NULL, &error));
    assert_ok(link("f", "g"));
    assert_ok(scalebloom_open(&second, "g", 0, 0, NULL, &error));
    for (uint64_t round = 0; round < 3; round++) {
        assert_ok(scalebloom_sync(add_range(first, round, 1), &error));
        assert_ok(scalebloom_sync(add_range(second, 100 + round, 1), &error));
    }
    scalebloom *f = loaded("f", 0), *g = loaded("g", 0);
    ck_assert(scalebloom_equals(f, first) && scalebloom_equals(g, second));
    free_all(first, second, f, g);
}

TEST_LOOP(a_file_whose_epsilon_a_merge_has_raised_opens_as_it_was_made, WORKLOADS)
{
    enter_scratch();
    scalebloom *filter = workload_open(_i, "f"), *other = workload_twin(_i);
    add_range(filter, 0, 900);
    add_range(other, 900, 900);
    for (int round = 0; round < 3; round++) {
        assert_ok(round == 1 ? scalebloom_clear(filter)
                             : scalebloom_merge(filter, other, 1.95e-4, &error));
        assert_ok(scalebloom_sync(filter, &error));
        scalebloom_free(filter);
        filter = workload_open(_i, "f");
        ck_assert(scalebloom_epsilon(filter) == 1.95e-4);
    }
    assert_ok(scalebloom_save(other, "g", 0, &error));
    assert_fails(scalebloom_open(&out, "g", 150, 1e-6, NULL, &error), SCALEBLOOM_EMISMATCH,
                 "its rate is");
    free_all(filter, other);
}

TEST_LOOP(mapping_a_file_with_a_journal_takes_no_memory_for_its_bits, WORKLOADS)
{
    enter_scratch();
    scalebloom *filter = workload_open(_i, "f");
    assert_ok(scalebloom_sync(add_range(filter, 0, 300000), &error));
    assert_ok(scalebloom_sync(add_range(filter, 300000, 100), &error));
    struct ledger ledger;
    const scalebloom_options *options =
        OPTIONS(.allocator = ledger_open(&ledger), .flags = _i % 2 ? SCALEBLOOM_NO_VERIFY : 0);
    assert_ok(scalebloom_map(&out, "f", options, &error));
    ck_assert(info_of(out).journal_bytes > 0 && scalebloom_equals(out, filter));
    ck_assert(ledger.peak_bytes < size_of("f") / 10 && info_of(out).bytes == ledger.live_bytes);
    scalebloom *copy = copy_of(out);
    ck_assert(scalebloom_equals(copy, filter));
    free_all(out, copy);

    /* Here the journals make it grow. */
    for (uint64_t keys = 300100; keys < 700000; keys += 20000) {
        assert_ok(scalebloom_sync(add_range(filter, keys, 20000), &error));
        assert_ok(scalebloom_map(&out, "f", options, &error));
        ck_assert(scalebloom_equals(out, filter) && info_of(out).bytes == ledger.live_bytes);
        scalebloom_free(out);
    }
    ck_assert_uint_eq(ledger.live_bytes, 0);
    scalebloom_free(filter);
}

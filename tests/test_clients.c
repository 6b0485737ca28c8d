/* A key means the same to a program and to the command, and the calls that both clients lean on. */
#include "shell.h"

#include <endian.h>
#include <unistd.h>

#define FIELD(text) ((scalebloom_key){text, sizeof(text) - 1})

static scalebloom *out;

#ifdef WITH_UTF8PROC
static scalebloom_digest row_digest(const scalebloom *filter, const scalebloom_key *fields,
                                    size_t width)
{
    scalebloom_digest digest;
    assert_ok(scalebloom_hash_rows(filter, fields, width, 1, &digest));
    return digest;
}

/* released/values.tsv has rows of three fields. */
static size_t read_rows(scalebloom_key *fields, size_t width, char *text)
{
    size_t rows = 0;
    for (char *at = text; *at; rows++)
        for (size_t i = 0; i < 3; i++) {
            size_t size = strcspn(at, "\t\n");
            if (i < width)
                fields[rows * width + i] = (scalebloom_key){at, size};
            at += size + 1;
        }
    return rows;
}

TEST_LOOP(the_command_and_a_program_make_the_same_filter_of_the_same_values, 12)
{
    enter_scratch();
    size_t width = (size_t)_i % 3 + 1;
    setenv("columns", (const char *[]){"1", "1,2", "1-3"}[_i % 3], 1);
    setenv("flags", (const char *[]){"", "-i", "--trim", "-i --trim"}[_i / 3], 1);
    assert_prints("scalebloom create -n 50 -e 1e-9 $flags -d '\\t' -k $columns f "
                  "$SOURCE_DIR/tests/released/values.tsv",
                  "");
    struct bytes text = read_file(source_path("tests/released", "values.tsv"));
    scalebloom_key fields[150];
    scalebloom_digest digests[50], without_filter[50];
    size_t rows = read_rows(fields, width, (char *)text.data);
    const scalebloom_options *options =
        OPTIONS(.flags = (uint32_t)(_i / 3) * SCALEBLOOM_IGNORE_CASE);
    scalebloom *ours = growing(50, 1e-9, options), *theirs = loaded("f", 0);
    assert_ok(scalebloom_hash_rows(ours, fields, width, rows, digests));
    assert_ok(scalebloom_hash_for(options, fields, width, rows, without_filter));
    ck_assert_mem_eq(digests, without_filter, rows * sizeof *digests);
    assert_ok(scalebloom_add_digests(ours, digests, rows, NULL, NULL));
    ck_assert(rows > 10 && scalebloom_equals(ours, theirs));
    ck_assert(width > 1 || scalebloom_has_many(theirs, fields, rows, NULL) == rows);
    free(text.data);
    free_all(ours, theirs);
}

TEST_LOOP(a_folded_file_of_an_earlier_release_answers_as_before_and_unites, 2)
{
    enter_scratch();
    setenv("release", _i ? "1.2" : "1.1", 1);
    assert_prints("cd $SOURCE_DIR/tests/released; for k in 1 1-3; do\n"
                  "scalebloom check -v -d '\\t' -k $k $release-folded-$k.sbf values.tsv\n"
                  "echo NEW | scalebloom create -i --trim - | scalebloom union -o - "
                  "$release-folded-$k.sbf - --max-rate 2% >\"$OLDPWD/$k\"; done\n"
                  "printf ' new\\nSTRASSE\\nabsent\\n' | scalebloom check \"$OLDPWD/1\"",
                  " new\nSTRASSE\n");
}

TEST_LOOP(every_call_folds_and_trims, 3)
{
    static char upper[20000], lower[sizeof upper + 2];
    scalebloom *filter = growing(10, 1e-9,
                                 OPTIONS(.scheme = _i ? SCALEBLOOM_SCHEME_TABLE : 0,
                                         .flags = SCALEBLOOM_IGNORE_CASE | SCALEBLOOM_TRIM |
                                                  (_i == 2 ? SCALEBLOOM_REMOVABLE : 0)));
    for (size_t size = 1; size < sizeof upper; size += 1 + size / 40) {
        lower[0] = lower[size + 1] = ' ';
        for (size_t i = 0; i < size; i++) {
            upper[i] = "@AZ[M9"[(i + size) % 6];
            lower[i + 1] = "@az[m9"[(i + size) % 6];
        }
        ck_assert_int_eq(scalebloom_add(filter, upper, size), 1);
        ck_assert(scalebloom_has_array(filter, lower, size + 2, 1, NULL) &&
                  scalebloom_has_packed32(filter, lower, (const uint32_t[]){0, (uint32_t)size + 2},
                                          1, NULL));
        scalebloom_digest a = row_digest(filter, (scalebloom_key[]){{upper, size}, FIELD("ß")}, 2);
        scalebloom_digest b =
            row_digest(filter, (scalebloom_key[]){{lower, size + 2}, FIELD("\u00a0SS")}, 2);
        ck_assert(a.low == b.low && (_i < 2 || scalebloom_remove(filter, lower, size + 2) == 1));
    }
    upper[sizeof upper - 1] = '\xff';
    size_t done = 0;
    ck_assert_int_eq(scalebloom_add(filter, upper, sizeof upper), SCALEBLOOM_EINVAL);
    assert_fails(scalebloom_explain(
                     filter,
                     scalebloom_add_many(filter, (scalebloom_key[]){FIELD("a"), FIELD("caf\xe9")},
                                         2, NULL, &done),
                     &error),
                 SCALEBLOOM_EINVAL, "not UTF-8");
    ck_assert(done == 1 && !scalebloom_has(filter, "caf\xe9", 4) &&
              info_of(filter).flags & SCALEBLOOM_TRIM);
    ck_assert(row_digest(filter, &(scalebloom_key){"A", 1 | SCALEBLOOM_BINARY_FIELD}, 1).low !=
              row_digest(filter, &FIELD("a"), 1).low);
    scalebloom_free(filter);
}
#else
TEST(a_build_without_utf8proc_refuses_a_folded_file_by_name)
{
    assert_fails(
        scalebloom_load(&out, source_path("tests/released", "1.2-folded-1.sbf"), 0, NULL, &error),
        SCALEBLOOM_ENOTSUP, "ignore-case trim\" is not in this build");
}
#endif

TEST(folding_goes_with_no_other_hash_and_no_integers)
{
    assert_fails(scalebloom_create(&out, 1, 0.1,
                                   OPTIONS(.flags = SCALEBLOOM_TRIM, .hasher = &identity_hasher),
                                   &error),
                 SCALEBLOOM_EINVAL, "identity has its own");
    assert_fails(scalebloom_create(
                     &out, 1, 0.1,
                     OPTIONS(.flags = SCALEBLOOM_TRIM, .key_type = SCALEBLOOM_KEYS_INT32), &error),
                 SCALEBLOOM_EINVAL, "integers");
    assert_fails(scalebloom_create(&out, 1, 0.1, OPTIONS(.key_type = 4), &error), SCALEBLOOM_EINVAL,
                 "key_type 4");
}

TEST(fields_are_told_apart_and_a_null_is_not_empty)
{
    const scalebloom_key null = {NULL, SCALEBLOOM_NULL_FIELD};
    const scalebloom_key rows[] = {FIELD("a"), FIELD("bc"), FIELD("ab"), FIELD("c"),
                                   FIELD("a"), FIELD(""),   FIELD("a"),  null};
    scalebloom *filter = table(10, 1e-9);
    scalebloom_digest digests[4];
    assert_ok(scalebloom_hash_rows(filter, rows, 2, 4, digests));
    assert_ok(scalebloom_add_digests(filter, digests, 4, NULL, NULL));
    ck_assert(scalebloom_count(filter) == 4 &&
              scalebloom_has(filter, "\1\0\0\0a\xff\xff\xff\xff", 9));
    ck_assert_int_eq(scalebloom_hash_rows(filter, &null, 1, 1, digests), SCALEBLOOM_EINVAL);
    ck_assert_int_eq(scalebloom_hash_rows(filter, rows, 0, 1, digests), SCALEBLOOM_EINVAL);
    scalebloom_free(filter);
}

TEST_LOOP(a_stored_key_type_is_applied_without_being_asked, 2)
{
    enter_scratch();
    setenv("type", _i ? "int64" : "int32", 1);
    setenv("ends", _i ? "-9223372036854775808 18446744073709551615 0" : "-2147483648 4294967295 0",
           1);
    assert_prints("printf '%s\\n' $ends >k; scalebloom create --trim --key-type $type f k; "
                  "scalebloom check -c f k\n"
                  "scalebloom info f | grep -c \"^key type *$type\"",
                  "3\n1\n");
    assert_dies("scalebloom check --key-type text f k", "the key types differ");
    assert_dies("echo seven | scalebloom add f", "'seven' is not an int");
    scalebloom *filter = loaded("f", 0);
    uint64_t ends[] = {htole64(_i ? UINT64_C(1) << 63 : 1U << 31), UINT64_MAX, 0};
    for (size_t i = 0; i < LENGTH(ends); i++)
        ck_assert(scalebloom_has(filter, &ends[i], _i ? 8 : 4));
    scalebloom_free(filter);
}

TEST_LOOP(two_key_types_do_not_unite_and_an_unsaid_one_goes_with_any, 2)
{
    scalebloom *filters[3];
    for (uint64_t i = 0; i < 3; i++)
        filters[i] =
            growing(10, 0.01, OPTIONS(.scheme = _i ? SCALEBLOOM_SCHEME_TABLE : 0, .key_type = i));
    assert_fails(scalebloom_union_many(&out, (const scalebloom *const *)filters, 3, 0, &error),
                 SCALEBLOOM_EMISMATCH, "key types differ: text and int32");
    ck_assert(!scalebloom_equals(filters[0], filters[2]));
    assert_ok(scalebloom_merge(filters[0], filters[2], 0, &error));
    struct bytes bytes = bytes_of(filters[0], 0);
    out = from_bytes(bytes, 0);
    ck_assert_uint_eq(info_of(out).key_type, SCALEBLOOM_KEYS_INT32);
    ck_assert_str_eq(info_of(out).kind, _i ? "table" : "chain");
    free(bytes.data);
    free_all(out, filters[0], filters[1], filters[2]);
}

TEST(the_command_tells_when_a_union_gives_keys_a_type)
{
    enter_scratch();
    assert_prints(
        "echo 1 | scalebloom create --shards 3 --key-type int64 typed\n"
        "scalebloom create --shards 3 empty </dev/null; echo 2 | scalebloom create --shards 3 "
        "text\n"
        "scalebloom union -o quiet typed empty 2>&1; scalebloom union -o both text typed text 2>&1 "
        "| cut -d';' -f1",
        "scalebloom: text has no key type, and is taken to hold integers as typed does\n");
}

#ifdef WITH_UTF8PROC
TEST(a_folded_file_is_not_opened_with_a_hasher_or_for_integers)
{
    enter_scratch();
    assert_prints("echo Anna | scalebloom create -i f", "");
    scalebloom_hasher named = {sizeof named, .name = "xxh3-128 ignore-case", .bits = 128};
    assert_fails(scalebloom_open(&out, "f", 0, 0,
                                 OPTIONS(.flags = SCALEBLOOM_IGNORE_CASE, .hasher = &named),
                                 &error),
                 SCALEBLOOM_EINVAL, "has its own");
    assert_fails(
        scalebloom_open(&out, "f", 0, 0, OPTIONS(.key_type = SCALEBLOOM_KEYS_INT64), &error),
        SCALEBLOOM_EINVAL, "integers");
    assert_fails(scalebloom_create(&out, 1, 0.1,
                                   OPTIONS(.hasher = &named, .key_type = SCALEBLOOM_KEYS_INT64),
                                   &error),
                 SCALEBLOOM_EINVAL, "integers");
}
#endif

#ifdef SBF_INTEROP
TEST(a_format_that_cannot_say_its_key_type_is_not_guessed_at)
{
    enter_scratch();
    assert_dies("cd $SOURCE_DIR/tests/foreign; scalebloom check parquet-int32.bin int32.keys",
                "pass --key-type");
    assert_prints("cd $SOURCE_DIR/tests/foreign; scalebloom check -c parquet-text.bin text.keys",
                  "117\n");
    assert_prints(
        "echo 1 | scalebloom create --format dcso --key-type int64 f 2>&1",
        "scalebloom: f: its format keeps no key type, so pass --key-type whenever it is used\n");
    ck_assert_int_eq(scalebloom_file_format(source_path("tests/foreign", "guava-text.bin"), &error),
                     SCALEBLOOM_FORMAT_GUAVA);
    ck_assert_int_eq(scalebloom_file_format(source_path("tests/foreign", "dcso-text.bin"), &error),
                     SCALEBLOOM_FORMAT_DCSO);
    assert_fails(scalebloom_file_format(source_path("tests/foreign", "int32.keys"), &error),
                 SCALEBLOOM_EFORMAT, "not a filter");
}
#endif

TEST(without_renewal_a_key_expires_however_often_it_comes_and_so_in_its_file)
{
    enter_scratch();
    assert_ok(scalebloom_open(&out, "f", 10, 1e-9,
                              OPTIONS(.window = 80, .flags = SCALEBLOOM_NO_RENEWAL), &error));
    int times_new = 0;
    for (uint64_t now = 0; now < 1000; now++) {
        assert_ok(scalebloom_set_time(out, now));
        times_new += add_number(out, 7);
    }
    assert_ok(scalebloom_sync(out, &error));
    scalebloom *read = loaded("f", 0);
    ck_assert(times_new == 12 && scalebloom_equals(read, out));
    free_all(read, out);
}

TEST_LOOP(the_room_that_is_named_is_there_to_the_last_key, 12)
{
    const scalebloom_options *options =
        OPTIONS(.scheme = _i % 3 ? SCALEBLOOM_SCHEME_TABLE : 0, .window = _i % 3 == 2 ? 9 : 0,
                .max_bytes = (size_t)5000 << _i / 3 * 2);
    scalebloom *filter = growing(10, 1e-6, options);
    uint64_t keys = 0;
    for (uint64_t room = 0; (room = scalebloom_room(filter, 0)); keys += room)
        add_range(filter, keys, room);
    ck_assert_uint_gt(keys, options->max_bytes / 20);
    assert_fails(scalebloom_explain(filter, SCALEBLOOM_ELIMIT, &error), SCALEBLOOM_ELIMIT,
                 "cannot grow: max_bytes is");
    scalebloom_free(filter);
}

TEST_LOOP(a_table_of_repeats_has_room_only_if_it_takes_a_key, 40)
{
    scalebloom *filter = growing(
        100, 0.01, OPTIONS(.flags = SCALEBLOOM_REMOVABLE, .max_bytes = 4000 + 499 * (size_t)_i));
    for (uint64_t add = 0; scalebloom_room(filter, 0); add++)
        ck_assert_int_ge(add_number(filter, add / 7), 0);
    assert_fails(scalebloom_explain(filter, SCALEBLOOM_ELIMIT, &error), SCALEBLOOM_ELIMIT,
                 "max_bytes");
    scalebloom_free(filter);
}

TEST_LOOP(a_fixed_filter_can_refuse_to_be_overfilled, 2)
{
    scalebloom *filter = fixed(
        1000, 1e-9, OPTIONS(.flags = SCALEBLOOM_NO_OVERFILL | (_i ? SCALEBLOOM_DISTINCT_KEYS : 0)));
    uint64_t keys = 0;
    while (add_number(filter, keys) >= 0)
        keys++;
    ck_assert(keys >= 1000 && keys < 1300 && scalebloom_expected_rate(filter) <= 1e-9);
    ck_assert_int_eq(add_number(filter, 0), _i ? SCALEBLOOM_ELIMIT : 0);
    assert_fails(scalebloom_explain(filter, SCALEBLOOM_ELIMIT, &error), SCALEBLOOM_ELIMIT,
                 "fixed and full");
    scalebloom_free(filter);
}

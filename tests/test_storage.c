/* Filters written and read back, by each pair of calls. */
#include "files.h"

#include <errno.h>
#include <unistd.h>

static scalebloom *out;

static void assert_goes_on_alike(scalebloom *original, scalebloom *restored)
{
    ck_assert(scalebloom_equals(original, restored));
    scalebloom *other = copy_of(original);
    assert_ok(scalebloom_clear(other));
    add_range(other, 9000, 300);
    scalebloom *both[] = {original, restored};
    for (size_t i = 0; i < 2; i++) {
        add_range(both[i], 5000, 700);
        assert_ok(scalebloom_merge(both[i], other, 1, &error));
        add_range(both[i], 6000, 2000);
    }
    ck_assert(scalebloom_equals(original, restored));
    free_all(original, restored, other);
}

TEST_LOOP(a_native_filter_goes_on_as_the_saved_one_would, 2 * SCHEMES)
{
    scalebloom *filter = add_range(of_scheme(_i / 2 + 1, 100, 0.01), 0, 450);
    scalebloom *other = add_range(of_scheme(_i / 2 + 1, 100, 0.01), 450, 120);
    if (_i % 2)
        assert_ok(scalebloom_merge(filter, other, 1, &error));
    struct bytes bytes = bytes_of(filter, SCALEBLOOM_FORMAT_AUTO);
    scalebloom *restored = from_bytes(bytes, SCALEBLOOM_FORMAT_AUTO);
    assert_same_bytes(bytes, bytes_of(restored, SCALEBLOOM_FORMAT_NATIVE));
    assert_goes_on_alike(filter, restored);
    scalebloom_free(other);
}

TEST_LOOP(every_format_round_trips_through_a_file, FORMATS)
{
    int format = _i + 1;
    enter_scratch();
    scalebloom *filter = sample_for(format, NULL);
    assert_ok(scalebloom_save(filter, "f", format, &error));
    assert_same_bytes(read_file("f"), bytes_of(filter, format));
    scalebloom *restored =
        loaded("f", format >= SCALEBLOOM_FORMAT_BLOOMJ ? format : SCALEBLOOM_FORMAT_AUTO);
    ck_assert_int_eq((int)info_of(restored).format, format);
    assert_holds(restored, 0, 100);
    if (format < SCALEBLOOM_FORMAT_BLOOMJ) {
        assert_goes_on_alike(filter, restored);
        return;
    }
    ck_assert_double_eq_tol((double)scalebloom_count(restored), 100, 8);
    free_all(filter, restored);
}

TEST(a_count_survives_union_saving_and_loading)
{
    scalebloom *a = add_range(growing(1000, 0.01, NULL), 0, 400),
               *b = add_range(growing(1000, 0.01, NULL), 400, 400);
    assert_ok(scalebloom_merge(a, b, 0, &error));
    struct bytes bytes = bytes_of(a, 0);
    scalebloom *restored = add_range(from_bytes(bytes, 0), 800, 199);
    ck_assert_uint_eq(scalebloom_stages(restored), 1);
    ck_assert_uint_eq(scalebloom_stages(add_range(restored, 999, 10)), 2);
    assert_rate_holds(add_range(restored, 800, 5000), 0.01, 200000);
    free(bytes.data);
    free_all(a, b, restored);
}

TEST(an_epsilon_past_one_saves_and_loads)
{
    scalebloom *filter =
        growing(4, 0.1, OPTIONS(.tightening = 0.95, .flags = SCALEBLOOM_FIRST_STAGE_RATE));
    struct bytes bytes = bytes_of(add_range(filter, 0, 99), 0);
    assert_goes_on_alike(filter, from_bytes(bytes, 0));
    free(bytes.data);
}

TEST(to_bytes_reports_the_size_and_leaves_a_short_buffer_alone)
{
    scalebloom *filter = sample_for(0, NULL);
    char buffer[200] = "untouched";
    size_t size = 0;
    assert_fails(scalebloom_to_bytes(filter, 0, buffer, sizeof buffer, &size, &error),
                 SCALEBLOOM_ESPACE, "has 200 bytes");
    struct bytes bytes = bytes_of(filter, 0);
    ck_assert_uint_eq(size, bytes.size);
    ck_assert_str_eq(buffer, "untouched");
    free(bytes.data);
    scalebloom_free(filter);
}

struct tape {
    unsigned char data[1 << 21];
    size_t size, limit;
};

static int record(void *context, const void *data, size_t size)
{
    struct tape *tape = context;
    if (tape->size + size > tape->limit)
        return ENOSPC;
    memcpy(tape->data + tape->size, data, size);
    tape->size += size;
    return 0;
}

static struct tape tape;

TEST_LOOP(callbacks_carry_a_filter_and_read_nothing_past_it, FORMATS)
{
    int format = _i + 1;
    scalebloom *filter = add_range(sample_for(format, NULL), 0, 300000);
    tape.limit = sizeof tape.data;
    assert_ok(scalebloom_write(filter, format, record, &tape, &error));
    size_t extra = format == SCALEBLOOM_FORMAT_JSON || format == SCALEBLOOM_FORMAT_DCSO ? 0 : 10;
    struct bytes rest = {tape.data, tape.size + extra};
    assert_ok(read_in_dribbles(&out, &rest, format, NULL));
    ck_assert_uint_eq(rest.size, extra);
    assert_same_bytes(bytes_of(out, format), bytes_of(filter, format));
    free_all(filter, out);
}

static int refuse(void *context, void *buffer, size_t capacity, size_t *got)
{
    size_t *left = context;
    *got = capacity < *left ? capacity : *left;
    memcpy(buffer, tape.data + tape.size, *got);
    tape.size += *got;
    *left -= *got;
    return *got ? 0 : ECONNRESET;
}

TEST_LOOP(a_callback_that_fails_anywhere_is_an_io_error, FORMATS)
{
    scalebloom *filter = sample_for(_i + 1, NULL);
    struct bytes bytes = bytes_of(filter, _i + 1);
    for (size_t limit = 0; limit < bytes.size; limit++) {
        tape.size = 0;
        tape.limit = limit;
        assert_fails(scalebloom_write(filter, _i + 1, record, &tape, &error), SCALEBLOOM_EIO,
                     "cannot write");
        ck_assert_int_eq(error.system_errno, ENOSPC);
        memcpy(tape.data, bytes.data, bytes.size);
        tape.size = 0;
        assert_fails(scalebloom_read(&out, _i + 1, refuse, &(size_t){limit}, NULL, &error),
                     SCALEBLOOM_EIO, "cannot read");
        ck_assert_int_eq(error.system_errno, ECONNRESET);
    }
    free(bytes.data);
    scalebloom_free(filter);
}

TEST_LOOP(reading_and_writing_survive_each_failed_allocation, 2 * FORMATS)
{
    int format = _i / 2 + 1;
    struct ledger ledger;
    const scalebloom_options *options =
        OPTIONS(.allocator = ledger_open(&ledger), .flags = _i % 2 ? SCALEBLOOM_CONCURRENT : 0);
    scalebloom *filter = sample_for(format, options);
    struct bytes bytes = bytes_of(filter, format);
    size_t before = ledger.live_bytes, call = 1;
    for (; ledger_fail_in(&ledger, call),
           scalebloom_from_bytes(&out, bytes.data, bytes.size, format, options, &error);
         call++)
        ck_assert(error.code == SCALEBLOOM_ENOMEM && !out && ledger.live_bytes == before);
    ck_assert_uint_gt(call, 3);
    scalebloom_free(out);
    for (call = 1; ledger_fail_in(&ledger, call),
        scalebloom_to_bytes(filter, format, bytes.data, bytes.size, &(size_t){0}, &error);
         call++)
        ck_assert(error.code == SCALEBLOOM_ENOMEM && ledger.live_bytes == before);
    free(bytes.data);
    scalebloom_free(filter);
    ck_assert_uint_eq(ledger.live_bytes, 0);
}

TEST_LOOP(loading_keeps_to_max_bytes_and_ignores_stored_settings, FORMATS)
{
    scalebloom *filter = sample_for(_i + 1, NULL);
    struct bytes bytes = bytes_of(filter, _i + 1);
    size_t needed = (size_t)info_of(filter).bytes;
    assert_fails(scalebloom_from_bytes(&out, bytes.data, bytes.size, _i + 1,
                                       OPTIONS(.max_bytes = needed - 1), &error),
                 SCALEBLOOM_ELIMIT, "max_bytes");
    assert_fails(scalebloom_from_bytes(&out, bytes.data, bytes.size, _i + 1,
                                       OPTIONS(.max_bytes = 1), &error),
                 SCALEBLOOM_ELIMIT, "max_bytes is 1,");
    assert_ok(scalebloom_from_bytes(&out, bytes.data, bytes.size, _i + 1,
                                    OPTIONS(.max_bytes = needed, .seed = 5, .growth = NAN),
                                    &error));
    assert_holds(out, 0, 100);
    free(bytes.data);
    free_all(filter, out);
}

TEST_LOOP(a_view_answers_at_any_alignment_and_cannot_be_changed, 2 * SCHEMES)
{
    scalebloom *filter = add_range(of_scheme(_i / 2 + 1, 500, 0.01), 0, 1000);
    struct bytes bytes = bytes_of(filter, 0);
    unsigned char *block = malloc(bytes.size + 8);
    unsigned char *shifted = block + _i % 7 + 1;
    memcpy(shifted, bytes.data, bytes.size);
    const scalebloom_options *options =
        _i % 2 ? OPTIONS(.flags = SCALEBLOOM_CONCURRENT, .kernel = SCALEBLOOM_KERNEL_PORTABLE)
               : NULL;
    assert_ok(scalebloom_view(&out, shifted, bytes.size, options, &error));
    ck_assert(info_of(out).read_only && scalebloom_equals(out, filter) && has_number(out, 5));
    ck_assert(stage_of(out, 0).data > shifted && stage_of(out, 0).data < shifted + bytes.size);
    ck_assert_uint_eq(hits_in_range(out, 0, 20000), hits_in_range(filter, 0, 20000));
    ck_assert_int_eq(add_number(out, 5), SCALEBLOOM_EREADONLY);
    ck_assert_int_eq(scalebloom_add_array(out, "ab", 1, 2, NULL, NULL), SCALEBLOOM_EREADONLY);
    ck_assert_int_eq(scalebloom_clear(out), SCALEBLOOM_EREADONLY);
    assert_fails(scalebloom_merge(out, filter, 0, &error), SCALEBLOOM_EREADONLY, "view");
    assert_fails(scalebloom_overlay(out, filter, &error), SCALEBLOOM_EREADONLY, "view");
    assert_same_bytes(bytes, bytes_of(out, 0));
    assert_goes_on_alike(filter, copy_of(out));
    scalebloom_free(out);
    free(block);
}

TEST(a_map_outlives_its_files_replacement_and_verifies_unless_told_not_to)
{
    enter_scratch();
    scalebloom *filter = sample_for(0, NULL), *mapped = NULL;
    assert_ok(scalebloom_save(filter, "f", 0, &error));
    assert_ok(scalebloom_map(&mapped, "f", OPTIONS(.max_bytes = 900), &error));
    ck_assert_uint_eq((uintptr_t)stage_of(mapped, 1).data % 64, 0);
    ck_assert(scalebloom_equals(mapped, filter));
    assert_ok(scalebloom_clear(filter));
    assert_ok(scalebloom_save(filter, "f", 0, &error));
    assert_holds(mapped, 0, 100);

    struct bytes bytes = bytes_of(mapped, 0);
    bytes.data[bytes.size - 100] ^= 1;
    write_file("damaged", bytes.data, bytes.size);
    const scalebloom_options *trusting = OPTIONS(.flags = SCALEBLOOM_NO_VERIFY);
    assert_fails(scalebloom_map(&out, "damaged", NULL, &error), SCALEBLOOM_ECHECKSUM,
                 "damaged: damaged");
    assert_fails(scalebloom_load(&out, "damaged", 0, trusting, &error), SCALEBLOOM_ECHECKSUM,
                 "its bits");
    assert_ok(scalebloom_map(&out, "damaged", trusting, &error));
    free(bytes.data);
    free_all(filter, mapped, out);
}

TEST(errors_name_the_path_and_keep_the_cause)
{
    enter_scratch();
    write_file("empty", "", 0);
    write_file("keys", "alice\nbob\ncarol\n", 16);
    assert_fails(scalebloom_load(&out, "missing", 0, NULL, &error), SCALEBLOOM_EIO,
                 "missing: cannot open");
    ck_assert_int_eq(error.system_errno, ENOENT);
    assert_fails(scalebloom_map(&out, "new\nline", NULL, &error), SCALEBLOOM_EIO,
                 "new?line: cannot open");
    assert_fails(scalebloom_load(&out, ".", 0, NULL, &error), SCALEBLOOM_EIO, strerror(EISDIR));
    assert_fails(scalebloom_map(&out, ".", NULL, &error), SCALEBLOOM_EIO, "regular file");
    assert_fails(scalebloom_load(&out, "empty", 0, NULL, &error), SCALEBLOOM_ETRUNCATED,
                 "empty: it is empty");
    assert_fails(scalebloom_map(&out, "empty", NULL, &error), SCALEBLOOM_ETRUNCATED,
                 "empty: it is empty");
    assert_fails(scalebloom_load(&out, "keys", 0, NULL, &error), SCALEBLOOM_EFORMAT,
                 "keys: not a filter");
    char path[600];
    for (size_t i = 0; i < 500; i++)
        path[i] = i % 2 ? '/' : '.';
    memcpy(path + 500, "keys", 5);
    assert_fails(scalebloom_load(&out, path, 0, NULL, &error), SCALEBLOOM_EFORMAT,
                 "/./keys: not a filter");
    assert_contains(error.message, "must be named)");
}

TEST(a_pipe_loads_and_may_hold_nothing_more)
{
    scalebloom *filter = sample_for(0, NULL);
    struct bytes bytes = bytes_of(filter, 0);
    for (size_t extra = 0; extra < 2; extra++) {
        int ends[2];
        char path[32];
        ck_assert(pipe(ends) == 0 && write(ends[1], bytes.data, bytes.size + extra) > 0);
        close(ends[1]);
        (void)snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
        ck_assert_int_eq(scalebloom_load(&out, path, 0, NULL, &error),
                         extra ? SCALEBLOOM_ETRUNCATED : 0);
        ck_assert(extra ? !out : scalebloom_equals(out, filter));
        scalebloom_free(out);
    }
    free(bytes.data);
    scalebloom_free(filter);
}

TEST(bad_arguments_are_refused)
{
    scalebloom *filter = sample_for(0, NULL);
    size_t size = 0;
    assert_fails(scalebloom_to_bytes(filter, 9, NULL, 0, &size, &error), SCALEBLOOM_EINVAL,
                 "format 9");
    assert_fails(scalebloom_from_bytes(&out, "x", 1, -1, NULL, &error), SCALEBLOOM_EINVAL,
                 "format -1");
    assert_fails(scalebloom_to_bytes(filter, 0, NULL, 0, NULL, &error), SCALEBLOOM_EINVAL, "NULL");
    assert_fails(scalebloom_to_bytes(NULL, 0, NULL, 0, &size, &error), SCALEBLOOM_EINVAL, "NULL");
    assert_fails(scalebloom_write(filter, 0, NULL, NULL, &error), SCALEBLOOM_EINVAL, "NULL");
    assert_fails(scalebloom_save(filter, NULL, 0, &error), SCALEBLOOM_EINVAL, "NULL");
    assert_fails(scalebloom_from_bytes(NULL, "x", 1, 0, NULL, &error), SCALEBLOOM_EINVAL, "NULL");
    assert_fails(scalebloom_view(&out, NULL, 1, NULL, &error), SCALEBLOOM_EINVAL, "NULL");
    assert_fails(scalebloom_read(&out, 0, NULL, NULL, NULL, &error), SCALEBLOOM_EINVAL, "NULL");
    assert_fails(scalebloom_load(&out, NULL, 0, NULL, &error), SCALEBLOOM_EINVAL, "NULL");
    assert_fails(scalebloom_map(&out, NULL, NULL, &error), SCALEBLOOM_EINVAL, "NULL");
    ck_assert(!scalebloom_format_name(0) && !scalebloom_format_name(9));
    for (int format = FORMATS + 1; scalebloom_format_name(format); format++)
        assert_fails(scalebloom_to_bytes(filter, format, NULL, 0, &size, &error),
                     SCALEBLOOM_ENOTSUP, scalebloom_format_name(format));
    scalebloom_free(filter);
}

/* Damaged, truncated, foreign, too-new and absurd files. */
#include "files.h"
#include "reseal.h"

#define NAN_BITS UINT64_C(0x7ff8000000000000)
#define INFINITY_BITS UINT64_C(0x7ff0000000000000)
#define ONE_BITS UINT64_C(0x3ff0000000000000)
#define TWO_BITS UINT64_C(0x4000000000000000)
#define MINUS_TENTH_BITS UINT64_C(0xbfb999999999999a)
#define HALF_BITS UINT64_C(0x3fe0000000000000)

/* Stands for a table in the native format. */
enum {
    A_TABLE = -1
};

static struct bytes sample_bytes(int format)
{
    if (format == A_TABLE)
        return read_file(source_path("tests/golden", "table-removable.sbf"));
    scalebloom *filter = sample_for(format, NULL);
    struct bytes bytes = bytes_of(filter, format);
    scalebloom_free(filter);
    return bytes;
}

/* Reads by each route, all of which must refuse, in memory that the input bounds. Returns the code
 * of from_bytes, and leaves its error. */
static int refusal(struct bytes bytes, int format)
{
    format = format == A_TABLE ? SCALEBLOOM_FORMAT_NATIVE : format;
    struct ledger ledger;
    const scalebloom_options *options = OPTIONS(.allocator = ledger_open(&ledger));
    scalebloom *filter = NULL;
    struct bytes rest = bytes;
    bool refused = read_in_dribbles(&filter, &rest, format, options) != 0 || rest.size;
    scalebloom_free(filter);
    refused &= scalebloom_view(&filter, bytes.data, bytes.size, options, &error) != 0;
    int status = scalebloom_from_bytes(&filter, bytes.data, bytes.size, format, options, &error);
    if (!refused || !status || filter || ledger.live_bytes ||
        ledger.peak_bytes > 8 * bytes.size + 70000)
        ck_abort_msg("%zu bytes: status %d, peak %zu", bytes.size, status, ledger.peak_bytes);
    return status;
}

TEST_LOOP(every_truncation_is_refused_as_one, FORMATS + 1)
{
    int format = _i ? _i : A_TABLE;
    struct bytes bytes = sample_bytes(format);
    for (size_t size = 0; size < bytes.size; size++)
        ck_assert_msg(refusal((struct bytes){bytes.data, size}, format) == SCALEBLOOM_ETRUNCATED,
                      "%zu: %s", size, error.message);
    if (format != SCALEBLOOM_FORMAT_JSON && format != SCALEBLOOM_FORMAT_DCSO)
        assert_fails(refusal((struct bytes){bytes.data, bytes.size + 1}, format),
                     SCALEBLOOM_ETRUNCATED, "too long");
    free(bytes.data);
}

TEST_LOOP(every_flipped_bit_is_refused, FORMATS == 1 ? 2 : 3)
{
    const int formats[] = {SCALEBLOOM_FORMAT_NATIVE, A_TABLE, SCALEBLOOM_FORMAT_DSTL};
    struct bytes bytes = sample_bytes(formats[_i]);
    for (size_t bit = 0; bit < bytes.size * 8; bit++) {
        bytes.data[bit / 8] ^= (unsigned char)(1 << bit % 8);
        int status = refusal(bytes, SCALEBLOOM_FORMAT_AUTO);
        /* Magic, version and DSTL's length are looked at before any checksum. */
        ck_assert_msg(status == SCALEBLOOM_ECHECKSUM || bit / 8 < 12, "bit %zu: %s", bit,
                      error.message);
        bytes.data[bit / 8] ^= (unsigned char)(1 << bit % 8);
    }
    free(bytes.data);
}

enum {
    NATIVE = SCALEBLOOM_FORMAT_NATIVE,
    DSTL = SCALEBLOOM_FORMAT_DSTL,
    BLOOMJ = SCALEBLOOM_FORMAT_BLOOMJ
};
enum {
    CORRUPT = SCALEBLOOM_ECORRUPT,
    TOO_NEW = SCALEBLOOM_EVERSION,
    SHORT = SCALEBLOOM_ETRUNCATED
};

/* One field changed, under valid checksums. */
static const struct lie {
    int format, code;
    size_t offset, width;
    uint64_t value;
    const char *words;
} lies[] = {
    {NATIVE, TOO_NEW, 8, 4, 4, "too new: it is format version 4"},
    {NATIVE, TOO_NEW, 12, 4, 12, "scheme 12"},
    {NATIVE, TOO_NEW, 16, 4, 9, "reserves"},
    {NATIVE, TOO_NEW, 119, 1, 1, "reserves"},
    {NATIVE, TOO_NEW, 128 + 8 + 96, 1, 1, "reserves"},
    {NATIVE, CORRUPT, 16, 4, 0, "it is fixed"},
    {NATIVE, CORRUPT, 20, 4, 0, "0 stages"},
    {NATIVE, CORRUPT, 20, 4, UINT32_MAX, "4294967295 stages"},
    {NATIVE, CORRUPT, 24, 8, 0, "n is 0"},
    {NATIVE, CORRUPT, 40, 8, NAN_BITS, "epsilon is nan"},
    {NATIVE, CORRUPT, 40, 8, INFINITY_BITS, "epsilon is inf"},
    {NATIVE, CORRUPT, 40, 8, MINUS_TENTH_BITS, "epsilon is -0.1"},
    {NATIVE, CORRUPT, 40, 8, 0, "epsilon is 0"},
    {NATIVE, CORRUPT, 48, 8, ONE_BITS, "growth is 1"},
    {NATIVE, CORRUPT, 56, 8, TWO_BITS, "tightening is 2"},
    {NATIVE, CORRUPT, 64, 8, HALF_BITS, "0.5 that is left"},
    {NATIVE, CORRUPT, 64, 8, NAN_BITS, "nan that is left"},
    {NATIVE, CORRUPT, 64, 8, MINUS_TENTH_BITS, "-0.1 that is left"},
    {NATIVE, CORRUPT, 72, 8, NAN_BITS, "next capacity is nan"},
    {NATIVE, CORRUPT, 72, 8, 0, "next capacity is 0"},
    {NATIVE, CORRUPT, 80, 4, 0, "shards is 0"},
    {NATIVE, CORRUPT, 84, 2, 64, "built-in"},
    {NATIVE, CORRUPT, 86, 2, 128, "name has 128 bytes"},
    {NATIVE, CORRUPT, 128, 1, 0x1b, "0x1b"},
    {NATIVE, CORRUPT, 136, 8, UINT64_C(1) << 60, "bits is 1152921504606846976"},
    {NATIVE, CORRUPT, 136, 8, 0, "bits is 0"},
    {NATIVE, CORRUPT, 136, 8, 513, "multiples"},
    {NATIVE, SHORT, 136, 8, UINT64_C(1) << 49, "truncated"},
    {NATIVE, SHORT, 200, 8, 4096, "truncated"},
    {NATIVE, CORRUPT, 144, 4, 0, "hashes is 0"},
    {NATIVE, CORRUPT, 144, 4, 1 << 30, "hashes is"},
    {NATIVE, CORRUPT, 148, 4, 0, "shards 0"},
    {NATIVE, CORRUPT, 152, 8, 0, "capacity 0"},
    {NATIVE, CORRUPT, 152, 8, UINT64_MAX, "capacity 1844"},
    {NATIVE, CORRUPT, 160, 8, NAN_BITS, "target is nan"},
    {NATIVE, CORRUPT, 160, 8, MINUS_TENTH_BITS, "target is -0.1"},
    {NATIVE, CORRUPT, 160, 8, HALF_BITS, "do not fit in epsilon"},
    {A_TABLE, CORRUPT, 8, 4, 1, "not of format version 1"},
    {A_TABLE, CORRUPT, 16, 4, 0, "never fixed"},
    {A_TABLE, TOO_NEW, 20, 4, 64, "reserves"},
    {A_TABLE, CORRUPT, 20, 4, 32, "needs a window"},
    {A_TABLE, CORRUPT, 48, 8, 5, "both"},
    {A_TABLE, TOO_NEW, 56, 1, 1, "reserves"},
    {A_TABLE, TOO_NEW, 140, 1, 1, "reserves"},
    {A_TABLE, SHORT, 192, 1, 1, "truncated"},
    {A_TABLE, SHORT, 193, 1, 18, "truncated"},
    {A_TABLE, CORRUPT, 193, 1, 1, "1 home bits"},
    {A_TABLE, CORRUPT, 194, 1, 17, "17 slots"},
    {A_TABLE, CORRUPT, 195, 1, 65, "of 65 bits"},
    {A_TABLE, CORRUPT, 196, 4, 24, "spill of 24"},
    {A_TABLE, SHORT, 196, 4, 1 << 26, "truncated"},
    {A_TABLE, CORRUPT, 200, 8, 1 << 20, "counts do not fit"},
    {A_TABLE, CORRUPT, 208, 8, INT64_MAX, "counts do not fit"},
    {A_TABLE, CORRUPT, 216, 8, NAN_BITS, "rates are nan"},
    {A_TABLE, CORRUPT, 216, 8, HALF_BITS, "do not fit in epsilon"},
    {A_TABLE, CORRUPT, 224, 8, INFINITY_BITS, "and inf"},
    {A_TABLE, CORRUPT, 240, 4, 1, "counts do not fit"},
    {A_TABLE, TOO_NEW, 304, 1, 1, "reserves"},
#ifdef SBF_INTEROP
    {DSTL, TOO_NEW, 4, 1, 6, "too new: it is DSTL version 6"},
    {DSTL, TOO_NEW, 4, 1, 4, "too old"},
    {DSTL, SCALEBLOOM_EFORMAT, 5, 1, 2, "type 2"},
    {DSTL, TOO_NEW, 6, 1, 1, "hash variant 1"},
    {DSTL, TOO_NEW, 6, 1, 0x10, "reserves"},
    {DSTL, TOO_NEW, 7, 1, 1, "reserves"},
    {DSTL, TOO_NEW, 15, 1, 1, "reserves"},
    {DSTL, CORRUPT, 5, 1, 1, "filler"},
    {DSTL, CORRUPT, 16, 4, 0, "n is 0"},
    {DSTL, CORRUPT, 24, 8, NAN_BITS, "epsilon is nan"},
    {DSTL, CORRUPT, 24, 8, ONE_BITS, "epsilon is 1"},
    {DSTL, CORRUPT, 32, 8, INFINITY_BITS, "growth is inf"},
    {DSTL, CORRUPT, 40, 8, MINUS_TENTH_BITS, "tightening is -0.1"},
    {DSTL, CORRUPT, 48, 4, 0, "0 stages"},
    {DSTL, SHORT, 48, 4, UINT32_MAX, "describes"},
    {DSTL, CORRUPT, 52, 4, 1, "filler"},
    {DSTL, CORRUPT, 56, 4, 0, "bits is 0"},
    {DSTL, SHORT, 56, 4, UINT32_MAX, "describes"},
    {DSTL, CORRUPT, 60, 2, 0, "hashes is 0"},
    {DSTL, CORRUPT, 62, 2, 1, "filler"},
    {DSTL, CORRUPT, 64, 8, 0, "capacity 0"},
    {DSTL, CORRUPT, 68, 4, 21, "count 21"},
    {DSTL, CORRUPT, 104 + 39, 1, 1, "filler"},
    {BLOOMJ, CORRUPT, 0, 4, 0, "bits is 0"},
    {BLOOMJ, SHORT, 0, 4, UINT32_MAX, "truncated"},
    {BLOOMJ, CORRUPT, 4, 4, 0, "hashes is 0"},
    {BLOOMJ, CORRUPT, 4, 4, UINT32_MAX, "hashes is 4294967295"},
#endif
};

TEST_LOOP(a_lie_under_valid_checksums_is_refused_by_name, LENGTH(lies))
{
    const struct lie *lie = &lies[_i];
    struct bytes bytes = sample_bytes(lie->format);
    poke(bytes.data + lie->offset, lie->width, lie->value);
    reseal(bytes.data, bytes.size);
    assert_fails(refusal(bytes, lie->format), lie->code, lie->words);
    free(bytes.data);
}

TEST(padding_after_a_stage_must_be_zero)
{
    scalebloom *filter = sized(9, 1, NULL);
    struct bytes bytes = bytes_of(filter, NATIVE);
    bytes.data[192 + 2] = 1;
    reseal(bytes.data, bytes.size);
    assert_fails(refusal(bytes, NATIVE), CORRUPT, "padding");
    free(bytes.data);
    scalebloom_free(filter);
}

/* What the slots hold is not checked, so every call must be safe whatever that is. */
TEST_LOOP(a_table_whose_slots_are_noise_is_safe_to_use, 40)
{
    const char *names[] = {"table.sbf", "table-tight.sbf", "table-removable.sbf",
                           "table-window.sbf"};
    struct bytes bytes = read_file(source_path("tests/golden", names[_i % 4]));
    uint64_t random = (uint64_t)_i;
    for (size_t at = 320; at < bytes.size - 32; at++)
        if (at < 900 || _i % 8 < 4)
            bytes.data[at] =
                (unsigned char)(next_random(&random) % 3 ? next_random(&random) << _i % 5 * 2 : 0);
    scalebloom *filter = NULL, *view = NULL, *both = NULL;
    assert_ok(scalebloom_view(&view, bytes.data, bytes.size, OPTIONS(.flags = SCALEBLOOM_NO_VERIFY),
                              &error));
    ck_assert(hits_in_range(view, 0, 5000) <= 5000 && scalebloom_union_rate(view, view) >= 0);
    ck_assert_double_le(scalebloom_rate(view), 1);
    reseal(bytes.data, bytes.size);
    int status = scalebloom_from_bytes(&filter, bytes.data, bytes.size, 0, NULL, &error);
    ck_assert(!status || status == CORRUPT);
    for (uint64_t key = 0; !status && key < 3000; key++) {
        int added = add_number(filter, key);
        ck_assert(added >= 0 || added == SCALEBLOOM_ELIMIT);
        remove_number(filter, key / 2 + 5000);
        scalebloom_set_time(filter, 1200 + key / 10);
    }
    if (!status && scalebloom_intersect(&both, filter, filter, NULL) == 0)
        scalebloom_merge(filter, both, 1, NULL);
    free_all(filter, view, both);
    free(bytes.data);
}

TEST_LOOP(the_specified_checksums_are_the_written_ones, 2)
{
    const char *path = source_path("tests/golden", _i ? "table-window.sbf" : "blocked-chunks.sbf");
    struct bytes bytes = read_file(path);
    memset(bytes.data + bytes.size - 16, 0, 16);
    reseal(bytes.data, bytes.size);
    assert_same_bytes(bytes, read_file(path));
}

TEST(a_foreign_file_is_called_one)
{
    const char *texts[] = {"alice\nbob\n", "\x89PNG\r\n\x1a\n....", "\xff\xfe{\0\"\0"};
    for (size_t i = 0; i < LENGTH(texts); i++)
        assert_fails(refusal((struct bytes){(unsigned char *)texts[i], strlen(texts[i])}, 0),
                     SCALEBLOOM_EFORMAT, i == 2 ? "UTF-16" : "not a filter");
    struct bytes frame = read_file(source_path("tests/vectors", "sc-empty.dstl"));
    assert_fails(refusal(frame, NATIVE), SCALEBLOOM_EFORMAT, "the dstl format, not native");
    free(frame.data);
}

TEST(damage_in_a_view_that_was_not_verified_never_gets_a_fresh_checksum)
{
    struct bytes bytes = sample_bytes(NATIVE);
    bytes.data[bytes.size - 100] ^= 1;
    scalebloom *view = NULL, *out = NULL, *sound = sample_for(NATIVE, NULL);
    assert_ok(scalebloom_view(&view, bytes.data, bytes.size, OPTIONS(.flags = SCALEBLOOM_NO_VERIFY),
                              &error));
    enter_scratch();
    for (int format = 1; format <= (FORMATS == 1 ? 1 : 2); format++)
        assert_fails(scalebloom_save(view, "f", format, &error), SCALEBLOOM_ECHECKSUM, "damaged");
    assert_fails(scalebloom_copy(&out, view, &error), SCALEBLOOM_ECHECKSUM, "damaged");
    assert_fails(scalebloom_union(&out, view, sound, 1, &error), SCALEBLOOM_ECHECKSUM, "damaged");
    assert_fails(scalebloom_union(&out, sound, view, 1, &error), SCALEBLOOM_ECHECKSUM, "damaged");
    assert_fails(scalebloom_merge(sound, view, 1, &error), SCALEBLOOM_ECHECKSUM, "damaged");
    assert_fails(scalebloom_overlay(sound, view, &error), SCALEBLOOM_ECHECKSUM, "damaged");
    ck_assert_uint_eq(files_in_scratch(), 0);
    free_all(view, sound);
    free(bytes.data);
}

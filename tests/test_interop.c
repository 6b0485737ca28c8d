/* Byte-exact exchange with distillate and bloom.j, and JSON as people save it. */
#include "reseal.h"
#include "shell.h"

static scalebloom *out;

enum column {
    FILE_NAME,
    PROGRAM,
    KIND,
    N,
    EPSILON,
    GROWTH,
    TIGHTENING,
    SEED,
    BITS,
    HASHES,
    KEYS,
    COUNT,
    STAGES,
    RATE,
    POSITIVES,
    COLUMNS
};
enum {
    RESULT,
    LEFT,
    RIGHT,
    THEN_ADD
};

struct table {
    char *text;
    char *cells[64][COLUMNS];
    size_t rows;
};

static const char *vector_path(const char *name)
{
    return source_path("tests/vectors", name);
}

/* Without its header row. */
static void read_table(struct table *table, const char *name)
{
    *table = (struct table){.text = (char *)read_file(vector_path(name)).data};
    char *rest = strchr(table->text, '\n') + 1;
    for (; *rest; table->rows++) {
        char *line = strsep(&rest, "\n");
        for (size_t column = 0; line; column++)
            table->cells[table->rows][column] = strsep(&line, "\t");
    }
}

static bool given(const char *cell)
{
    return strcmp(cell, "-") != 0;
}

static uint64_t number(const char *cell)
{
    return given(cell) ? strtoull(cell, NULL, 10) : 0;
}

static int format_of(const char *name)
{
    return strstr(name, ".json")   ? SCALEBLOOM_FORMAT_JSON
           : strstr(name, ".dstl") ? SCALEBLOOM_FORMAT_DSTL
                                   : SCALEBLOOM_FORMAT_BLOOMJ;
}

static scalebloom *load_vector(const char *name)
{
    return loaded(vector_path(name), format_of(name));
}

static void add_keys(scalebloom *filter, const char *keys)
{
    const char *colon = strrchr(keys, ':');
    char key[64];
    for (unsigned i = 0; colon && i < number(colon + 1); i++)
        scalebloom_add(filter, key,
                       (size_t)snprintf(key, sizeof key, "%.*s%u", (int)(colon - keys), keys, i));
    if (colon || !given(keys))
        return;
    struct bytes file = read_file(vector_path(keys));
    for (unsigned char *at = file.data, *end = NULL;
         (end = memchr(at, '\n', file.size - (size_t)(at - file.data))); at = end + 1)
        scalebloom_add(filter, at, (size_t)(end - at));
    free(file.data);
}

static scalebloom *follow_recipe(char *const *row)
{
    const scalebloom_options *options =
        OPTIONS(.scheme = strcmp(row[PROGRAM], "bloom.j") == 0 ? SCALEBLOOM_SCHEME_BLOOMJ
                                                               : SCALEBLOOM_SCHEME_DISTILLATE,
                .growth = strtod(row[GROWTH], NULL), .tightening = strtod(row[TIGHTENING], NULL),
                .seed = number(row[SEED]));
    scalebloom *filter =
        given(row[N]) ? (given(row[GROWTH]) ? growing : fixed)(number(row[N]),
                                                               strtod(row[EPSILON], NULL), options)
                      : sized(number(row[BITS]), (uint32_t)number(row[HASHES]), options);
    add_keys(filter, row[KEYS]);
    return filter;
}

static void assert_writes(scalebloom *filter, const char *name)
{
    assert_same_bytes(bytes_of(filter, format_of(name)), read_file(vector_path(name)));
    scalebloom_free(filter);
}

static void assert_as_recorded(const scalebloom *filter, char *const *row)
{
    uint64_t positives = 0;
    char key[32];
    for (int i = 0; i < 100000; i++)
        positives += scalebloom_has(filter, key, (size_t)snprintf(key, sizeof key, "probe-%d", i));
    ck_assert_msg(positives == number(row[POSITIVES]), "%s", row[FILE_NAME]);
    ck_assert_uint_eq(scalebloom_bits(filter), number(row[BITS]));
    ck_assert(!given(row[COUNT]) || scalebloom_count(filter) == number(row[COUNT]));
    ck_assert(!given(row[STAGES]) || scalebloom_stages(filter) == number(row[STAGES]));
    ck_assert(!given(row[RATE]) || fabs(scalebloom_rate(filter) - strtod(row[RATE], NULL)) < 1e-12);
}

TEST(every_vector_loads_answers_as_recorded_and_is_rebuilt_byte_for_byte)
{
    struct table index;
    read_table(&index, "index.tsv");
    ck_assert_uint_gt(index.rows, 0);
    for (size_t i = 0; i < index.rows; i++) {
        char *const *row = index.cells[i];
        scalebloom *filter = load_vector(row[FILE_NAME]);
        assert_as_recorded(filter, row);
        assert_writes(filter, row[FILE_NAME]);
        if (given(row[KEYS]))
            assert_writes(follow_recipe(row), row[FILE_NAME]);
    }
    free(index.text);
}

TEST(overlay_gives_the_programs_unions)
{
    struct table unions;
    read_table(&unions, "unions.tsv");
    ck_assert_uint_eq(unions.rows, 4);
    for (size_t i = 0; i < unions.rows; i++) {
        scalebloom *left = load_vector(unions.cells[i][LEFT]),
                   *right = load_vector(unions.cells[i][RIGHT]);
        assert_ok(scalebloom_overlay(left, right, &error));
        add_keys(left, unions.cells[i][THEN_ADD]);
        assert_writes(left, unions.cells[i][RESULT]);
        scalebloom_free(right);
    }
    free(unions.text);
}

TEST(odd_frames_that_distillate_accepts_are_kept_and_filled_as_it_would)
{
    struct bytes bytes = read_file(vector_path("sc-full-plus-one.dstl"));
    poke(bytes.data + 64, 4, 70); /* a capacity off the formula, so the first stage is not full */
    bytes.data[88 + 146] |= 0x80; /* a bit past m */
    reseal(bytes.data, bytes.size);
    scalebloom *filter = from_bytes(bytes, 0);
    assert_same_bytes(bytes, bytes_of(filter, SCALEBLOOM_FORMAT_DSTL));
    ck_assert_int_eq(add_number(filter, 1), 1);
    ck_assert(stage_of(filter, 0).count == 64 && stage_of(filter, 1).count == 2);
    scalebloom_free(filter);
}

TEST(a_frame_too_short_for_its_type_is_truncated)
{
    const char *names[] = {"bloom-utf8.dstl", "sc-empty.dstl"};
    for (size_t i = 0; i < 4; i++) {
        struct bytes bytes = read_file(vector_path(names[i % 2]));
        size_t size = i < 2 ? 24 : bytes.size - 1;
        reseal(bytes.data, size);
        assert_fails(scalebloom_from_bytes(&out, bytes.data, size, 0, NULL, &error),
                     SCALEBLOOM_ETRUNCATED, "its body has");
        free(bytes.data);
    }
}

static void assert_unwritable(scalebloom *filter, int format, const char *words)
{
    size_t size = 0;
    assert_fails(scalebloom_to_bytes(filter, format, NULL, 0, &size, &error), SCALEBLOOM_EMISMATCH,
                 words);
    scalebloom_free(filter);
}

TEST(a_filter_that_the_other_program_could_not_use_is_refused_with_the_reason)
{
    enum {
        SCHEME = SCALEBLOOM_SCHEME_DISTILLATE,
        DSTL = SCALEBLOOM_FORMAT_DSTL
    };
    assert_unwritable(growing(10, 0.01, NULL), DSTL, "only the distillate scheme");
    assert_unwritable(sized(10, 1, NULL), SCALEBLOOM_FORMAT_BLOOMJ, "the filter's is classic");
    assert_unwritable(sized(10, 256, OPTIONS(.scheme = SCALEBLOOM_SCHEME_BLOOMJ)),
                      SCALEBLOOM_FORMAT_BLOOMJ, "256 hashes");
    assert_unwritable(growing(10, 0.01, OPTIONS(.scheme = SCHEME, .shards = 2)), DSTL, "shards");
    assert_unwritable(
        growing(10, 0.5, OPTIONS(.scheme = SCHEME, .flags = SCALEBLOOM_FIRST_STAGE_RATE)), DSTL,
        "below 1");
    assert_unwritable(fixed(UINT64_C(1) << 32, 0.999999, OPTIONS(.scheme = SCHEME)), DSTL,
                      "32 bits");
    scalebloom *a = load_vector("sc-union-a.dstl"), *b = load_vector("sc-union-b.dstl");
    assert_ok(scalebloom_merge(a, a, 0, &error));
    assert_writes(copy_of(a), "sc-union-a.dstl");
    assert_ok(scalebloom_merge(a, b, 0.02, &error));
    assert_unwritable(a, DSTL, "union");
    scalebloom_free(b);
}

TEST(json_holds_the_distillate_filters_that_dstl_cannot)
{
    scalebloom *united = load_vector("sc-union-a.dstl"), *other = load_vector("sc-union-b.dstl");
    assert_ok(scalebloom_merge(united, other, 0.02, &error));
    scalebloom *filters[] = {
        united, growing(10, 0.01, OPTIONS(.scheme = SCALEBLOOM_SCHEME_DISTILLATE, .shards = 2))};
    for (size_t i = 0; i < LENGTH(filters); i++) {
        struct bytes text = bytes_of(filters[i], SCALEBLOOM_FORMAT_JSON);
        scalebloom *again = from_bytes(text, 0);
        ck_assert(scalebloom_equals(again, filters[i]));
        free(text.data);
        free_all(again, filters[i]);
    }
    scalebloom_free(other);
}

static int load_json(const char *before, const char *data, const char *after)
{
    char text[4096];
    int size = snprintf(text, sizeof text, "%s%s%s", before, data, after);
    return scalebloom_from_bytes(&out, text, (size_t)size, SCALEBLOOM_FORMAT_AUTO, NULL, &error);
}

TEST(json_is_read_as_people_save_it)
{
    struct bytes file = read_file(vector_path("bloom-create.json"));
    char *data = strstr((char *)file.data, "RFNU");
    *strchr(data, '=') = '\0';
    const char *forms[][2] = {
        {"{\n  \"$\": \"distillate\",\n  \"v\": 5,\n  \"data\": \"", "=\"\n}\n"},
        {"\xef\xbb\xbf{\r\n\t\"$\": \"distillate\",\r\n\t\"v\": 5,\r\n\t\"data\": \"",
         "=\"\r\n}\r\n\r\n"},
        {"\n\n\n\n\n\n\n\n\n{\"data\":\"",
         "\",\"v\":5.0,\"note\":[1e99,99999999999999999999,\"\\u0000\"],\"$\":\"distillate\"}"},
        {"{\"$\":\"distillate\",\"v\":5,\"data\":\"", "====\\u003d\"}"},
    };
    for (size_t i = 0; i < LENGTH(forms); i++) {
        assert_ok(load_json(forms[i][0], data, forms[i][1]));
        assert_writes(out, "bloom-create.json");
    }
    free(file.data);
}

TEST(bad_json_is_refused_with_the_cause)
{
    const char *opening = "{\"$\":\"distillate\",\"v\":5,\"data\":";
    assert_fails(load_json("{\"a\":1}", "", ""), SCALEBLOOM_EFORMAT, "neither");
    assert_fails(load_json("{\"$\":\"distillate\\u0000\",\"v\":5}", "", ""), SCALEBLOOM_EFORMAT,
                 "neither");
    assert_fails(load_json("{\n\nalice}", "", ""), SCALEBLOOM_EFORMAT, "line 3");
    assert_fails(load_json("{\"$\":\"distillate\",\"v\":6}", "", ""), SCALEBLOOM_EVERSION, "not 5");
    assert_fails(load_json("{\"$\":\"scalebloom\",\"v\":\"1\"}", "", ""), SCALEBLOOM_ECORRUPT,
                 "not a number");
    assert_fails(load_json("{\"$\":\"scalebloom\",\"v\":0}", "", ""), SCALEBLOOM_EVERSION,
                 "too old");
    assert_fails(load_json(opening, "5", "}"), SCALEBLOOM_ECORRUPT, "not a string");
    assert_fails(load_json(opening, "\"RFNU TA==\"", "}"), SCALEBLOOM_ECORRUPT, "not base64");
    assert_fails(load_json(opening, "\"RFNUT\"", "}"), SCALEBLOOM_ECORRUPT, "not base64");
    assert_fails(load_json(opening, "\"RFNUTA==\"", "}"), SCALEBLOOM_ETRUNCATED, "after 4 bytes");
    assert_fails(load_json(opening, "\"e30=\"", "}"), SCALEBLOOM_EFORMAT, "not in the dstl format");
}

struct endless {
    const char *start, *unit;
    size_t given;
};

static int read_endless(void *context, void *buffer, size_t capacity, size_t *got)
{
    struct endless *text = context;
    size_t start = strlen(text->start), unit = strlen(text->unit);
    for (*got = 0; *got < capacity; ++*got, text->given++)
        ((char *)buffer)[*got] = *(text->given < start ? text->start + text->given
                                                       : text->unit + (text->given - start) % unit);
    return 0;
}

TEST(endless_json_is_refused_soon_by_the_limit_that_it_passes)
{
    const char *cases[][3] = {
        {"", " ", "limit of 64 KiB"},
        {"{\"a\":[", "{},", "limit of 64 KiB"},
        {"{\"a\":\"", "text", "limit of 64 KiB"},
        {"", "{\"a\":", "nested past the limit of 16"},
        {"{\"data\":\"", "AAAA", "max_bytes"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct endless text = {cases[i][0], cases[i][1], 0};
        assert_fails(
            scalebloom_read(&out, 0, read_endless, &text, OPTIONS(.max_bytes = 1000), &error),
            SCALEBLOOM_ELIMIT, cases[i][2]);
        ck_assert_uint_le(text.given, 200000);
    }
}

TEST(escapes_in_the_base64_are_decoded)
{
    enter_scratch();
    assert_prints("seq 9999 | scalebloom create -n 1000 --format json f\n"
                  "sed 's,/,\\\\/,g; s,+,\\\\u002B,g' f >g; grep -c u002B g\n"
                  "scalebloom convert --to json g - | cmp - f",
                  "1\n");
}

TEST(json_that_memory_cannot_hold_is_refused_as_such)
{
    enter_scratch();
    assert_prints("scalebloom create -n 4M --format json f </dev/null\n"
                  "for cap in {12000..90000..3000}; do\n"
                  "    capped $cap scalebloom info f >/dev/null 2>err && echo loaded && break\n"
                  "    grep -q 'f: out of memory' err || cat err\n"
                  "done",
                  "loaded\n");
}

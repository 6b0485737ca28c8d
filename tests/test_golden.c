/* The files in golden/ pin the native format, the hashing, the sizing and the bit positions, on
 * every CPU. Users' files depend on all four, so a chain's golden file is never changed. Where a
 * table puts an entry may change; what a release wrote then moves to released/. */
#include "files.h"

static const struct {
    const char *name;
    uint64_t n;
    double epsilon;
    bool fixed, united;
    scalebloom_options options;
} goldens[] = {
    {"blocked.sbf", 20, 0.01, false, false, {.seed = UINT64_C(0xfedcba9876543210)}},
    {"blocked-tight.sbf", 7, 1e-12, false, false, {.growth = 3.3, .tightening = 0.7}},
    {"blocked-chunks.sbf", 150000, 1e-3, true, false, {.seed = 1}},
    {"blocked-united.sbf", 50, 0.001, false, true, {.shards = 3}},
    {"blocked-hasher.sbf", 100, 0.001, false, false, {.hasher = &narrow_hasher, .seed = 2}},
    {"classic.sbf", 20, 1e-4, false, false, {.scheme = SCALEBLOOM_SCHEME_CLASSIC, .seed = 3}},
    {"table.sbf", 1, 0.01, false, false, {.scheme = SCALEBLOOM_SCHEME_TABLE, .seed = 6}},
    {"table-tight.sbf", 20, 1e-12, false, false, {.scheme = SCALEBLOOM_SCHEME_TABLE, .seed = 7}},
    {"table-united.sbf", 50, 0.001, false, true, {.scheme = SCALEBLOOM_SCHEME_TABLE, .shards = 3}},
    {"table-removable.sbf", 20, 1e-4, false, false, {.flags = SCALEBLOOM_REMOVABLE}},
    {"table-window.sbf", 20, 1e-6, false, false, {.window = 100, .flags = SCALEBLOOM_UNIX_TIME}},
#ifdef SBF_INTEROP
    {"distillate.sbf", 20, 0.01, false, false, {.scheme = SCALEBLOOM_SCHEME_DISTILLATE, .seed = 4}},
    {"bloomj.sbf", 301, 0.01, true, false, {.scheme = SCALEBLOOM_SCHEME_BLOOMJ}},
    {"blocked.json", 20, 0.01, false, false, {.seed = 5}},
#endif
};

/* Key i has i bytes, byte j of which is i + 7j. Each lies at an odd address. */
static size_t visit_keys(scalebloom *filter, bool add)
{
    _Alignas(2) unsigned char key[302];
    size_t found = 0;
    for (size_t size = 0; size <= 300; size++) {
        for (size_t j = 0; j < size; j++)
            key[1 + j] = (unsigned char)(size + 7 * j);
        if (add)
            scalebloom_add(filter, key + 1, size);
        found += scalebloom_has(filter, key + 1, size);
    }
    return found;
}

static scalebloom *build(size_t index, uint32_t kernel)
{
    scalebloom_options options = goldens[index].options;
    options.size = sizeof options;
    options.kernel = kernel;
    scalebloom *filter = NULL;
    int status = (goldens[index].fixed ? scalebloom_create_fixed : scalebloom_create)(
        &filter, goldens[index].n, goldens[index].epsilon, &options, &error);
    if (status == SCALEBLOOM_ENOTSUP && kernel != SCALEBLOOM_KERNEL_AUTO)
        return NULL;
    assert_ok(status);
    for (uint64_t step = 0; options.window && step < 30; step++)
        assert_ok(scalebloom_set_time(add_range(filter, 50 * step, 50), 1000 + 9 * step));
    for (uint64_t step = 0; options.flags & SCALEBLOOM_REMOVABLE && step < 900; step++)
        remove_number(add_range(filter, step % 30, 2), step % 30);
    visit_keys(filter, true);
    if (goldens[index].united) {
        scalebloom *other =
            add_range(growing(30, 0.002, OPTIONS(.scheme = options.scheme)), 0, 100);
        assert_ok(scalebloom_merge(filter, other, 0.003, &error));
        scalebloom_free(other);
        add_range(filter, 100, 400);
    }
    return filter;
}

static int format_of(size_t index)
{
    return strstr(goldens[index].name, ".json") ? SCALEBLOOM_FORMAT_JSON : SCALEBLOOM_FORMAT_NATIVE;
}

TEST_LOOP(every_kernel_writes_the_golden_bytes, LENGTH(goldens))
{
    for (uint32_t kernel = 0; kernel == 0 || scalebloom_kernel_name((int)kernel); kernel++) {
        scalebloom *filter = build((size_t)_i, kernel);
        if (filter)
            assert_same_bytes(bytes_of(filter, format_of((size_t)_i)),
                              read_file(source_path("tests/golden", goldens[_i].name)));
        scalebloom_free(filter);
    }
}

TEST_LOOP(a_golden_file_loads_whole, LENGTH(goldens))
{
    scalebloom *filter = NULL, *built = build((size_t)_i, SCALEBLOOM_KERNEL_AUTO);
    assert_ok(scalebloom_load(&filter, source_path("tests/golden", goldens[_i].name), 0,
                              OPTIONS(.hasher = goldens[_i].options.hasher), &error));
    ck_assert_uint_eq(visit_keys(filter, false), 301);
    ck_assert(scalebloom_equals(filter, built));
    free_all(filter, built);
}

static int load_with(scalebloom **out, const char *name, const scalebloom_options *options)
{
    return scalebloom_load(out, source_path("tests/golden", name), 0, options, &error);
}

TEST(another_processs_filter_needs_its_hasher)
{
    scalebloom *filter = NULL;
    scalebloom_hasher wider = narrow_hasher;
    wider.bits = 64;
    assert_fails(load_with(&filter, "blocked-hasher.sbf", NULL), SCALEBLOOM_EMISMATCH,
                 "needs the hasher \"narrow\"");
    assert_fails(load_with(&filter, "blocked-hasher.sbf", OPTIONS(.hasher = &identity_hasher)),
                 SCALEBLOOM_EMISMATCH, "\"narrow\" of 32 bits, not \"identity\"");
    assert_fails(load_with(&filter, "blocked-hasher.sbf", OPTIONS(.hasher = &wider)),
                 SCALEBLOOM_EMISMATCH, "of 64");
    assert_fails(load_with(&filter, "blocked.sbf", OPTIONS(.hasher = &identity_hasher)),
                 SCALEBLOOM_EMISMATCH, "\"xxh3-128\"");
}

TEST(without_its_hasher_a_filter_rules_no_key_out_and_takes_none)
{
    scalebloom *filter = NULL;
    assert_ok(
        load_with(&filter, "blocked-hasher.sbf", OPTIONS(.flags = SCALEBLOOM_WITHOUT_HASHER)));
    ck_assert_str_eq(info_of(filter).hash_name, "narrow");
    ck_assert(has_number(filter, ABSENT));
    assert_holds(filter, ABSENT, 1000);
    ck_assert_int_eq(add_number(filter, 1), SCALEBLOOM_EMISMATCH);
    ck_assert_int_eq(scalebloom_add_array(filter, "ab", 1, 2, NULL, NULL), SCALEBLOOM_EMISMATCH);
    ck_assert(scalebloom_has_digest(filter, (scalebloom_digest){1, 0}));
    assert_same_bytes(bytes_of(filter, 0),
                      read_file(source_path("tests/golden", "blocked-hasher.sbf")));
    scalebloom_free(filter);
}

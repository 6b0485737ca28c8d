/* Every kernel, and every kind of batch, against single calls on the portable kernel. This file
 * is built a second time with the vector kernels emulated, so that all of them run on any CPU. */
#include "support.h"

enum {
    KEYS = 3000,
    ROUNDS = 40,
};

/* The kernels are 1 to this. */
static int kernel_count(void)
{
    int count = 0;
    while (scalebloom_kernel_name(count + 1))
        count++;
    return count;
}

/* One list of keys with many repeats, in each layout. */
struct keys {
    unsigned char data[KEYS * 40];
    scalebloom_key structs[KEYS];
    uint64_t offsets[KEYS + 1];
    uint32_t offsets32[KEYS + 1];
    size_t width; /* 0 if they differ */
};

static void make_keys(struct keys *keys, uint64_t *random)
{
    keys->width = next_random(random) % 2 ? 0 : 2 + next_random(random) % 30;
    uint32_t at = 0;
    for (size_t i = 0; i < KEYS; i++) {
        uint64_t content = next_random(random) % (i + 1);
        size_t size = keys->width ? keys->width : next_random(&content) % 40;
        keys->structs[i] = (scalebloom_key){keys->data + at, size};
        keys->offsets[i] = keys->offsets32[i] = at;
        for (size_t j = 0; j < size; j++)
            keys->data[at++] = (unsigned char)next_random(&content);
    }
    keys->offsets[KEYS] = keys->offsets32[KEYS] = at;
}

/* Looks the keys up and then adds them, by one of the five kinds of call. */
static size_t run_batch(scalebloom *filter, const struct keys *keys, size_t at, size_t count,
                        uint64_t kind, bool *found, bool *is_new)
{
    size_t hits = 0, done = 0;
    int status = 0;
    if (kind == 0) {
        hits = scalebloom_has_many(filter, keys->structs + at, count, found);
        status = scalebloom_add_many(filter, keys->structs + at, count, is_new, &done);
    } else if (kind == 1) {
        hits = scalebloom_has_packed(filter, keys->data, keys->offsets + at, count, found);
        status =
            scalebloom_add_packed(filter, keys->data, keys->offsets + at, count, is_new, &done);
    } else if (kind == 2) {
        hits = scalebloom_has_packed32(filter, keys->data, keys->offsets32 + at, count, found);
        status =
            scalebloom_add_packed32(filter, keys->data, keys->offsets32 + at, count, is_new, &done);
    } else if (kind == 3 && keys->width) {
        hits = scalebloom_has_array(filter, keys->structs[at].data, keys->width, count, found);
        status =
            scalebloom_add_array(filter, keys->structs[at].data, keys->width, count, is_new, &done);
    } else {
        const scalebloom_key *key = keys->structs + at;
        for (size_t i = 0; i < count; i++)
            hits += found[i] = scalebloom_has(filter, key[i].data, key[i].size);
        for (; done < count; done++)
            is_new[done] = scalebloom_add(filter, key[done].data, key[done].size);
    }
    ck_assert(status == 0 && done == count);
    return hits;
}

static void compare(uint32_t scheme, uint32_t kernel, uint64_t seed)
{
    static struct keys keys;
    static bool found[2][KEYS], is_new[2][KEYS];
    const double epsilons[] = {0.5, 0.01, 1e-4, 1e-9, 1e-15};
    /* The slow growth makes more stages than a kernel tests at once. */
    const double growths[] = {1.02, 2, 3.7};
    uint64_t random = seed;
    make_keys(&keys, &random);
    uint64_t n = 1 + next_random(&random) % (next_random(&random) % 2 ? 5 : 600);
    double epsilon = epsilons[next_random(&random) % LENGTH(epsilons)];
    scalebloom_options options = {.size = sizeof options,
                                  .scheme = scheme,
                                  .kernel = SCALEBLOOM_KERNEL_PORTABLE,
                                  .tightening = 0.95};
    options.growth = growths[next_random(&random) % LENGTH(growths)];
    /* Shards make stages of megabytes, which batches treat differently. */
    options.shards = seed % 8 == 1 && options.growth > 1.5 ? 1000 : 1;
    bool is_fixed = seed % 5 == 0 || scheme == SCALEBLOOM_SCHEME_BLOOMJ;
    if (scheme == SCALEBLOOM_SCHEME_TABLE) {
        options = *TABLE(.kernel = options.kernel, .window = seed % 3 == 1 ? 50 : 0,
                         .flags = seed % 3 == 2 ? SCALEBLOOM_REMOVABLE : 0);
        is_fixed = false;
    }
    scalebloom *reference = (is_fixed ? fixed : growing)(n, epsilon, &options);
    options.kernel = kernel;
    options.flags |= seed % 2 ? SCALEBLOOM_CONCURRENT : 0;
    scalebloom *filter = (is_fixed ? fixed : growing)(n, epsilon, &options);

    for (size_t at = 0, count = 0; at < KEYS; at += count) {
        count = next_random(&random) % (next_random(&random) % 2 ? 20 : 700);
        count = count < KEYS - at ? count : KEYS - at;
        ck_assert_uint_eq(
            run_batch(filter, &keys, at, count, next_random(&random) % 5, found[0], is_new[0]),
            run_batch(reference, &keys, at, count, 4, found[1], is_new[1]));
        ck_assert(memcmp(found[0], found[1], count) == 0);
        ck_assert(memcmp(is_new[0], is_new[1], count) == 0);
    }
    ck_assert(scalebloom_equals(filter, reference));
    ck_assert_uint_eq(scalebloom_has_many(filter, keys.structs, KEYS, NULL), KEYS);
    free_all(filter, reference);
}

/* What this CPU has, found without the library. */
static bool cpu_has(int kernel)
{
#if defined(SBF_CPU_EMULATED)
    return kernel <= kernel_count();
#elif defined(__x86_64__) || defined(__i386__)
    bool bmi2 = __builtin_cpu_supports("bmi2");
    return kernel == SCALEBLOOM_KERNEL_PORTABLE ||
           (kernel == SCALEBLOOM_KERNEL_AVX2 && bmi2 && __builtin_cpu_supports("avx2")) ||
           (kernel == SCALEBLOOM_KERNEL_AVX512 && bmi2 && __builtin_cpu_supports("avx512f"));
#elif defined(__AARCH64EL__)
    return kernel == SCALEBLOOM_KERNEL_PORTABLE || kernel == SCALEBLOOM_KERNEL_NEON;
#else
    return kernel == SCALEBLOOM_KERNEL_PORTABLE;
#endif
}

TEST_LOOP(a_kernel_gives_the_portable_answers_and_bits_or_is_refused, kernel_count())
{
    const scalebloom_options *options = OPTIONS(.kernel = (uint32_t)_i + 1);
    scalebloom *filter = NULL;
    if (!cpu_has(_i + 1)) {
        assert_fails(scalebloom_create(&filter, 1, 0.1, options, &error), SCALEBLOOM_ENOTSUP,
                     scalebloom_kernel_name(_i + 1));
        return;
    }
    filter = growing(1, 0.1, options);
    ck_assert_uint_eq(info_of(filter).kernel, options->kernel);
    scalebloom_free(filter);
    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        compare(SCALEBLOOM_SCHEME_BLOCKED, options->kernel, seed);
        compare(SCALEBLOOM_SCHEME_TABLE, options->kernel, seed);
    }
}

TEST(the_best_kernel_is_the_default)
{
    int best = kernel_count();
    while (!cpu_has(best))
        best--;
    scalebloom *filter = growing(1, 0.1, NULL);
    ck_assert_int_eq((int)info_of(filter).kernel, best);
    printf("the default kernel is %s\n", scalebloom_kernel_name(best));
    scalebloom_free(filter);
}

TEST_LOOP(the_other_schemes_batches_give_the_single_answers_and_bits, SCHEMES - 1)
{
    for (uint64_t seed = 0; seed < ROUNDS / 2; seed++)
        compare((uint32_t)_i + 2, SCALEBLOOM_KERNEL_AUTO, seed);
}

TEST_LOOP(an_invalid_key_ends_a_batch_of_adds_and_is_never_found, 2)
{
    const scalebloom_key keys[] = {{"a", 1}, {"b", 1}, {NULL, 1}, {"a", 1}, {"c", 1}};
    scalebloom *filter = _i ? table(10, 0.001) : growing(10, 0.001, NULL);
    bool answers[5];
    size_t done = 0;
    ck_assert_int_eq(scalebloom_add_many(filter, keys, 5, answers, &done), SCALEBLOOM_EINVAL);
    ck_assert(done == 2 && answers[0] && answers[1]);
    ck_assert_uint_eq(scalebloom_has_many(filter, keys, 5, answers), 3);
    ck_assert_mem_eq(answers, ((bool[]){true, true, false, true, false}), sizeof answers);

    ck_assert_int_eq(scalebloom_add_packed32(filter, "xyz", (uint32_t[]){0, 2, 1}, 2, NULL, &done),
                     SCALEBLOOM_EINVAL);
    ck_assert(done == 1 && scalebloom_has(filter, "xy", 2));
    ck_assert_int_eq(scalebloom_add_packed(filter, "xyz", NULL, 2, NULL, &done), SCALEBLOOM_EINVAL);
    ck_assert_int_eq(scalebloom_add_array(filter, NULL, 4, 2, NULL, &done), SCALEBLOOM_EINVAL);
    ck_assert_uint_eq(scalebloom_has_many(filter, NULL, 2, NULL), 0);
    assert_ok(scalebloom_add_many(filter, NULL, 0, NULL, &done));
    ck_assert(done == 0 && scalebloom_count(filter) == 3);
    scalebloom_free(filter);
}

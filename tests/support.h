/* What the test programs share. Each is a file of TEST()s, and runner.c has their main. */
#ifndef SUPPORT_H
#define SUPPORT_H

#include <check.h>
#include <math.h>
#include <scalebloom.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

void register_test(const TTest *test, int rounds);

/* A Check test that registers itself, and runs once for each `_i` below `rounds`. */
#define TEST_LOOP(name, rounds)                                    \
    static const TTest *name##_test(void);                         \
    __attribute__((constructor)) static void name##_register(void) \
    {                                                              \
        register_test(name##_test(), (int)(rounds));               \
    }                                                              \
    static void name##_body(int _i);                               \
    START_TEST(name)                                               \
    {                                                              \
        name##_body(_i);                                           \
    }                                                              \
    END_TEST                                                       \
    static const TTest *name##_test(void)                          \
    {                                                              \
        return name;                                               \
    }                                                              \
    static void name##_body(int _i __attribute__((unused)))
#define TEST(name) TEST_LOOP(name, 1)

#define OPTIONS(...) (&(scalebloom_options){.size = sizeof(scalebloom_options), __VA_ARGS__})

/* The error that every test passes. */
extern scalebloom_error error;

#define assert_ok(call)                                                               \
    do {                                                                              \
        int status_ = (call);                                                         \
        ck_assert_msg(status_ == 0, "%s gave %d: %s", #call, status_, error.message); \
    } while (0)

#define assert_contains(text, part) \
    ck_assert_msg(strstr(text, part) != NULL, "\"%s\" is not in \"%s\"", part, text)

/* The call fails with this code, and its message has these words. */
#define assert_fails(call, expected, words)                                                      \
    do {                                                                                         \
        error = (scalebloom_error){0};                                                           \
        int status_ = (call);                                                                    \
        ck_assert_msg(status_ == (expected), "%s gave %d, not %d: %s", #call, status_, expected, \
                      error.message);                                                            \
        ck_assert_int_eq(error.code, status_);                                                   \
        assert_contains(error.message, words);                                                   \
    } while (0)

/* The chain's schemes in this build are 1 to SCHEMES, and those that grow 1 to GROWING_SCHEMES. The
 * formats are 1 to FORMATS. The library is asked, so that a new one is tested without more ado. */
int count_schemes(bool growing);
int count_formats(void);
#define SCHEMES count_schemes(false)
#define GROWING_SCHEMES count_schemes(true)
#define FORMATS count_formats()

scalebloom *growing(uint64_t n, double epsilon, const scalebloom_options *options);
scalebloom *fixed(uint64_t n, double epsilon, const scalebloom_options *options);
scalebloom *sized(uint64_t bits, uint32_t hashes, const scalebloom_options *options);
#define TABLE(...) OPTIONS(.scheme = SCALEBLOOM_SCHEME_TABLE, __VA_ARGS__)
scalebloom *table(uint64_t n, double epsilon);
scalebloom *copy_of(const scalebloom *filter);

void free_each(scalebloom *const *filters, size_t count);
#define free_all(...) \
    free_each((scalebloom *[]){__VA_ARGS__}, LENGTH(((scalebloom *[]){__VA_ARGS__})))

/* Growing where the scheme can grow, else fixed. */
scalebloom *of_scheme(int scheme, uint64_t n, double epsilon);

scalebloom_info info_of(const scalebloom *filter);
scalebloom_stage_info stage_of(const scalebloom *filter, size_t index);
double sum_of_targets(const scalebloom *filter);

/* Key number i is i as eight little-endian bytes. No test adds those from ABSENT on. */
#define ABSENT (UINT64_C(1) << 40)
int add_number(scalebloom *filter, uint64_t number);
bool has_number(const scalebloom *filter, uint64_t number);
int remove_number(scalebloom *filter, uint64_t number);
scalebloom *add_range(scalebloom *filter, uint64_t first, uint64_t count);
uint64_t hits_in_range(const scalebloom *filter, uint64_t first, uint64_t count);
double measured_rate(const scalebloom *filter, uint64_t probes);

#define assert_holds(filter, first, count) \
    ck_assert_uint_eq(hits_in_range(filter, first, count), count)

/* The hits are within four standard deviations above what the rate allows. */
void assert_hits_within(uint64_t hits, uint64_t probes, double rate);
#define assert_rate_holds(filter, rate, probes) \
    assert_hits_within(hits_in_range(filter, ABSENT, probes), probes, rate)

uint64_t next_random(uint64_t *state);

/* An allocator that keeps accounts, hands out dirty memory, and fails on demand. */
struct ledger {
    scalebloom_allocator allocator;
    size_t live_bytes, peak_bytes, calls;
    size_t fail_at; /* the call that fails, counted from 1; 0 for none */
};
const scalebloom_allocator *ledger_open(struct ledger *ledger);
void ledger_fail_in(struct ledger *ledger, size_t calls);

/* A poor hash: the key's first 16 bytes, cut to the hasher's width, are the digest. */
extern const scalebloom_hasher identity_hasher, narrow_hasher;

#endif

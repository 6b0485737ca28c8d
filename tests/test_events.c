/* Windows that follow the times of their events, with --time-key. */
#include "shell.h"

#include <inttypes.h>

static const struct {
    const char *time, *options;
} spellings[] = {
    {"2026-03-01T10:00:00Z", ""},
    {"2026-03-01 10:00:00", ""},
    {"2026-03-01t12:30:00.25+02:30", ""},
    {"2026-03-01 02:00:00-08", ""},
    {"2026-03-01 10:00:00.123 UTC", ""},
    {"2026-03-01 11:00:00.123 +0100", ""},
    {"3/1/2026 10:00:00.123 AM", "--time-format '%m/%d/%Y %I:%M:%S %p'"},
    {"202603011000", "--time-format %Y%m%d%H%M"},
    {"1772359200", ""},
    {"1772359200.5", ""},
    {"1772359200123", ""},
    {"1772359200123456", ""},
    {"1772359200123456789", ""},
    {"01/Mar/2026:10:00:00", "--time-format '%d/%b/%Y:%T'"},
#ifdef __GLIBC__ /* musl's strptime has no %z */
    {"01/Mar/2026:11:00:00 +0100", "--time-format '%d/%b/%Y:%T %z'"},
#endif
};

TEST_LOOP(each_spelling_gives_the_same_time, LENGTH(spellings))
{
    enter_scratch();
    setenv("time", spellings[_i].time, 1);
    setenv("options", spellings[_i].options, 1);
    assert_prints("printf 'id,t\\na,%s\\n' \"$time\" | eval TZ=JST-9 scalebloom create --window 1h "
                  "-k id --time-key t \"$options\" f\n"
                  "scalebloom info f | grep ^time",
                  "time        1772359200\n");
}

TEST(a_time_that_is_unreadable_or_late_is_refused_or_has_no_key)
{
    enter_scratch();
    assert_prints("printf 'a\\t9000\\nb\\t5400\\na\\t5399\\n\\t9000\\nc\\t2026-02-30 "
                  "10:00:00\\na\\t9001\\nd\\t9002\\n' >in",
                  "");
    assert_dies("scalebloom dedup --window 1h -k 1 --time-key 2 in",
                "in: line 3: its time, 1970-01-01 01:29:59 UTC, is more than the window");
    ck_assert_str_eq(last.out, "a\t9000\nb\t5400\n");
    assert_dies("sed 3d in | scalebloom dedup --window 1h -k 1 --time-key 2",
                "line 4: its time '2026-02-30 10:00:00' is neither");
    assert_dies("echo a 20260301100000 | scalebloom dedup --window 1h -w -k 1 --time-key 2",
                "pass --time-format");
    assert_prints("scalebloom dedup --window 1h -k 1 --time-key 2 --lenient in 2>/dev/null | cut "
                  "-f1 | tr '\\n' .",
                  "a.b.a..c.d.");
}

TEST(a_number_that_reads_as_a_date_is_refused_and_any_other_is_unix_time)
{
    enter_scratch();
    assert_prints("echo 'a 20261301' 'b 946684800000' | xargs -n2 | scalebloom dedup -c --window "
                  "1h -w -k 1 --time-key 2",
                  "2\n");
    assert_dies("echo a 20260301 | scalebloom dedup --window 1h -w -k 1 --time-key 2", "%Y%m%d");
    assert_dies("echo a 202603011000 | scalebloom dedup --window 1h -w -k 1 --time-key 2",
                "%Y%m%d");
    assert_dies("scalebloom dedup --window 1h -w -k 1 --time-key 2 --time-format '%T %Z'",
                "in place of %Z");
}

TEST(a_date_and_a_time_of_day_may_be_two_columns_of_csv)
{
    assert_prints("printf '2026-03-01,%s,a\\n' 10:00:00 '\"10:30:00\"' 18:00:00 |\n"
                  "scalebloom dedup --csv -k 3 --time-key 1-2 --window 1h",
                  "2026-03-01,10:00:00,a\n2026-03-01,18:00:00,a\n");
}

/* Each midnight of the last 360 days has a repeat that comes two seconds after its twin. */
TEST(a_log_with_no_year_lies_in_the_last_twelve_months)
{
    assert_prints(
        "today=$(($(date +%s) / 86400)); for day in $(seq $((today - 359)) $today); do\n"
        "echo @$((day * 86400 - 1)); echo @$((day * 86400 + 1)); done |\n"
        "LC_ALL=C date -u -f - '+%b %e %T up' | scalebloom dedup -c -w -k 4 --time-key 1-3 "
        "--time-format '%b %d %T' --window 1h",
        "360\n");
}

TEST(a_time_from_the_far_future_leaves_the_file_as_it_was)
{
    enter_scratch();
    assert_dies("printf '%s\\n' 'a 1772359200' 'b 9772359200' 'a 1772359202' >in\n"
                "scalebloom dedup --window 1h -w -k 1 --time-key 2 -f f in",
                "line 2: its time, 2279-09-04 00:13:20 UTC, is over a year from now");
    shell("scalebloom dedup -w -k 1 --time-key 2 -f f --lenient --keyless drop in");
    ck_assert(last.status == 0 && !*last.out);
    assert_contains(
        last.err, "1 of them came too late or too early; the latest time was 2026-03-01 10:00:02");
    assert_prints("head -2 in | scalebloom dedup -w -k 1 --time-key 2 -f f --as-is",
                  "b 9772359200\n");
}

TEST(a_file_follows_its_events_and_never_the_clock)
{
    enter_scratch();
    assert_prints(
        "echo 2020-01-01 10:00:00 up | scalebloom create --window 1h -w -k 3 --time-key 1-2 f\n"
        "echo up | scalebloom check f; printf '%s up\\n' '2020-01-01 10:59:00' '2020-01-01 "
        "11:10:00' |\n"
        "scalebloom check -w -k 3 --time-key 1-2 f",
        "up\n2020-01-01 10:59:00 up\n");
    assert_dies("echo a | scalebloom add f", "name that with --time-key");
    assert_dies("echo a | scalebloom dedup -f f --window 1h", "name that with --time-key");
    assert_dies("scalebloom create --window 1h clock; scalebloom add -k 1 --time-key 2 clock",
                "follows the clock");
    assert_dies("scalebloom dedup -k 1 --time-key 2", "needs --window");
}

#ifdef WITH_SIMDJSON
TEST(a_member_of_json_gives_the_time)
{
    enter_scratch();
    assert_prints("printf '{\"k\":1,\"m\":{\"t\":%s}}\\n' 10 20 '\"1970-06-01T00:00:00Z\"' | "
                  "scalebloom dedup -c --window 1h --json-key k --time-key m.t",
                  "2\n");
}
#endif

enum {
    EVENTS = 1000000,
    KEYS = 3000,
    HOUR = 3600,
    DAY = 24 * HOUR,
    START = 1767225600
};

/* Each row is a serial number, a key and a time that is up to ten minutes early. */
static void next_event(uint64_t *random, uint64_t serial, uint64_t *key, uint64_t *time)
{
    *key = next_random(random) % KEYS;
    *time = START + serial * 30 * DAY / EVENTS - next_random(random) % 600;
}

TEST_LOOP(a_month_of_events_agrees_with_an_exact_model, 2)
{
    enter_scratch();
    FILE *file = fopen("all", "w");
    uint64_t random = 1, key = 0, time = 0;
    for (uint64_t serial = 0; serial < EVENTS; serial++) {
        next_event(&random, serial, &key, &time);
        (void)fprintf(file, "%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\n", serial, key, time);
    }
    ck_assert_int_eq(fclose(file), 0);
    assert_prints(_i ? "split -n l/30 all day; for day in day*; do scalebloom dedup -f seen "
                       "--window 1h -k 2 --time-key 3 $day | cut -f1; done >out"
                     : "scalebloom dedup --window 1h -k 2 --time-key 3 all | cut -f1 >out",
                  "");
    struct bytes printed = read_file("out");
    static uint64_t printed_at[KEYS];
    char *next = (char *)printed.data;
    uint64_t now = 0, wrong = 0, kept = 0, wanted = strtoull(next, &next, 10);
    random = 1;
    for (uint64_t serial = 0; serial < EVENTS; serial++) {
        next_event(&random, serial, &key, &time);
        now = time > now ? time : now;
        uint64_t age = now - printed_at[key];
        wrong += serial == wanted ? age <= HOUR : age > HOUR + HOUR / 8;
        if (serial == wanted) {
            printed_at[key] = now;
            wanted = strtoull(next, &next, 10);
            kept++;
        }
    }
    ck_assert(wrong == 0 && kept > EVENTS / 2 && kept < EVENTS * 3 / 4);
    free(printed.data);
}

static void count_keys(const scalebloom *filter, void *count)
{
    *(uint64_t *)count = hits_in_range(filter, 0, 500);
}

TEST(looking_ahead_sees_keys_expire_and_changes_nothing)
{
    scalebloom *filter = growing(10, 1e-9, OPTIONS(.window = 80));
    assert_ok(scalebloom_set_time(filter, 100));
    scalebloom *before = copy_of(add_range(filter, 0, 500));
    static const uint64_t times[] = {191, 180, UINT64_MAX, 3}, held[] = {0, 500, 0, 500};
    for (size_t i = 0; i < LENGTH(times); i++) {
        uint64_t count = 1;
        scalebloom_look_ahead(filter, times[i], count_keys, &count);
        ck_assert(count == held[i] && scalebloom_equals(filter, before));
    }
    free_all(filter, before);
}

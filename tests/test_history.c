/* What dedup remembers with -f and --window: exactly what it delivered. */
#include "shell.h"

#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

TEST(lines_that_sit_unread_in_a_pipe_are_printed_by_the_next_run)
{
    enter_scratch();
    assert_prints("take() { for _ in {1..20}; do read -r line; done; echo $line; }\n"
                  "for lines in 100 300000; do rm -f f; seq $lines >in\n"
                  "scalebloom dedup -f f in | take; scalebloom dedup -f f in >rest\n"
                  "tail -n +21 in | cmp - rest; done; ls -A | xargs",
                  "20\n20\nf in rest\n");
}

TEST(lines_that_sit_unread_in_a_socket_are_printed_by_the_next_run)
{
    enter_scratch();
    int ends[2];
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    ck_assert_int_eq(dup2(ends[0], 40), 40);
    ck_assert_int_eq(dup2(ends[1], 41), 41);
    if (fork() == 0) {
        char byte = 0;
        _exit(read(41, &byte, 1) != 1);
    }
    ck_assert(close(41) == 0 && close(ends[1]) == 0);
    assert_prints("seq 3 | scalebloom dedup -f f >&40; seq 3 | scalebloom dedup -f f", "1\n2\n3\n");
}

TEST(it_says_when_it_waits_for_its_reader_and_syncs_what_was_taken_meanwhile)
{
    enter_scratch();
    assert_prints(
        "mkfifo out; seq 3 | scalebloom dedup -f f >out 2>err & exec 4<out; read -r a <&4\n"
        "await grep -q 'waiting for the reader .* last 2 lines' err\n"
        "seq 3 | scalebloom check f; cat <&4; wait $!; seq 3 | scalebloom check -c f",
        "1\n2\n3\n3\n");
}

TEST(a_slow_reader_does_not_hold_up_the_syncs)
{
    enter_scratch();
    assert_prints(
        "seq 300000 >in; mkfifo out; scalebloom dedup -f f in >out & exec 4<out\n"
        "read -r a <&4; await scalebloom check -q f in; kill -KILL $!; wait $! 2>/dev/null\n"
        "scalebloom check f in",
        "1\n");
}

TEST_LOOP(a_stop_signal_leaves_no_half_line, 3)
{
    enter_scratch();
    setenv("command", (const char *[]){"dedup -f f", "dedup", "check -v empty"}[_i], 1);
    assert_prints("scalebloom create empty; seq -f '%090g' 50000 >in; mkfifo out\n"
                  "scalebloom $command in >out & exec 4<out\n"
                  "read -r line <&4; sleep 0.3; kill $!; wait $! 2>/dev/null; echo $?\n"
                  "cat <&4 >rest; [ -s rest ] && echo $(($(wc -c <rest) % 91))",
                  "143\n0\n");
}

TEST(a_full_disk_leaves_no_half_line_and_the_next_run_goes_on_from_there)
{
    enter_scratch();
    assert_dies(
        "seq -f '%090g' 5000 >in; ulimit -f 200\n"
        "GCOV_PREFIX=$BUILD_DIR/aside GCOV_ERROR_FILE=/dev/null scalebloom dedup -f f in >out",
        "(standard output): File too large");
    assert_prints("scalebloom dedup -f f in >>out; cmp in out", "");
}

TEST(what_was_delivered_before_an_error_is_remembered)
{
    enter_scratch();
    assert_dies("seq 3 >good; printf 'LZIP\\1' >bad; scalebloom dedup -f f good bad | cat; exit "
                "$PIPESTATUS",
                "bad: it is compressed");
    ck_assert_str_eq(last.out, "1\n2\n3\n");
    assert_dies("printf '4\\tx\\n5\\n' | scalebloom dedup -f f -k 2", "line 2 has no field 2");
    assert_prints("printf '1\\nx\\n5\\n' | scalebloom dedup -f f; ls -A | xargs",
                  "5\nbad f good\n");
}

TEST_LOOP(at_its_limit_it_has_remembered_exactly_what_it_printed, 2)
{
    enter_scratch();
    setenv("scheme", _i ? "table" : "blocked", 1);
    assert_dies(
        "seq 300000 >in; scalebloom dedup -f f --scheme $scheme --max-bytes 500k in | cat >out\n"
        "exit $PIPESTATUS",
        "max_bytes");
    assert_prints("[ $(wc -l <out) -gt 25000 ] && scalebloom check f in | cmp - out", "");
}

TEST(a_new_file_is_a_small_table_with_a_seed_of_its_own)
{
    enter_scratch();
    assert_prints("for f in a b; do scalebloom dedup -f $f; [ $(wc -c <$f) -lt 16384 ]\n"
                  "scalebloom info $f | grep -E '^(hash|scheme)'; done | sort -u | cut -c-24",
                  "hash        xxh3-128, 12\nhash        xxh3-128, 12\nscheme      table\n");
    assert_prints(
        "scalebloom dedup -f c -e 1e-20 --seed 7; scalebloom dedup -f d --scheme classic\n"
        "echo x | scalebloom dedup -f d; for f in c d; do scalebloom info $f; done | "
        "grep -Eo 'seed 7$|^scheme.*'",
        "x\nscheme      blocked\nseed 7\nscheme      classic\n");
    assert_dies("scalebloom dedup -f d --scheme table", "its scheme is classic");
}

TEST(an_empty_file_is_a_missing_one_and_a_number_is_no_name)
{
    enter_scratch();
    assert_prints(
        ": >f; chmod 600 f; seq 2 | scalebloom dedup -f f; seq 3 | scalebloom dedup -f f\n"
        ": >g; echo a | scalebloom create g; stat -c %a f",
        "1\n2\n3\n600\n");
    assert_dies("scalebloom dedup -f 1,3", "pass -k 1,3");
    assert_dies("scalebloom dedup -f h >h", "h: it is also the output");
    assert_prints("scalebloom dedup -f ./1; echo a | scalebloom dedup -f 1", "a\n");
}

TEST(it_syncs_by_default_and_readers_never_wait_but_writers_do)
{
    enter_scratch();
    assert_dies(
        "mkfifo in; scalebloom dedup -f f <in >out & exec 3>in; echo a | tee a >&3\n"
        "await scalebloom check -q f a; scalebloom info f | grep -o ^journal\n"
        "scalebloom add --no-wait f a; status=$?; kill -KILL $!; wait $! 2>/dev/null; exit $status",
        "f: another command has it");
    ck_assert_str_eq(last.out, "journal\n");
    assert_prints("printf 'a\\nb\\n' | scalebloom dedup -f f; ls -A | xargs", "b\na f in out\n");
}

TEST(check_beside_a_busy_dedup_always_finds_what_it_found_before)
{
    enter_scratch();
    assert_prints("seq 200 >first; scalebloom dedup -f f first >/dev/null\n"
                  "for ((i = 1000; ; i++)); do [ -e stop ] && break; seq ${i}00 ${i}99; done |\n"
                  "scalebloom dedup -f f --checkpoint 0.001 >/dev/null &\n"
                  "for _ in {1..40}; do scalebloom check -c f first; done | uniq; : >stop; wait",
                  "200\n");
}

TEST(with_repeated_or_count_it_still_remembers_the_new_lines)
{
    enter_scratch();
    assert_prints(
        "seq 3 | scalebloom dedup -f f -c; seq 2 5 | scalebloom dedup -f f --repeated | cat\n"
        "seq 6 | scalebloom dedup -f f",
        "3\n2\n3\n6\n");
}

/* A window of 1,000 seconds that was last used `age` seconds ago, when "a" was added. */
static void save_window(const char *path, int64_t age, uint32_t flags)
{
    scalebloom *filter = growing(10, 1e-12, OPTIONS(.window = 1000, .flags = flags));
    assert_ok(scalebloom_set_time(filter, (uint64_t)(time(NULL) - age)));
    ck_assert_int_eq(scalebloom_add(filter, "a", 1), 1);
    assert_ok(scalebloom_save(filter, path, 0, &error));
    scalebloom_free(filter);
}

TEST(every_command_takes_a_window_as_of_now)
{
    enter_scratch();
    save_window("fresh", 900, SCALEBLOOM_UNIX_TIME);
    save_window("stale", 1200, SCALEBLOOM_UNIX_TIME);
    save_window("counted", 1200, 0);
    save_window("ahead", -1200, SCALEBLOOM_UNIX_TIME);
    assert_prints(
        "echo a >a; for f in fresh stale counted; do scalebloom check -c --no-verify $f a\n"
        "scalebloom info $f | awk '/^keys/ { print $2 }'; [ $f = counted ] || scalebloom dedup -f "
        "$f a a; done | xargs",
        "1 1 0 0 a 1 1\n");
    assert_dies("scalebloom dedup -f counted a", "name that with --time-key");
    assert_prints("scalebloom check --no-verify ahead a 2>/dev/null", "a\n");
    assert_prints(
        "for run in 1 2; do echo b | scalebloom dedup -f ahead a - 2>&1 | cut -c-42; done",
        "scalebloom: ahead: the clock has gone back\nb\n");
    assert_prints(
        "scalebloom convert --window 2h ahead ahead; scalebloom dedup -f ahead --window 2h a", "");
    assert_dies("scalebloom dedup -f fresh --window 1h", "is 1000, not the 3600 that was asked");
    assert_prints("scalebloom create --window 1.5h w a; scalebloom info w | grep ^window; "
                  "scalebloom check w a",
                  "window      90m\na\n");
}

TEST_LOOP(a_line_is_printed_again_a_window_after_it_was_last_printed, 2)
{
    enter_scratch();
    setenv("file", _i ? "-f f" : "", 1);
    /* The line never stops coming, so a window that each sighting renewed would never pass. */
    assert_prints(": >out; for _ in {1..500}; do echo a; sleep 0.1; [ $(wc -l <out) -ge 2 ] && "
                  "break; done |\n"
                  "scalebloom dedup --window 1s $file >out; head -2 out",
                  "a\na\n");
}

/* scalebloom dedup, and how every command reads lines. */
#include "shell.h"

TEST(it_prints_what_awk_does_across_stages_and_batches)
{
    enter_scratch();
    assert_prints("awk 'BEGIN { srand(1); for (i = 0; i < 200000; i++) print \"line\" int(rand() * "
                  "(i + 9)) }' >in\n"
                  "awk '!seen[$0]++' in >expected\n"
                  "scalebloom dedup -n 100 in | cmp - expected\n"
                  "taskset -c $(taskset -cp $$ | grep -o '[0-9]*$') scalebloom dedup --scheme "
                  "blocked in | cmp - expected\n"
                  "scalebloom dedup -n 100 -f f <in | cmp - expected",
                  "");
}

static const struct {
    const char *script, *output;
} forms[] = {
    {"printf 'a\\nb\\na\\n\\n\\nb\\n' | $d", "a\nb\n\n"},
    {"printf 'a\\r\\nb\\na\\nb\\r\\n' | $d", "a\r\nb\n"},
    {"printf 'a\\nb\\na' | $d", "a\nb\n"},
    {"printf 'a\\nb' | $d", "a\nb\n"},
    {"printf 'a\\r\\na\\r' | $d", "a\r\n"},
    {"printf 'a\\r' | $d", "a\r\n"},
    {"printf 'a\\rb\\na\\n' | $d", "a\rb\na\n"},
    {"printf '\\xef\\xbb\\xbfa\\na\\n' >1; $d 1 1", "\357\273\277a\n"},
    {"printf '\\xef\\xbb\\xbf' | $d", ""},
    {"{ printf '\\xef'; sleep 0.2; printf '\\xbb\\xbfa\\na\\n'; } | $d", "\357\273\277a\n"},
    {"printf 'a\\n\\xef\\xbb\\xbfa\\n\\xef\\xbb\\xbf' | $d", "a\n"},
    {"printf 'a\\xef\\xbb\\xbfb\\nab\\n' | $d | wc -l", "2\n"},
    {"printf 'a\\r\\r\\na\\n' | $d", "a\r\r\n"},
    {"printf a >1; printf 'b\\nab\\n' >2; echo c | $d 1 2 - 1", "a\nb\nab\nc\n"},
    {"printf 'a\\0b\\na\\0c\\na\\0b\\n\\xff\\n\\xfe\\n\\xff\\n' | $d | tr '\\0\\377\\376' 012",
     "a0b\na0c\n1\n2\n"},
    {"printf 'a\\nb\\0a\\0\\0a\\r\\0a\\nb\\0\\0c' | $d -z | tr '\\0' '|'", "a\nb|a||a\r|c|"},
    {"printf '\\xff\\xfe\\0\\xef\\xbb\\xbf\\0' | $d -z | wc -c", "7\n"},
    {"mkfifo p; { sleep 0.2; printf 'a\\na\\n' >p; } & $d p", "a\n"},
    {"$d </dev/null", ""},
    {"for n in 4095 65536 9999999; do head -c $n /dev/zero | tr '\\0' x >x\n"
     "for end in a b a; do cat x; echo $end; done; done | $d | awk '{ print length }' | xargs",
     "4096 4096 65537 65537 10000000 10000000\n"},
};

TEST_LOOP(lines_and_bytes_are_kept_apart_and_whole, 2 * LENGTH(forms))
{
    enter_scratch();
    setenv("d", _i % 2 ? "scalebloom dedup -f f" : "scalebloom dedup", 1);
    assert_prints(forms[_i / 2].script, forms[_i / 2].output);
}

TEST(the_line_limit_is_exact_and_an_endless_line_is_refused)
{
    enter_scratch();
    assert_prints("{ head -c 64M /dev/zero; printf '\\r\\n'; } | scalebloom dedup | wc -c",
                  "67108866\n");
    assert_dies("{ echo a; head -c 64M /dev/zero; echo b; } >long; scalebloom dedup long",
                "long: line 2 is longer than the limit of 64 MiB");
    assert_dies("capped 1000000 scalebloom dedup /dev/zero", "/dev/zero: line 1 is longer");
}

TEST(a_line_comes_out_as_soon_as_it_has_come_in)
{
    enter_scratch();
    assert_prints("mkfifo in out; scalebloom dedup <in >out & exec 3>in 4<out\n"
                  "printf 'a\\nb' >&3; read -r first <&4\n"
                  "printf '\\na\\n' >&3; read -r second <&4\n"
                  "exec 3>&-; wait $!; echo $first $second $?",
                  "a b 0\n");
}

TEST(a_closed_pipe_ends_it_quietly_and_a_failed_write_is_an_error)
{
    enter_scratch();
    assert_prints("seq 500000 >in; scalebloom dedup in | head -1; echo ${PIPESTATUS[0]}",
                  "1\n141\n");
    assert_prints("trap '' PIPE; scalebloom dedup -f f in | head -1; ls -A", "1\nf\nin\n");
    assert_dies("scalebloom dedup in >/dev/full", "(standard output): No space left");
    assert_dies("scalebloom dedup -f g in >&-", "(standard output): Bad file");
    assert_dies("scalebloom dedup in >>in", "in: it is also the output");
}

TEST(a_filter_file_remembers_across_runs)
{
    enter_scratch();
    assert_prints("seq 3 | scalebloom dedup -f f; seq 2 5 | scalebloom dedup --filter=f; ls -A",
                  "1\n2\n3\n4\n5\nf\n");
    assert_prints("scalebloom dedup -f empty </dev/null; scalebloom info empty | grep epsilon",
                  "epsilon     1e-12\n");
}

TEST(lines_that_were_not_written_do_not_count_as_seen)
{
    enter_scratch();
    assert_dies(
        "seq 10 | scalebloom dedup -f f; cp f before; seq 5000 | scalebloom dedup -f f >/dev/full",
        "No space");
    assert_prints("cmp f before; seq 5000 | scalebloom dedup -f f | wc -l", "4990\n");
}

TEST_LOOP(a_signal_saves_what_was_printed, 3)
{
    const char *signals[] = {"INT", "TERM", "HUP"};
    enter_scratch();
    setenv("signal", signals[_i], 1);
    assert_prints(
        "mkfifo in out; env --default-signal=HUP scalebloom dedup -f f <in >out & exec 3>in 4<out\n"
        "echo a >&3; read -r line <&4; kill -$signal $!; wait $! 2>/dev/null; [ $(kill -l $?) = "
        "$signal ] &&\n"
        "printf 'a\\nb\\n' | scalebloom dedup -f f; ls -A | xargs",
        "b\nf in out\n");
}

/* The reader stalls, so the signal finds a batch half written. */
TEST(a_signal_during_a_blocked_write_saves_exactly_the_lines_that_were_read)
{
    enter_scratch();
    assert_prints(
        "seq -f '%090g' 50000 >in; mkfifo out; scalebloom dedup -f f in >out & exec 4<out\n"
        "read -r line <&4; sleep 0.3; kill $!; wait $! 2>/dev/null\n"
        "{ echo $line; scalebloom dedup -f f in; } | cmp - in",
        "");
}

TEST(a_checkpoint_saves_while_input_is_idle_and_sigkill_loses_no_line)
{
    enter_scratch();
    assert_prints("mkfifo in; scalebloom dedup -f f --checkpoint 0.1 <in >printed & exec 3>in\n"
                  "echo a | tee a >&3; await scalebloom check -q f a; kill -KILL $!; "
                  "wait $! 2>/dev/null\n"
                  "printf 'a\\nb\\n' | scalebloom dedup -f f",
                  "b\n");
    assert_prints(
        "seq 2000000 >many; scalebloom dedup -n 1000 -f g --checkpoint 0.001 many >printed &\n"
        "await scalebloom check -q g many; kill -KILL $! 2>/dev/null; wait $! "
        "2>/dev/null\n"
        "scalebloom check g many >held; cmp -n $(wc -c <held) held printed",
        "");
}

TEST(settings_that_contradict_the_file_are_refused)
{
    enter_scratch();
    assert_prints(
        "echo a | scalebloom create -n 500 loose; echo a | scalebloom dedup -f tight --seed 0; cp "
        "loose before",
        "a\n");
    assert_dies("scalebloom dedup -f loose",
                "loose: it would drop up to 0.01 of new lines; give -e 0.01");
    assert_dies("scalebloom dedup -f loose -e 1e-6",
                "its rate is 0.01, not the 1e-06 that was asked");
    assert_dies("scalebloom dedup -f tight -e 1%", "its rate is 1e-12");
    assert_dies("scalebloom dedup -f loose -e 1% -n 501", "its n is 500");
    assert_dies("scalebloom dedup -f tight --seed 1", "its seed is 0");
    assert_dies("scalebloom dedup -f -", "regular file");
    assert_dies("scalebloom dedup --checkpoint 5", "needs -f");
    assert_prints("cmp loose before; printf 'a\\nb\\n' | scalebloom dedup -f loose -e 1% -n 500",
                  "b\n");
}

TEST(it_stops_rather_than_drop_lines_at_a_looser_rate)
{
    enter_scratch();
    assert_dies("scalebloom create --fixed -n 3 -e 1e-12 f; printf '%s\\n' 1 2 2 3 1 4 5 | "
                "scalebloom dedup -f f",
                "f: it is fixed and full, at 3 keys");
    ck_assert_str_eq(last.out, "1\n2\n3\n");
    assert_prints("seq 3 | scalebloom dedup -f f", "");
    assert_dies("seq 999 | scalebloom add --overfill f; scalebloom dedup -f f", "too full");
    assert_dies("scalebloom create --bits 9586 --hashes 7 shaped; scalebloom dedup -f shaped",
                "stores no rate");
    assert_dies("seq 2000 | scalebloom dedup -f shaped -e 1%", "full, at 999 keys");
    assert_dies("seq 9999 | scalebloom dedup -n 1 -e 1e-35 >/dev/null",
                "cannot grow: a hash of 128 bits is too narrow");
    assert_dies("seq 9999 | scalebloom dedup -n 1 -e 1e-35 -f g >/dev/null",
                "g: the filter cannot grow");
}

TEST(progress_shows_on_a_terminal_only)
{
    enter_scratch();
    assert_prints("slowly() { echo a; await test -s $1; sleep 1.2; echo b; }\n"
                  "slowly 1 | scalebloom dedup >1 & slowly 2 | scalebloom dedup >2 2>$TTY; wait",
                  "");
    assert_contains(last.terminal, "2 lines of (standard input)\r\033[K");
}

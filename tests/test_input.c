/* How the command reads: compressed files, and chunks on many threads. */
#include "common/cores.h"
#include "shell.h"

#if defined(WITH_ZLIB) && defined(WITH_ZSTD) && defined(WITH_LZMA) && defined(WITH_BZ2)
static const char *const packers[] = {"gzip", "zstd", "xz", "bzip2"};

static void use_packer(int index)
{
    enter_scratch();
    setenv("pack", packers[index], 1);
}

TEST_LOOP(a_compressed_file_gives_what_the_plain_one_does, LENGTH(packers))
{
    use_packer(_i);
    assert_prints(
        "{ echo id,n; seq -f '%g,x' 60000; } >a; { echo id,n; seq -f '%g,y' 50000 70000; } >b\n"
        "$pack -1 <a >a.z; $pack <b >b.z; scalebloom dedup --csv -k id a b >plain\n"
        "scalebloom dedup --csv -k id a.z - <b.z | cmp - plain\n"
        "cat a.z b.z | scalebloom-tiny dedup --csv -k id | cmp - plain\n"
        "$pack </dev/null | scalebloom dedup; wc -l <plain",
        "70001\n");
}

TEST_LOOP(a_cut_or_damaged_stream_is_an_error_and_half_a_line_is_no_key, LENGTH(packers))
{
    use_packer(_i);
    assert_dies("seq -f '%06g.' 99999 | $pack -1 >z; head -c -3000 z | scalebloom dedup >out",
                "stream is cut short");
    assert_prints("grep -cv '^......\\.$' out || :", "0\n");
    assert_dies("{ head -c 2000 z; echo -n damage; tail -c +2007 z; } | scalebloom create f",
                "stream is");
    assert_dies("{ cat z; echo more text after it; } | scalebloom create f", "stream is damaged");
    assert_dies("$pack <z | scalebloom create f", "compressed twice");
    assert_prints("[ ! -e f ]", "");
}

TEST(the_limits_hold_after_unpacking)
{
    enter_scratch();
    assert_dies("head -c 70M /dev/zero | tr '\\0' a | zstd -1 | scalebloom dedup",
                "limit of 64 MiB");
    assert_dies("printf '\\x28\\xb5\\x2f\\xfd\\0\\xa9\\x11\\0\\0a\\n' | scalebloom dedup",
                "or than the limit of");
    assert_prints(sizeof(size_t) > 4 ? "echo a | zstd --long=31 | scalebloom dedup"
                                     : "echo a | zstd --long=29 | scalebloom dedup",
                  "a\n");
    assert_dies("mkdir s; for i in {1..40}; do seq $i 300 >s/$i; done; zstd -q --train s/* -o d "
                "2>/dev/null\n"
                "echo a | zstd -D d | scalebloom dedup",
                "needs a dictionary");
    assert_prints("{ yes $(seq 300) 2>/dev/null || :; } | head -n 400000 | zstd -1 >z\n"
                  "capped 200000 scalebloom dedup -c z",
                  "1\n");
}

TEST(a_line_of_a_slow_compressed_pipe_is_printed_at_once)
{
    enter_scratch();
    assert_prints(
        "{ echo a | gzip; await test -s out && echo b | gzip; } | scalebloom dedup >out; cat out",
        "a\nb\n");
}
#elif !defined(WITH_ZLIB)
TEST(a_build_without_the_library_says_so)
{
    enter_scratch();
    assert_dies("echo a | gzip | scalebloom dedup", "--without-zlib");
}
#endif

TEST_LOOP(threads_and_chunks_change_neither_the_output_nor_the_error, 3)
{
    enter_scratch();
    setenv("threads", (const char *[]){"1", "2", "16"}[_i], 1);
    assert_prints(
        "awk 'BEGIN { print \"id,note\"; for (i = 0; i < 6000; i++) {\n"
        "  printf \"%s,\\\"a\\n\\\"\\\"%d,\\n\\\"\\n\", i % 7 ? i % 2000 + 0 : \"\", i } }' >in\n"
        "scalebloom dedup --threads 1 --csv -k id in >expected 2>/dev/null\n"
        "head -1501 in | scalebloom create --csv -k id f 2>/dev/null\n"
        "scalebloom check --threads 1 --csv -k id f in >held 2>/dev/null\n"
        "for command in scalebloom scalebloom-tiny; do\n"
        "  $command dedup --threads $threads --csv -k id in 2>/dev/null | cmp - expected\n"
        "  $command check --threads $threads --csv -k id f in 2>/dev/null | cmp - held\n"
        "done; wc -l <expected",
        "8575\n");
    assert_dies("{ cat in; echo 1,2,3; cat in; echo '\"'; } >bad\n"
                "scalebloom-tiny dedup --threads $threads --csv -k id bad >out",
                "bad: line 18002 has 3 fields");
    assert_prints("cmp out expected", "");
}

/* The last line comes only once the one before it has been printed. */
TEST(a_line_of_a_slow_pipe_is_printed_at_once_when_threads_run)
{
    enter_scratch();
    assert_prints("{ seq 200000; echo last; await grep -q last out && echo answered; } |\n"
                  "scalebloom dedup --threads 4 >out; wc -l <out; tail -n 1 out",
                  "200002\nanswered\n");
}

TEST(a_slow_pipe_gives_what_a_file_does)
{
    enter_scratch();
    assert_prints("{ printf 'n,\"a\\n'; sleep 0.3; printf 'b\",id\\n1,x,7\\n2,y,7\\n'; } | "
                  "scalebloom dedup -k id",
                  "n,\"a\nb\",id\n1,x,7\n");
    assert_dies("{ printf 'a\\0\\n\\0'; sleep 0.3; printf 'b\\0\\n\\0'; } | scalebloom dedup",
                "UTF-16LE");
    ck_assert_str_eq(last.out, "");
}

TEST(a_stray_quote_spoils_one_line_however_much_follows)
{
    enter_scratch();
    assert_prints("{ echo '1,a'; echo '2,\"b'; yes 3,$(seq -s. 300) 2>/dev/null | head -c 70M | "
                  "sed '$d'; } |\n"
                  "scalebloom dedup --csv -k 1 --lenient 2>/dev/null | cut -c1-3",
                  "1,a\n2,\"\n3,1\n");
}

#if defined(WITH_SIMDJSON) && defined(HAVE_PYTHON) && !defined(__SANITIZE_ADDRESS__) && \
    !defined(__SANITIZE_THREAD__)
TEST(long_records_take_no_more_memory_on_many_threads)
{
    enter_scratch();
    assert_prints(
        "head -c 16M /dev/zero | tr '\\0' x >x\n"
        "for i in {1..30}; do printf '{\"id\":%d,\"t\":\"' $i; cat x; echo '\"}'; done |\n"
        "python3 -c 'import resource, subprocess as s; s.run(\"scalebloom dedup -c --json-key id "
        "--threads 32\".split())\n"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss < 400000)'",
        "30\nTrue\n");
}
#endif

TEST(the_threads_follow_a_cgroups_quota)
{
    enter_scratch();
    size_t all = cores_usable("./");
    assert_prints("mkdir -p proc/self sys/fs/cgroup/{a/b,cpu/c}; echo 0::/a/b >proc/self/cgroup\n"
                  "echo max 100000 >sys/fs/cgroup/a/b/cpu.max",
                  "");
    ck_assert_uint_eq(cores_usable("./"), all);
    assert_prints("echo 50000 100000 >sys/fs/cgroup/a/cpu.max", "");
    ck_assert_uint_eq(cores_usable("./"), 1);
    assert_prints("echo 3:cpu,cpuacct:/c >proc/self/cgroup; cd sys/fs/cgroup/cpu/c\n"
                  "echo 100000 | tee cpu.cfs_period_us >cpu.cfs_quota_us",
                  "");
    ck_assert_uint_eq(cores_usable("./"), 1);
}

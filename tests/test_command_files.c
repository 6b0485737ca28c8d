/* What the commands do to files: which they replace, who may read them, and how full they get. */
#include "shell.h"

#include <sys/xattr.h>

TEST(an_output_is_replaced_only_if_it_is_an_input_or_forced)
{
    enter_scratch();
    assert_prints("for f in a b master; do echo $f | scalebloom create $f; done; cp master before",
                  "");
    assert_dies("scalebloom union -o master a b", "master: it exists and is not an input");
    assert_dies("scalebloom convert --to native a master", "--force");
    assert_dies("scalebloom intersect -o master a b", "--force");
    assert_prints("cmp master before; ln -s master link; scalebloom union -o link a ./master\n"
                  "printf '%s\\n' a b master >keys; scalebloom check master keys | xargs\n"
                  "scalebloom union --force -o master a b; scalebloom check master keys | xargs",
                  "a master\na b\n");
}

TEST(a_list_of_keys_is_never_replaced_by_its_own_filter)
{
    enter_scratch();
    assert_dies("echo a >k; scalebloom create --force k k",
                "k: it is both the filter and the keys");
    assert_dies("scalebloom create --force k <k", "both the filter and the keys");
    assert_prints("cat k", "a\n");
}

TEST(a_new_file_is_no_more_open_than_its_inputs)
{
    enter_scratch();
    assert_prints(
        "umask 022; for f in a b c; do scalebloom create $f; done; chmod 600 a; chmod 440 b\n"
        "scalebloom union -o ac c a; scalebloom union -o bc b c\n"
        "scalebloom convert --to native - a2 <a; scalebloom convert --to native c c2\n"
        "stat -c %a ac bc a2 c2 | xargs",
        "600 640 600 644\n");
    /* The owner may read and write, and user 1234 may read. So the mode is 640, though the group is
     * shut out. */
    static const char list[] = "\2\0\0\0\1\0\6\0\xff\xff\xff\xff\2\0\4\0\xd2\4\0\0"
                               "\4\0\0\0\xff\xff\xff\xff\x10\0\4\0\xff\xff\xff\xff"
                               "\x20\0\0\0\xff\xff\xff\xff";
    if (setxattr("c", "system.posix_acl_access", list, sizeof list - 1, 0) == 0)
        assert_prints("scalebloom convert --to native c c3; stat -c %a c c3 | xargs", "640 600\n");
    assert_dies("scalebloom convert --to dstl a never", "never: ");
    assert_prints("[ ! -e never ]", "");
}

TEST(dev_stdout_is_written_as_the_shell_opened_it)
{
    enter_scratch();
    assert_prints(
        "scalebloom create f; { echo -n x; scalebloom convert --to native f /dev/stdout; } >>out\n"
        "{ echo -n x; cat f; } | cmp - out",
        "");
}

TEST(a_fixed_filter_is_overfilled_only_on_request)
{
    enter_scratch();
    assert_dies("seq 100000 | scalebloom create --bits 8192 --hashes 4 f", "pass --overfill");
    assert_dies("seq 999999999999 2>/dev/null | scalebloom create --fixed -n 100 f",
                "f: it is fixed and full, at 202 keys");
    assert_prints(
        "ls -A; seq 1700 | scalebloom create --bits 8192 --hashes 4 f\n"
        "seq 1000 | scalebloom create --fixed -n 1000 g; seq 1000 | scalebloom add g; cp g before",
        "");
    assert_dies("seq 2000 | scalebloom add f", "f: it is fixed");
    assert_dies("seq 2000 | scalebloom add g", "g: it is fixed");
    assert_prints(
        "cmp g before; seq 2000 >k; scalebloom add --overfill g k; scalebloom check -c g k",
        "2000\n");
}

TEST(a_fixed_filter_without_n_is_sized_for_its_distinct_keys)
{
    enter_scratch();
    assert_prints("keys() { seq 70000; seq 50000; }; keys | scalebloom create --fixed -n 70k told\n"
                  "keys | scalebloom create --fixed - | cmp - told\n"
                  "scalebloom create --fixed none; scalebloom info none | grep '^n '",
                  "n           1\n");
}

TEST(max_bytes_stops_a_load_and_a_growth)
{
    enter_scratch();
    assert_dies(
        "echo a | scalebloom create -n 1 --growth 1e8 f; seq 9 | scalebloom add --max-bytes 1M f",
        "max_bytes");
    assert_prints("[ $(wc -c <f) -lt 999 ]; scalebloom create -n 1M big", "");
    assert_dies("scalebloom check --max-bytes 64k big", "big: ");
    assert_dies("scalebloom union --max-bytes 64KiB -o u big big", "max_bytes");
    assert_dies("seq 99999 | scalebloom dedup --max-bytes 0.1MB >/dev/null", "max_bytes");
}

TEST(remove_takes_back_one_add_of_each_key)
{
    enter_scratch();
    assert_prints("printf '%s\\n' a b b c >k; scalebloom create --removable f k\n"
                  "printf 'a\\nb\\n' | scalebloom remove f; scalebloom check f k | uniq | xargs\n"
                  "scalebloom info f | grep ^kind",
                  "b c\nkind        table, removable\n");
    assert_dies("scalebloom create g; scalebloom remove g k", "create --removable");
}

TEST(tables_unite_and_intersect)
{
    enter_scratch();
    assert_prints("for i in 1 2 3; do seq ${i}000 9999 | scalebloom create --scheme table -e 1e-9 "
                  "--shards 3 t$i; done\n"
                  "scalebloom union -o u t?; scalebloom intersect -o i t?; seq 9999 >k\n"
                  "scalebloom check -c u k; scalebloom check -c i k; scalebloom info i | grep -c "
                  "-e stage -e growth || :",
                  "9000\n7000\n0\n");
    assert_dies("scalebloom create c; scalebloom intersect -o x c c", "c: ");
}

TEST(estimate_gives_the_sizes_that_create_comes_to)
{
    enter_scratch();
    assert_prints("seq 500000 >k; scalebloom estimate -n 500k -e 1e-6 | tail -n +2 |\n"
                  "while read -r kind size unit bits how; do scalebloom $how -e 1e-6 $kind k\n"
                  "awk -v bits=$bits -v bytes=$(wc -c <$kind) -v kind=$kind 'BEGIN { ratio = bits "
                  "* 5e5 / 8 / bytes\n"
                  "if (ratio > 0.99 && ratio < 1.15) print kind }'; done | xargs",
                  "fixed chain table sealed\n");
}

static const struct {
    const char *start, *words;
} packed[] = {
    {"\\x04\\x22\\x4d\\x18", "lz4cat"},
    {"7z\\xbc\\xaf\\x27\\x1c", "7z x -so"},
    {"Rar!\\x1a\\x07", "unrar p"},
    {"%257sustar\\0", "tar -xOf"},
    {"PK\\x03\\x04", "unzip -p"},
    {"a\\0b\\0c\\0d\\0", "UTF-16LE"},
    {"\\xff\\xfe\\0\\0", "UTF-32"},
    {"a\\n\\xff\\xfeb\\0", "line 2 is UTF-16"},
    {"a\\xef\\xbb\\xbfb", "line 1 has a byte order mark inside it"},
};

TEST_LOOP(what_is_not_a_list_is_refused_by_name, LENGTH(packed))
{
    enter_scratch();
    setenv("start", packed[_i].start, 1);
    assert_dies("printf \"$start\\n\" | scalebloom create f", packed[_i].words);
}

TEST(a_list_is_sealed_shipped_and_updated)
{
    enter_scratch();
    assert_prints(
        "seq 50000 | scalebloom create --sealed -e 1e-6 list; [ $(wc -c <list) -lt 142000 ]\n"
        "seq 50001 51000 | scalebloom create --scheme table -e 1e-10 t\n"
        "scalebloom seal -e 1e-8 t news; scalebloom union --max-rate 1.1e-6 -o list list news\n"
        "seq 60000 | scalebloom check -c list; scalebloom info list | grep kind",
        "51000\nkind        sealed\n");
    assert_dies("echo a | scalebloom add list", "sealed");
    assert_dies("echo a | scalebloom dedup -e 1.1e-6 -f list", "sealed");
    assert_dies("scalebloom create chain; scalebloom seal chain out", "table");
    assert_prints("scalebloom estimate -n 1M --window 1d | grep -c '^window'\n"
                  "printf 'a\\na\\n' | scalebloom create --distinct - | scalebloom info - | grep "
                  "-o 'keys *2 '",
                  "1\nkeys        2 \n");
}

#ifdef SBF_INTEROP
TEST(it_makes_and_asks_other_programs_filters)
{
    enter_scratch();
    assert_prints("cd $SOURCE_DIR/tests/foreign; for name in parquet-int32 guava-text spark1-int64 "
                  "dcso-text; do\n"
                  "  type=${name#*-}; options=\"--format ${name%%[1-]*} --key-type $type\"\n"
                  "  shape='-e 0.001'; [ $type != int32 ] || shape='--bits 512 --hashes 8'\n"
                  "  scalebloom create $shape $options - $type.keys | cmp - $name.bin\n"
                  "  scalebloom check -c $options $name.bin $type.keys; done",
                  "24\n117\n44\n117\n");
}
#endif

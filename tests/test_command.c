/* The commands that work on filter files, and the command line itself. */
#include "shell.h"

TEST(check_has_greps_output_and_statuses)
{
    enter_scratch();
    assert_prints("printf 'a\\nb\\n' | scalebloom create f; printf 'a\\r\\n\\nx\\nb' >1; echo y >2",
                  "");
    assert_prints("scalebloom check f 1", "a\r\nb\n");
    assert_prints("scalebloom check -v f <1", "x\n");
    assert_prints("scalebloom check f 2; echo $?", "1\n");
    assert_prints("echo b | scalebloom check f 2 - 1", "(standard input):b\n1:a\r\n1:b\n");
    assert_prints("scalebloom check -hv f 1 2; scalebloom check -Hv f 2", "x\ny\n2:y\n");
    assert_prints("scalebloom check -c f 1 2; scalebloom check --count -v --no-verify f 1",
                  "1:2\n2:0\n1\n");
    assert_prints(
        "scalebloom check -q f 2; echo $?; yes a 2>/dev/null | scalebloom check -q f; echo $?",
        "1\n0\n");
    assert_prints("scalebloom check - 1 <f", "a\r\nb\n");
    assert_dies("scalebloom check - <f", "both");
    assert_prints(
        "printf 'a\\nb\\0' | scalebloom add -z f; printf 'a\\nb\\0c\\0' | scalebloom check -zc f",
        "1\n");
}

TEST(keys_saved_in_any_usual_way_give_the_same_filter_file)
{
    enter_scratch();
    assert_prints("seq 3000 >clean; scalebloom create -n 100 expected clean\n"
                  "sed 's/$/\\r/' clean >crlf; { printf '\\xef\\xbb\\xbf'; cat clean; } >bom\n"
                  "sed G clean >rows; head -c -1 clean >cut; { printf '\\xef\\xbb\\xbf\\r\\n'; sed "
                  "'s/$/\\r/' rows; } >all\n"
                  "sed 's/$/\\r/' crlf >crcrlf; split -l 700 clean part\n"
                  "for part in part*; do printf '\\xef\\xbb\\xbf'; cat $part; done >joined\n"
                  "for form in crlf crcrlf joined bom rows cut all; do scalebloom create -n 100 - "
                  "$form | cmp - "
                  "expected; done\n"
                  "scalebloom create -n 100 added; scalebloom add added all; cmp added expected",
                  "");
}

TEST(create_passes_on_each_setting)
{
    enter_scratch();
    assert_prints("scalebloom create -n 2.5k -e 0.7% --growth 3 --tightening 0.5 --shards 2 "
                  "--scheme classic --seed 18446744073709551615 f\n"
                  "scalebloom create --fixed --keys=1e3 --rate=1e-2 g; scalebloom create --bits 1M "
                  "--hashes 3 h\n"
                  "scalebloom create on-terminal <$TTY",
                  "");
    scalebloom *expected[] = {growing(2500, 0.007,
                                      OPTIONS(.growth = 3, .tightening = 0.5, .shards = 2,
                                              .scheme = 2, .seed = UINT64_MAX)),
                              fixed(1000, 0.01, NULL), sized(1000000, 3, NULL),
                              growing(100000, 0.01, NULL)};
    const char *names[] = {"f", "g", "h", "on-terminal"};
    for (size_t i = 0; i < LENGTH(names); i++) {
        assert_same_bytes(read_file(names[i]), bytes_of(expected[i], 0));
        scalebloom_free(expected[i]);
    }
}

static const struct {
    const char *script, *words;
} mistakes[] = {
    {"scalebloom", "no command"},
    {"scalebloom dedupe", "'dedupe' is not a command"},
    {"scalebloom add", "usage: scalebloom add"},
    {"scalebloom info f f", "usage: scalebloom info"},
    {"scalebloom add -n 5 f keys", "add has no option -n"},
    {"scalebloom add --rate=1% f keys", "no option --rate=1%"},
    {"scalebloom check --count=5 f", "--count takes no value"},
    {"scalebloom dedup -e", "--rate needs a value"},
    {"scalebloom dedup -f f -e 0.01x keys", "-e (--rate): '0.01x' is not a number"},
    {"scalebloom dedup -e nan", "'nan'"},
    {"scalebloom dedup -e inf", "'inf'"},
    {"scalebloom dedup -e -0.1", "'-0.1'"},
    {"scalebloom dedup -e 0,01", "'0,01'"},
    {"scalebloom dedup -e 1", "must be below 1"},
    {"scalebloom dedup -e 200%", "must be below 1"},
    {"scalebloom dedup -e 0", "must be above 0"},
    {"scalebloom dedup -n -1", "-n (--keys): '-1' is not a whole number"},
    {"scalebloom dedup -n 1O", "'1O'"},
    {"scalebloom dedup -n 1.5", "'1.5'"},
    {"scalebloom dedup -n ''", "''"},
    {"scalebloom dedup -n 0", "out of range"},
    {"scalebloom dedup -n 1e30", "out of range"},
    {"scalebloom dedup -n 18446744073709551616", "out of range"},
    {"scalebloom dedup -n 1e18", "past a table's limit"},
    {"scalebloom create -n 1e18 new", "n 1000000000000000000"},
    {"scalebloom dedup --c", "dedup has no option --c;"},
    {"scalebloom dedup --window 1M", "'1M' is not a whole number of seconds"},
    {"scalebloom dedup --max-bytes 1Q", "'1Q' is not a size"},
    {"scalebloom create --window 1d --removable new", "cannot be used with"},
    {"scalebloom create --scheme classic --removable new", "table"},
    {"scalebloom estimate", "needs -n"},
    {"scalebloom create --growth 1 new", "must be above 1"},
    {"scalebloom create --scheme fast new", "not one of blocked, classic"},
    {"scalebloom create --fixed new <$TTY", "needs -n"},
    {"scalebloom create --fixed -n 5 --growth 3 new", "no --growth"},
    {"scalebloom create --bits 5 new", "go together"},
    {"scalebloom create --bits 5 --hashes 1 -e 1% new", "--bits cannot be used with --rate"},
    {"scalebloom create f keys", "f: it exists"},
    {"scalebloom create --force f keys missing", "missing: No such file"},
    {"scalebloom create missing/f keys", "missing/f: cannot open its folder"},
    {"scalebloom create dangling keys", "dangling: it is a symbolic link"},
    {"scalebloom create '' keys", "name is empty"},
    {"scalebloom create - keys >$TTY", "terminal"},
    {"scalebloom add missing keys", "missing: no such filter"},
    {"scalebloom add f keys .", ".: Is a directory"},
    {"scalebloom add . keys", ".: Is a directory"},
    {"scalebloom add f f", "f: it is a filter, not lines"},
    {"scalebloom dedup f keys", "f: it is a filter, not lines"},
    {"scalebloom create --force keys f", "f: it is a filter, not lines"},
    {"printf '\\x1f\\x9d' | scalebloom create new", "it is compressed; pipe it through zcat"},
    {"scalebloom add f keys utf16", "utf16: it is UTF-16"},
    {"scalebloom add f $'\\e[31m\\n\\xc2\\x9b'", "?[31m???: No such file"},
    {"scalebloom add keys f", "keys: not a filter"},
    {"scalebloom dedup -f keys keys", "keys: not a filter"},
    {"scalebloom check keys keys", "keys: not a filter"},
    {"scalebloom check --no-verify keys keys", "keys: not a filter"},
    {"scalebloom info missing", "missing: cannot open"},
    {"head -c 200 f | scalebloom info -", "(standard input): truncated"},
    {"cat f keys | scalebloom info -", "(standard input): too long"},
    {"scalebloom info f >/dev/full", "No space"},
    /* The limit would cut a coverage build's counters short, so they go aside. */
    {"ulimit -f 1; GCOV_PREFIX=$BUILD_DIR/aside GCOV_ERROR_FILE=/dev/null scalebloom add f keys",
     "f: cannot write: File too large"},
    {"scalebloom union f f", "needs -o"},
    {"scalebloom union --overlay --max-rate 1% -o f f f", "cannot be used with"},
    {"scalebloom union -o keys f f", "keys: it exists"},
    {"scalebloom union -o f f keys", "keys: not a filter"},
    {"scalebloom convert f new", "needs --to"},
    {"scalebloom convert --to native f keys", "--force"},
    {"scalebloom convert --to dstl f f", "f: "},
};

TEST_LOOP(a_mistake_gets_one_line_and_changes_no_file, LENGTH(mistakes))
{
    enter_scratch();
    scalebloom *filter = add_range(growing(1000, 0.01, NULL), 0, 10);
    assert_ok(scalebloom_save(filter, "f", 0, &error));
    write_file("keys", "alice\nbob\ncarol\n", 16);
    write_file("utf16",
               "\xff\xfe"
               "a\0\n\0",
               6);
    assert_prints("ln -s nowhere dangling", "");
    assert_dies(mistakes[_i].script, mistakes[_i].words);
    assert_same_bytes(read_file("f"), bytes_of(filter, 0));
    assert_prints("ls -A | xargs; wc -c <keys", "dangling f keys utf16\n16\n");
    scalebloom_free(filter);
}

TEST(eight_racing_adds_lose_no_key_under_any_of_the_files_names)
{
    enter_scratch();
    assert_prints("scalebloom create -n 100 f; ln -s f link; names=(f ./f link $PWD/f)\n"
                  "for i in {0..7}; do seq ${i}00000 ${i}19999 >keys$i; done\n"
                  "for i in {0..7}; do scalebloom add ${names[i % 4]} keys$i 2>>err & done; wait; "
                  "grep -v waiting err; rm err\n"
                  "cat keys? | scalebloom check -vc f; ls -A | grep -v keys | xargs",
                  "0\nf link\n");
}

TEST(the_second_command_waits_across_checkpoints_and_says_so)
{
    enter_scratch();
    assert_prints(
        "mkfifo in; scalebloom dedup -f f --checkpoint 0.1 <in >/dev/null & exec 3>in\n"
        "echo a >&3; await test -f f; echo b | scalebloom add f 2>err 3>&- &\n"
        "await grep -q \" -> FLOCK .* $! \" /proc/locks; echo c >&3; exec 3>&-; wait\n"
        "printf '%s\\n' a b c d | scalebloom check f; grep -c 'f: waiting for another command' err",
        "a\nb\nc\n1\n");
}

TEST(a_stopped_add_leaves_the_file_as_it_was_and_nothing_else)
{
    enter_scratch();
    assert_prints("scalebloom create f; cp f before; mkfifo in; scalebloom add f in & exec 3>in\n"
                  "echo a >&3; kill $!; wait $! 2>/dev/null; echo $?; cmp f before; ls -A | xargs",
                  "143\nbefore f in\n");
}

TEST(union_keeps_the_rate_or_says_what_it_needs)
{
    enter_scratch();
    assert_prints("for i in 1 2 3; do seq ${i}00000 ${i}49999 >keys$i; scalebloom create -n 1k "
                  "plain$i keys$i\n"
                  "scalebloom create -n 1k --shards 3 shard$i keys$i; done",
                  "");
    assert_dies("scalebloom union -o out plain1 plain2", "needs a rate of 0.013");
    assert_dies("scalebloom union --overlay -o out plain1 shard1", "shards differs");
    assert_prints(
        "scalebloom union --max-rate 3% -o plain1 plain?; scalebloom union -o out shard?\n"
        "scalebloom union --overlay -o ored plain2 plain3 2>&1 | grep -c 'rate is 0\\.[0-9]'; cat "
        "keys? >keys\n"
        "for f in plain1 out; do scalebloom check -c $f keys; scalebloom info $f | grep epsilon; "
        "done\n"
        "scalebloom check -c ored keys3",
        "1\n150000\nepsilon     0.03\n150000\nepsilon     0.01\n50000\n");
}

TEST_LOOP(the_rate_that_a_refused_union_names_does_for_all_its_inputs, 2)
{
    enter_scratch();
    setenv("settings", _i ? "--fixed -n 40k" : "-n 1k", 1);
    assert_prints(
        "for i in 1 2 3 4 5 6; do seq ${i}00001 ${i}20000 | scalebloom create $settings f$i; done\n"
        "rate=$({ scalebloom union -o out f? 2>&1 || :; } | grep -o 'rate of [0-9.]*' | cut -d' ' "
        "-f3)\n"
        "scalebloom union --max-rate $rate -o out f?; seq 600001 620000 | scalebloom check -c out",
        "20000\n");
}

TEST(info_shows_the_settings_and_a_bar_for_each_stage)
{
    enter_scratch();
    shell("seq 1500 | scalebloom create -n 1000 --seed 7 f; scalebloom info f");
    const char *parts[] = {
        "format      native\n",
        "chain\nscheme      blocked",
        "xxh3-128, 128 bits, seed 7",
        "epsilon     0.01\n",
        "of 3000\n",
        "    0       1000       1000    2.1 KiB      8    0.0015  #######.............",
        "\n    1  "};
    for (size_t i = 0; i < LENGTH(parts); i++)
        assert_contains(last.out, parts[i]);
}

TEST(a_filter_with_a_programs_hasher_can_be_inspected_but_not_asked)
{
    enter_scratch();
    scalebloom_hasher hasher = identity_hasher;
    hasher.name = "a\", \"b\\";
    scalebloom *filter = fixed(10, 0.01, OPTIONS(.hasher = &hasher));
    assert_ok(scalebloom_save(filter, "f", 0, &error));
    scalebloom_free(filter);
    assert_dies("echo a | scalebloom check f", "needs the hasher");
    assert_prints("scalebloom union -o g f f; scalebloom info g | grep '^hash'",
                  "hash        a\", \"b\\, 128 bits, seed 0\n");
#ifdef SBF_INTEROP
    assert_prints("scalebloom info --json f | grep -E '\"(hash|growth|epsilon|seed)\"'",
                  "  \"hash\": \"a\\\", \\\"b\\\\\",\n  \"seed\": \"0\",\n  \"epsilon\": 0.01,\n  "
                  "\"growth\": null,\n");
#else
    assert_dies("scalebloom info --json f", "--disable-interop");
#endif
}

#ifdef SBF_INTEROP
TEST(a_file_that_is_changed_keeps_its_format)
{
    enter_scratch();
    assert_prints(
        "v=$SOURCE_DIR/tests/vectors; seq -f pub-b-%g 0 999 >keys\n"
        "head -400 keys | scalebloom create --format dstl --fixed -n 1000 d; scalebloom add d "
        "keys; cmp d $v/bloom-create.dstl\n"
        "scalebloom convert --to json d - | cmp - $v/bloom-create.json\n"
        "scalebloom convert --to native d n; scalebloom convert --to dstl n n; cmp n d\n"
        "scalebloom create --format bloomj -n 1000 j; seq -f pub-jo0-%g 0 999 | scalebloom add "
        "--format bloomj j; cmp j $v/j-optimal-1.bin\n"
        "scalebloom union --force --format bloomj -o j $v/j-union-[ab].bin; cmp j "
        "$v/j-union-ab.bin\n"
        "scalebloom union --overlay -o o $v/sc-union-[ab].dstl 2>/dev/null; cmp o "
        "$v/sc-union-ab.dstl\n"
        "echo a | scalebloom dedup -n 10 -f s --format json; echo b | scalebloom dedup -f s\n"
        "scalebloom convert --to native s t; scalebloom union --force -o s t t; head -c 17 s",
        "a\nb\n{\"$\":\"scalebloom\"");
    assert_dies("scalebloom info j", "bloomj format, which must be named");
    assert_dies("scalebloom create --format dstl --scheme classic new",
                "only the distillate scheme");
}
#endif

TEST(every_command_has_help_with_an_example_and_is_in_the_man_page)
{
    enter_scratch();
    assert_prints("scalebloom --version; scalebloom add --version",
                  "scalebloom " PACKAGE_VERSION "\nscalebloom " PACKAGE_VERSION "\n");
    assert_prints("sed 's/\\\\f.//g; s/\\\\-/-/g' $SOURCE_DIR/doc/scalebloom.1 >page\n"
                  "for c in $(scalebloom --help | awk '/^  [a-z]+  /{ print $1 }'); do scalebloom "
                  "$c --help >help\n"
                  "grep -A1 ^Example: help | grep -q \"scalebloom $c\" && echo -n \"$c \"; awk "
                  "'length > 80' help\n"
                  "for word in $c $(grep -o -- '--[a-z-]*' help); do grep -qw -- $word page || "
                  "echo missing $word; done; done",
                  "dedup create add remove check union intersect seal info convert estimate ");
}

TEST(bash_completes_commands_options_and_names)
{
    enter_scratch();
    assert_prints(". $SOURCE_DIR/tools/completion/scalebloom\n"
                  "try() { COMP_WORDS=(scalebloom \"$@\"); COMP_CWORD=$#; _scalebloom scalebloom; "
                  "echo ${COMPREPLY[*]}; }\n"
                  "try c; try check --no; try convert --to j; try create --scheme = b; try add f",
                  "create check convert\n--no-filename --no-verify\njson\nblocked bloomj\n\n");
}

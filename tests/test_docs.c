/* The manual tells the truth, and the examples run. */
#include "shell.h"

static const char *const pages[] = {"README", "doc/guide.md"};

TEST_LOOP(a_pages_programs_and_commands_print_what_it_says, LENGTH(pages))
{
    enter_scratch();
    setenv("page", pages[_i], 1);
    assert_prints("ln -s \"$BUILD_DIR/tests/bin\" examples; ln -s examples/first first\n"
                  "blocks=$(grep -cE '^```(c|console)$' \"$SOURCE_DIR/$page\")\n"
                  "[ $(\"$SOURCE_DIR/tests/run-page\" \"$SOURCE_DIR/$page\" "
                  "\"$SOURCE_DIR/examples\") = $blocks ]",
                  "");
}

TEST(every_function_documents_its_result_its_ownership_and_its_thread_safety)
{
    assert_prints("awk '/^\\/\\*\\*/ { text = \"\" } { text = text $0 } /^SCALEBLOOM_API/ {\n"
                  "if (text !~ /@threads/ || (text !~ /@return/ && $2 != \"void\") || (/\\*\\*out/ "
                  "&& text !~ /@owns/)) print; checked++ }\n"
                  "END { exit !checked }' \"$SOURCE_DIR/include/scalebloom.h\"",
                  "");
}

#ifdef CAN_DLOPEN
TEST(the_plugin_host_gets_all_its_memory_back)
{
    assert_prints("plugin_host \"$BUILD_DIR/.libs/libscalebloom.so.1\" | sed 's/[0-9]* KiB/some/'",
                  "10000 ids held in some of the host's memory\n0 bytes still lent\n");
}
#endif

TEST(the_daemon_picks_up_where_it_was_killed)
{
    enter_scratch();
    assert_prints(
        "mkfifo events; daemon seen.sbf <events >first & disown; exec 3>events\n"
        "seq 1000 >&3; synced() { [ $(seq 1000 | scalebloom check -c seen.sbf) = 1000 ]; }\n"
        "await grep -q 1000 first; await synced; kill -9 $!; await test ! -e /proc/$!\n"
        "seq 999 1001 | daemon seen.sbf",
        "handled 1001\n");
}

#if defined(WITH_SIMDJSON) && defined(WITH_UTF8PROC) && defined(WITH_ZLIB)
TEST(the_man_pages_recipes_work)
{
    enter_scratch();
    assert_prints(
        "sed -n '/^.SH EXAMPLES/,$p' \"$SOURCE_DIR/doc/scalebloom.1\" |\n"
        "sed -n '/^.nf/,/^.fi/{ /^\\./d; s/\\\\-/-/g; s/^tail -f/cat/; s/^0 [* ]*//; p; }' "
        ">recipes\n"
        "printf 'GET /\\nGET /\\n' >access.log; printf 'ERROR 1\\nfine\\n' >app.log\n"
        "printf 'email\\na@x\\n A@X\\n' >people.csv\n"
        "printf '{\"user\":{\"id\":1}}\\n{\"user\":{\"id\":1},\"n\":2}\\n' | gzip "
        ">events.jsonl.gz\n"
        "printf 'A9993E364706816ABA3E25717850C26C9CD0D89D:7\\r\\n' >leaked.txt\n"
        "seq 0 3 >small.txt; seq 2 9999 >huge.txt\n"
        "password=abc bash -e recipes; cat new.log",
        "GET /\nemail\na@x\n{\"user\":{\"id\":1}}\nleaked\n0\n1\nERROR 1\n");
}
#endif

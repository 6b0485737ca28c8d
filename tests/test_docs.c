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

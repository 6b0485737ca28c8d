/* The main of every test program. */
#include "support.h"

scalebloom_error error;

/* Long enough for an emulated CPU. It only ends a test that hangs. */
enum {
    TIMEOUT_SECONDS = 600
};

static TCase *tests;

void register_test(const TTest *test, int rounds)
{
    if (!tests)
        tests = tcase_create("all");
    tcase_add_loop_test(tests, test, 0, rounds);
}

int main(int argc, char **argv)
{
    Suite *suite = suite_create(argc ? argv[0] : "tests");
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* The command never drops a row that is not a repeat: it keeps it, or stops. */
#define _GNU_SOURCE /* F_SETLEASE */
#include "shell.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct {
    const char *input, *options;
    int status;
    const char *output, *words; /* on standard error, if not empty */
} cases[] = {
    {"id,email\\n1,\\n2,\\n3,a\\n4,a\\n5,\\n", "--csv -k email", 0, "id,email\n1,\n2,\n3,a\n5,\n",
     "3 rows had no key"},
    {"1,\\n2,a\\n3,a\\n", "--csv -k 2 --keyless drop", 0, "2,a\n", "1 row had no key"},
    {"1,a\\n2,\\n", "--csv -k 2 --keyless fail", 2, "1,a\n", "line 2 has no key"},
    {"1,\\n2,a\\n3,a\\n", "--csv -k 2 --repeated", 0, "3,a\n", "no key"},
    {"1,\\n2,\\n3,a\\n4,a\\n", "--csv -k 2 -c --stats", 0, "3\n",
     "4 rows read, 3 kept, 1 repeated, 2 without a key; "},
    {"1,,\\n2,,\\n3,a,\\n4,a,\\n", "--csv -k 2,3", 0, "1,,\n2,,\n3,a,\n", "2 rows"},
    {"1,\\n2,a\\n3,\\n4,a\\n5,\\n", "--csv -k 2 -f seen", 0, "1,\n2,a\n3,\n5,\n", "3 rows"},
    {"\\n\\na\\n", "", 0, "\na\n", ""},
    {"x\\n1,a\\n2,\"b\\n3,a\\n4,\"c\"\\n5,c,d\\n6,c\\n", "--csv -k 2 --lenient", 0,
     "x\n1,a\n2,\"b\n4,\"c\"\n5,c,d\n", "3 rows"},
    {"1,a\\n2,\"b\\n3,a\\n", "--csv -k 2 --lenient", 0, "1,a\n2,\"b\n", "1 row"},
    {"a\\nb\\n", "-k 2 --lenient", 2, "a\nb\n", "none of the 2 rows had a key"},
    {"1, \"Lee, A\", Oslo\\n2, \"Kim, A\", Lima\\n", "--csv -k 3", 0,
     "1, \"Lee, A\", Oslo\n2, \"Kim, A\", Lima\n", ""},
    {"1,Lee,Oslo\\n2,Lee, Jr,Rome\\n3,Kim, Jr,Lima\\n", "--csv -k 3", 2, "1,Lee,Oslo\n",
     "line 2 has 4 fields, but the first row has 3"},
    {"1,50;2,25\\n1,75;3,00\\n", "--csv -k 1", 2, "", "pass -d ';'"},
    {"id\\tn\\r\\n1\\t\"a\\nRegards\"\\r\\n2\\t\"b\\nRegards\"\\r\\n", "-k id", 2, "id\tn\r\n",
     "line 2 has a quoted field"},
    {"1\\t\"a \"\"b\"\"\\nRegards\"\\n", "-k 1", 2, "", "line 1 has a quoted field"},
    {"a 1\\nb 2 \"x\\nc 1 y z\\n", "-d ' ' -k 2", 0, "a 1\nb 2 \"x\n", ""},
    {"id,v\\n1,a\\nv,id\\nb,1\\nb,2\\n", "--csv -k id", 2, "id,v\n1,a\n",
     "line 3 is the header of a file with other"},
    {"id,v\\n1,a\\n\"id\",v\\r\\n2,b\\n", "--csv -k id", 0, "id,v\n1,a\n2,b\n", ""},
    {"ID; Email \\n1;a\\n2;a\\n", "--csv -k email", 0, "ID; Email \n1;a\n", ""},
    {"Email,email\\na,1\\na,2\\n", "--csv -k email", 0, "Email,email\na,1\na,2\n", ""},
    {"id,2024\\n1,2\\n", "--csv -k 2024", 2, "", "pass --header -k 2"},
    {"id,\"Last, First\"\\n1,2\\n", "--csv -k 'Last, First'", 2, "", "pass --header -k 2"},
    {"a\\rb\\rc\\rb\\r", "", 0, "a\nb\nc\n", ""},
    {"a\\rb\\rc\\r\\n", "", 2, "", "tr '\\r' '\\n'"},
    {"a\\rb\\rc\\n", "--as-is", 0, "a\rb\rc\n", ""},
    {"id, email, n\\n1, , a\\n2, , b\\n", "-k email -c", 0, "2\n", "2 rows had no key"},
    {"1\\t\\\\N\\n2\\t\\\\N\\n3\\tNA\\n4\\tNA\\n", "-k 2 --null NA -c", 0, "4\n",
     "4 rows had no key"},
    {"id,n\\r1,\"a\\nb\"\\r1,c\\r", "--csv -k id", 0, "id,n\n1,\"a\nb\"\n", ""},
    {"1%%\\r2%%\\n2%%\\n", "", 0, "1%\r2%\n2%\n", ""},
    {"Customers, May\\n1\\tLee, A\\n2\\tKim, A\\n", "-k 2", 2, "", "--skip 1"},
    {"Customers,May\\n1\\tLee,A\\n2\\tKim,A\\n", "-k 2", 2, "", "line 1 has no tab"},
    {"City, State\\nParis, TX\\nParis, ID\\n", "-k 1 --header", 2, "", "pass --csv"},
    {"n,size\\ra,5\" pipe\\rb,1\\r", "--csv -k n", 0, "n,size\na,5\" pipe\nb,1\n", ""},
    {"1,a\\rb\\n2,c\\rb\\n", "--csv -k 1", 2, "1,a\n", "line 2 has 1 field"},
    {"first,last\\nFirst,Last\\nlast,Last\\n", "--csv -k first -c", 0, "2\n", ""},
    {"word,count,,\\ncount,5,,\\n", "--csv -k word -c", 0, "1\n", ""},
    {"\"1\"\\t\"\"\\n\"2\"\\t\"\"\\n", "--csv -d '\\t' -k 2 -c", 0, "2\n", "2 rows had no key"},
    {"u1,ok\\nu2,a;b\\n", "--csv -k 1 --lenient", 2, "u1,ok\n", "line 2: its fields seem"},
    {"u2,a;b\\nu1,ok\\n", "--csv -k 1 --lenient", 2, "", "line 1: its fields seem"},
    {"a\\t1\\nno tab\\nb\\t1\\n", "-k 2 --lenient", 0, "a\t1\nno tab\n", "1 row had no key"},
    {"\\xef\\xbb\\xbfx\\t1\\ny\\t2\\xef\\xbb\\xbfz\\t3\\n", "-k 1 -c", 2, "",
     "line 2 has a byte order mark"},
    {"1,\"a\\rb\"\\r\\n2,\"a\\nb\"\\r\\n", "--csv -k 2", 0, "1,\"a\rb\"\r\n2,\"a\nb\"\r\n", ""},
    {",\\t,\\na\\tb\\n", "-d '\\t' -k 1", 0, ",\t,\na\tb\n", ""},
    {";;\\nid;v\\n1;a\\n", "-k id", 0, "id;v\n1;a\n", ""},
    {"id,v\\n1,a\\n", "-k id,typo", 2, "", "no column is named 'typo'; the header has 'id', 'v'"},
    {"\"id\"\\t\"v\"\\n\"1\"\\t\"a\"\\n", "-d '\\t' -k id", 2, "", "pass --csv -d '\\t'"},
    {"1|\"a|b\"|x\\n2|\"a|c\"|y\\n", "-d '|' -k 2", 2, "", "pass --csv -d '|'"},
    {"id, e\\n1, NA\\n2, NA\\n", "-k e --null NA -c", 0, "2\n", "2 rows had no key"},
    {"NA\\n", "--null NA", 2, "", "--null needs -k"},
    {"", "--json", 2, "", "write --json-key in full"},
    {"", "--ignore", 2, "", "write --ignore-case in full"},
#ifdef WITH_UTF8PROC
    {"\\x83\\x41\\x83\\x43\\n\\x83\\x61\\x83\\x43\\n", "-i", 2, "", "line 1: its key is not UTF-8"},
#endif
#ifdef WITH_SIMDJSON
    {"{\"a\":null}\\n{\"a\":\"null\"}\\n{\"a\":null}\\n", "--json-key a -c", 0, "3\n", "2 rows"},
    {"{\"a\":1}\\n{\"a\":1,\"b\\n", "--json-key a", 2, "{\"a\":1}\n", "line 2: bad JSON"},
    {"{\"a\":1,\"b\":{\"c\":2}\\n", "--json-key a", 2, "", "line 1: bad JSON"},
    {"{\"a\":1\\n{\"b\":1}\\n{\"a\":1}\\n{\"a\":1}\\n", "--json-key a --lenient -c", 0, "3\n",
     "2 rows"},
#endif
};

TEST_LOOP(a_row_is_kept_or_the_command_stops, LENGTH(cases))
{
    enter_scratch();
    setenv("input", cases[_i].input, 1);
    setenv("options", cases[_i].options, 1);
    shell("printf \"$input\" >in; eval scalebloom dedup \"$options\" in");
    ck_assert_msg(last.status == cases[_i].status, "status %d: %s", last.status, last.err);
    ck_assert_str_eq(last.out, cases[_i].output);
    assert_contains(last.err, cases[_i].words);
    ck_assert_msg(*cases[_i].words || !*last.err, "%s", last.err);
}

TEST(a_row_with_no_key_is_passed_over_and_not_held)
{
    enter_scratch();
    assert_prints("exec 2>/dev/null; printf '1,\\n2,a\\n' >in; scalebloom create --csv -k 2 f in\n"
                  "scalebloom info f | grep -o '^keys *1 '; scalebloom check --csv -k 2 f in\n"
                  "scalebloom check -v --csv -k 2 f in; scalebloom check -cv --csv -k 2 f in",
                  "keys        1 \n2,a\n1,\n1\n");
}

TEST(a_file_with_other_columns_is_refused_before_any_of_it_is_taken)
{
    enter_scratch();
    assert_dies("printf 'from,to\\n1,2\\n' >a; printf 'to,from\\n3,4\\n' >b\n"
                "scalebloom dedup --csv --header -f seen a b",
                "b: line 1: its header differs");
    ck_assert_str_eq(last.out, "from,to\n1,2\n");
    assert_prints("scalebloom dedup --csv --header -f seen b", "to,from\n3,4\n");
    assert_dies("scalebloom create --csv --header -k 1 f a b", "its header differs");
}

TEST(an_append_does_not_join_a_torn_line)
{
    enter_scratch();
    assert_prints("printf 'disk fu' >log; for line in 'db down' up; do\n"
                  "echo $line | scalebloom dedup -f s >>log; done; cat log",
                  "disk fu\ndb down\nup\n");
}

TEST(a_removal_that_is_run_twice_is_refused)
{
    enter_scratch();
    assert_dies("seq 100000 | scalebloom create --removable f; seq 50000 >half\n"
                "scalebloom remove f half; cp f before; scalebloom remove f half",
                "nothing was removed, and --force");
    assert_prints("cmp f before; seq 50001 100000 | scalebloom check -c f\n"
                  "scalebloom remove --force f half; ! cmp -s f before",
                  "50000\n");
}

TEST(lines_that_a_closed_socket_threw_away_are_not_remembered)
{
    enter_scratch();
    int ends[2];
    ck_assert(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    pid_t writer = fork();
    if (!writer) {
        close(ends[0]);
        dup2(ends[1], 9);
        shell("seq -w 300000 >in; scalebloom dedup -f seen in >&9");
        _exit(0);
    }
    close(ends[1]);
    char lines[10 * sizeof "000001"];
    ck_assert(recv(ends[0], lines, sizeof lines, MSG_WAITALL) == sizeof lines);
    usleep(250000);
    close(ends[0]);
    waitpid(writer, NULL, 0);
    assert_prints("[ $(scalebloom dedup -c -f seen in) -ge 299990 ]", "");
}

TEST(a_leased_input_is_waited_for)
{
    enter_scratch();
    write_file("in", "a\n", 2);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGIO);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    int file = open("in", O_RDWR | O_CLOEXEC), number = 0, status = 0;
    bool has_lease = fcntl(file, F_SETLEASE, F_WRLCK) == 0;
    pid_t reader = fork();
    if (!reader) {
        shell("scalebloom dedup in");
        _exit(last.status || strcmp(last.out, "a\n") != 0);
    }
    if (has_lease && sigwait(&signals, &number) == 0 && usleep(200000) == 0)
        fcntl(file, F_SETLEASE, F_UNLCK);
    ck_assert(waitpid(reader, &status, 0) == reader && status == 0);
}

#ifdef HAVE_PYTHON
TEST(a_job_in_the_background_stops_at_its_terminal)
{
    enter_scratch();
    assert_prints("python3 - <<'END'\n"
                  "import os, pty, signal\n"
                  "session, _ = pty.fork()\n"
                  "if not session:\n"
                  "    job = os.fork()\n"
                  "    if not job:\n"
                  "        os.setpgid(0, 0)\n"
                  "        signal.signal(signal.SIGTTIN, signal.SIG_DFL)\n"
                  "        os.execvp('scalebloom', ['scalebloom', 'create', 'f', '-'])\n"
                  "    status = os.waitpid(job, os.WUNTRACED)[1]\n"
                  "    os.kill(job, signal.SIGKILL)\n"
                  "    os._exit(os.WSTOPSIG(status) != signal.SIGTTIN)\n"
                  "print(os.waitpid(session, 0)[1])\n"
                  "END",
                  "0\n");
}
#endif

TEST(a_name_cannot_drive_the_terminal)
{
    enter_scratch();
    assert_prints("echo a | scalebloom create f; echo a >$'x\\e[2J'; scalebloom check -H f x*",
                  "x?[2J:a\n");
    assert_dies("scalebloom dedup $'a\\xe2\\x80\\xaez'", "a??"
                                                         "?z");
}

/* A save leaves the old file or the new one, whole. */
#include "shell.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

static scalebloom *old, *new;

static void start(void)
{
    enter_scratch();
    old = sample_for(0, NULL);
    new = add_range(copy_of(old), 100, 20000);
    assert_ok(scalebloom_save(old, "f", 0, &error));
}

static bool file_is(const char *path, const scalebloom *expected)
{
    scalebloom *filter = loaded(path, 0);
    bool equal = scalebloom_equals(filter, expected);
    scalebloom_free(filter);
    return equal;
}

static int wait_for(pid_t child)
{
    int status = 0;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    return status;
}

/* A limit on file size stops the save at an exact byte: by a signal, or as a full disk does. */
TEST_LOOP(a_save_cut_off_at_any_byte_leaves_the_old_file, 2)
{
    start();
    for (rlim_t limit = 0; limit < scalebloom_bits(new) / 8; limit = limit * 3 / 2 + 61) {
        pid_t child = fork();
        if (child == 0) {
            (void)signal(SIGXFSZ, _i ? SIG_IGN : SIG_DFL);
            setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
            setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit, limit});
            _exit(scalebloom_save(new, "f", 0, &error) == SCALEBLOOM_EIO &&
                          error.system_errno == EFBIG
                      ? 0
                      : 1);
        }
        int status = wait_for(child);
        ck_assert(_i ? status == 0 && files_in_scratch() == 1 : WTERMSIG(status) == SIGXFSZ);
        ck_assert(file_is("f", old) && files_in_scratch() <= 2);
    }
    assert_ok(scalebloom_save(old, "another", 0, &error));
    ck_assert_uint_eq(files_in_scratch(), 2);
    free_all(old, new);
}

TEST(a_save_killed_at_any_moment_leaves_a_whole_file)
{
    start();
    uint64_t random = 1;
    for (int round = 0; round < 40; round++) {
        pid_t child = fork();
        if (child == 0) {
            while (!scalebloom_save(new, "f", 0, NULL) && !scalebloom_save(old, "f", 0, NULL))
                continue;
            _exit(1);
        }
        usleep((useconds_t)(next_random(&random) % 8000));
        kill(child, SIGKILL);
        ck_assert_int_eq(WTERMSIG(wait_for(child)), SIGKILL);
        ck_assert(file_is("f", old) || file_is("f", new));
    }
    free_all(old, new);
}

TEST(a_refused_save_leaves_no_temporary_file)
{
    start();
    ck_assert(mkdir("folder", 0777) == 0 && symlink("loop", "loop") == 0);
    assert_fails(scalebloom_save(new, "f", 9, &error), SCALEBLOOM_EINVAL, "f: format 9");
    assert_fails(scalebloom_save(NULL, "f", 0, &error), SCALEBLOOM_EINVAL, "NULL");
    assert_fails(scalebloom_save(new, "folder", 0, &error), SCALEBLOOM_EIO, strerror(EISDIR));
    assert_fails(scalebloom_save(new, "missing/f", 0, &error), SCALEBLOOM_EIO,
                 "missing/f: cannot open its folder");
    assert_fails(scalebloom_save(new, "f/f", 0, &error), SCALEBLOOM_EIO, strerror(ENOTDIR));
    assert_fails(scalebloom_save(new, "loop", 0, &error), SCALEBLOOM_EIO, strerror(ELOOP));
    assert_fails(scalebloom_save(new, "", 0, &error), SCALEBLOOM_EIO, strerror(ENOENT));
    char long_path[PATH_MAX + 2] = {0};
    assert_fails(scalebloom_save(new, memset(long_path, 'x', PATH_MAX + 1), 0, &error),
                 SCALEBLOOM_EIO, strerror(ENAMETOOLONG));
    ck_assert(files_in_scratch() == 3 && file_is("f", old));
    free_all(old, new);
}

static mode_t mode_of(const char *path)
{
    struct stat status;
    ck_assert_int_eq(lstat(path, &status), 0);
    return status.st_mode;
}

TEST(a_save_keeps_the_mode_and_a_new_file_follows_the_umask)
{
    umask(027);
    start();
    ck_assert_uint_eq(mode_of("f") & 07777, 0640);
    ck_assert_int_eq(chmod("f", 0604), 0);
    assert_ok(scalebloom_save(new, "f", 0, &error));
    ck_assert_uint_eq(mode_of("f") & 07777, 0604);
    free_all(old, new);
}

/* Not every file system has access lists, and not every machine has setfacl. */
static bool set_up(const char *script)
{
    shell(script);
    if (last.status)
        printf("not tested here: %s", last.err);
    return last.status == 0;
}

TEST(a_save_keeps_the_access_list_and_the_attributes_and_takes_none_from_the_folder)
{
    start();
    if (set_up("cp f plain; chmod 600 f; setfacl -m u:1234:rw f && setfacl -dm u:99:rw . &&\n"
               "getfacl -n f plain >before")) {
        bool has_note = setxattr("f", "user.note", "kept", 4, 0) == 0;
        assert_ok(scalebloom_save(new, "f", 0, &error));
        assert_ok(scalebloom_save(new, "plain", 0, &error));
        assert_prints("getfacl -n f plain | diff - before", "");
        ck_assert(!has_note || getxattr("f", "user.note", NULL, 0) == 4);
    }
    free_all(old, new);
}

TEST(a_save_by_another_user_keeps_the_owners_and_the_groups_access)
{
    start();
    if (set_up("chmod 777 .; chmod 640 f; chown 1000:1000 f && setfacl -m u:1234:rw f")) {
        pid_t child = fork();
        if (child == 0)
            _exit(setgid(1234) || setuid(1234) || scalebloom_save(new, "f", 0, NULL));
        ck_assert_int_eq(wait_for(child), 0);
        assert_prints("getfacl -cn f | xargs", "user::rw- user:1000:rw- user:1234:rw- group::--- "
                                               "group:1000:r-- mask::rw- other::---\n");
    }
    free_all(old, new);
}

TEST(a_save_to_standard_output_writes_where_the_shell_left_it)
{
    start();
    ck_assert(fflush(stdout) == 0);
    pid_t child = fork();
    if (child == 0)
        _exit(!freopen("out", "w", stdout) || write(STDOUT_FILENO, "<", 1) != 1 ||
              scalebloom_save(old, "/dev/stdout", 0, NULL) || write(STDOUT_FILENO, ">", 1) != 1);
    int status = wait_for(child);
    if (access("/dev/stdout", F_OK) == 0) {
        ck_assert_int_eq(status, 0);
        assert_prints("{ printf '<'; cat f; printf '>'; } | cmp - out", "");
    }
    free_all(old, new);
}

TEST(a_save_refuses_a_read_only_file)
{
    start();
    ck_assert(chmod("f", 0444) == 0 && chmod(".", 0777) == 0);
    pid_t child = fork();
    if (child == 0) {
        /* Root may write anything. Where it cannot become another user, nothing is to be refused.
         */
        bool is_root = geteuid() == 0 && setuid(65534) != 0;
        _exit(is_root || (scalebloom_save(new, "f", 0, &error) && error.system_errno == EACCES)
                  ? 0
                  : 1);
    }
    ck_assert(wait_for(child) == 0 && file_is("f", old));
    free_all(old, new);
}

TEST(a_save_writes_through_links_even_to_a_missing_file)
{
    start();
    char absolute[PATH_MAX];
    ck_assert(mkdir("sub", 0777) == 0 && realpath("f", absolute) &&
              symlink(absolute, "sub/second") == 0);
    ck_assert(symlink("second", "sub/first") == 0 && symlink("../made", "sub/dangling") == 0);
    assert_ok(scalebloom_save(new, "sub/first", 0, &error));
    assert_ok(scalebloom_save(new, "sub/dangling", 0, &error));
    ck_assert(S_ISLNK(mode_of("sub/first")) && S_ISLNK(mode_of("sub/dangling")));
    ck_assert(file_is("f", new) && file_is("made", new));
    free_all(old, new);
}

TEST(a_links_folder_need_only_be_searchable)
{
    start();
    ck_assert(mkdir("links", 0777) == 0 && symlink("../f", "links/f") == 0);
    ck_assert(chmod("links", 0111) == 0 && chmod(".", 0777) == 0 && chmod("f", 0666) == 0);
    pid_t child = fork();
    if (child == 0)
        _exit((geteuid() == 0 && setuid(65534) != 0) || scalebloom_save(new, "links/f", 0, NULL));
    ck_assert(wait_for(child) == 0 && chmod("links", 0777) == 0 && file_is("f", new));
    free_all(old, new);
}

TEST(a_pipe_is_written_not_replaced)
{
    start();
    ck_assert_int_eq(mkfifo("pipe", 0600), 0);
    pid_t child = fork();
    if (child == 0)
        _exit(-scalebloom_save(new, "pipe", 0, NULL));
    ck_assert(file_is("pipe", new) && wait_for(child) == 0 && S_ISFIFO(mode_of("pipe")));
    free_all(old, new);
}

TEST(a_pipe_whose_reader_leaves_fails_the_save_and_spares_the_process)
{
    start();
    scalebloom *large = fixed(2000000, 0.01, NULL);
    ck_assert(mkfifo("pipe", 0600) == 0 && signal(SIGPIPE, SIG_DFL) != SIG_ERR);
    pid_t child = fork();
    if (child == 0)
        _exit(!fopen("pipe", "r"));
    assert_fails(scalebloom_save(large, "pipe", 0, &error), SCALEBLOOM_EIO, strerror(EPIPE));
    ck_assert_int_eq(wait_for(child), 0);
    free_all(old, new, large);
}

TEST(a_file_with_no_name_is_written_through_its_descriptor)
{
    start();
    FILE *file = fopen("gone", "w");
    ck_assert(file && unlink("gone") == 0);
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));
    /* Some chroots have no /proc, and so no such paths. */
    if (access("/proc/self", F_OK) == 0) {
        assert_ok(scalebloom_save(new, path, 0, &error));
        assert_ok(scalebloom_save(old, path, 0, &error));
        ck_assert(file_is(path, old));
    }
    ck_assert(files_in_scratch() == 1 && fclose(file) == 0);
    free_all(old, new);
}

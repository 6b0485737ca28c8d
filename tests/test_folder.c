/* Several processes in one folder, others who meddle with its files, and confined writers. This
 * program has its own flock, which the library calls in place of the system's. */
#define _GNU_SOURCE 1
#include "shell.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WRITERS = 4,
    /* The status of a child that this system does not let confine itself. */
    CANNOT = 77
};

static int stale_locks;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved */
int flock(int descriptor, int operation)
{
    if (!stale_locks)
        return (int)syscall(SYS_flock, descriptor, operation);
    stale_locks--;
    errno = ESTALE;
    return -1;
}

/* The races are over names, and waiting for the disk would only make them rarer. */
int fsync(int descriptor)
{
    return descriptor < 0 ? -1 : 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static scalebloom *opened(const char *path)
{
    scalebloom *filter = NULL;
    assert_ok(scalebloom_open(&filter, path, 1000, 1e-9, NULL, &error));
    return filter;
}

static void assert_file_is(const char *path, const scalebloom *filter)
{
    scalebloom *stored = loaded(path, 0);
    ck_assert(scalebloom_equals(stored, filter));
    scalebloom_free(stored);
}

/* Gives the highest of their statuses. */
static int run_children(int count, int (*work)(uint64_t child))
{
    for (int child = 0; child < count; child++)
        if (fork() == 0)
            _exit(work((uint64_t)child));
    int worst = 0;
    for (int status = 0; wait(&status) > 0;) {
        int code = WIFEXITED(status) ? WEXITSTATUS(status) : 255;
        worst = code > worst ? code : worst;
    }
    return worst;
}

static int keep_own_file(uint64_t writer)
{
    const char path[] = {(char)('a' + writer), '\0'};
    for (uint64_t round = 0; round < 2500; round++) {
        scalebloom *filter = NULL;
        if (scalebloom_open(&filter, path, 10, 1e-9, NULL, NULL) ||
            (round && !has_number(filter, writer << 32 | (round - 1))) ||
            scalebloom_clear(filter) || add_number(filter, writer << 32 | round) != 1 ||
            scalebloom_sync(filter, NULL))
            return 1;
        scalebloom_free(filter);
    }
    return 0;
}

TEST(writers_of_different_files_in_one_folder_keep_their_own)
{
    enter_scratch();
    ck_assert_int_eq(run_children(WRITERS, keep_own_file), 0);
    ck_assert_uint_eq(files_in_scratch(), WRITERS);
}

/* Each also deletes the lock file now and then, as a cleaner of old files might. */
static int share_one_file(uint64_t writer)
{
    for (uint64_t round = 0; round < 150; round++) {
        scalebloom *filter = NULL;
        if (scalebloom_open(&filter, "f", 10, 1e-9, NULL, NULL))
            return 1;
        if (round % 5 == 0)
            unlink(".f.scalebloom-lock");
        sched_yield();
        if (add_number(filter, round * WRITERS + writer) != 1 || scalebloom_sync(filter, NULL))
            return 1;
        scalebloom_free(filter);
    }
    return 0;
}

TEST(writers_of_one_file_lose_no_key)
{
    enter_scratch();
    ck_assert_int_eq(run_children(WRITERS, share_one_file), 0);
    scalebloom *filter = loaded("f", 0);
    assert_holds(filter, 0, 150 * WRITERS);
    ck_assert_uint_eq(files_in_scratch(), 1);
    scalebloom_free(filter);
}

TEST(a_turn_outlasts_its_lock_file)
{
    enter_scratch();
    scalebloom *filter = opened("f"), *second = NULL;
    assert_ok(unlink(".f.scalebloom-lock"));
    assert_fails(scalebloom_open(&second, "f", 0, 0, OPTIONS(.flags = SCALEBLOOM_NO_WAIT), &error),
                 SCALEBLOOM_EBUSY, "another writer");
    free_all(opened("g"), filter);
    scalebloom_free(opened("f"));
    ck_assert_uint_eq(files_in_scratch(), 2);
}

TEST_LOOP(a_sync_mends_a_file_that_was_written_over, 8)
{
    const char *meddling[] = {"cat early >f", "cat later >f", "cat other >f", ": >f"};
    enter_scratch();
    scalebloom *filter = opened("f"), *other = add_range(copy_of(filter), 500, 9);
    assert_ok(scalebloom_save(other, "other", 0, &error));
    assert_prints("cp f early", "");
    assert_ok(scalebloom_sync(add_range(filter, 0, 10), &error));
    assert_prints("cp f later", "");
    assert_ok(scalebloom_sync(add_range(filter, 10, 10), &error));
    assert_prints(meddling[_i / 2], "");
    assert_ok(scalebloom_sync(add_range(filter, 20, _i % 2 ? 10 : 0), &error));
    assert_file_is("f", filter);
    free_all(filter, other);
}

TEST(a_lock_that_has_gone_stale_is_taken_again)
{
    enter_scratch();
    stale_locks = 2;
    scalebloom_free(opened("f"));
    ck_assert(stale_locks == 0 && files_in_scratch() == 1);
}

static int replace_whole(void)
{
    scalebloom *filter = NULL;
    if (scalebloom_open(&filter, "f", 0, 0, NULL, &error) || scalebloom_clear(filter) ||
        add_number(filter, 7) != 1 || scalebloom_sync(filter, &error))
        return fprintf(stderr, "%s\n", error.message) > 0;
    return 0;
}

static bool write_setting(const char *path, const char *text)
{
    int file = open(path, O_WRONLY);
    return file >= 0 && write(file, text, strlen(text)) > 0 && close(file) == 0;
}

static int in_user_namespace(uint64_t child)
{
    (void)child;
    bool entered = unshare(CLONE_NEWUSER) == 0 && write_setting("/proc/self/setgroups", "deny") &&
                   write_setting("/proc/self/uid_map", "0 0 1") &&
                   write_setting("/proc/self/gid_map", "0 0 1");
    return entered ? replace_whole() : CANNOT;
}

static int without_rmdir(uint64_t child)
{
    /* The numbers are the same on every CPU, and older headers lack them. */
    enum {
        CREATE_RULESET = 444,
        RESTRICT_SELF = 446,
        REMOVE_FOLDER = 1 << 4
    };
    (void)child;
    uint64_t forbidden = REMOVE_FOLDER;
    long rules = syscall(CREATE_RULESET, &forbidden, sizeof forbidden, 0);
    bool confined = rules >= 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                    syscall(RESTRICT_SELF, rules, 0) == 0;
    return confined ? replace_whole() : CANNOT;
}

static void assert_child_passes(int (*work)(uint64_t child))
{
    int status = run_children(1, work);
    if (status == CANNOT)
        (void)fputs("this system cannot set that confinement up, so it was not tried\n", stderr);
    else
        ck_assert_int_eq(status, 0);
}

TEST_LOOP(a_confined_writer_replaces_its_file_and_lets_nobody_new_in, 3)
{
    enter_scratch();
    scalebloom_free(opened("f"));
    shell(_i == 1 ? "chmod 640 f; setfacl -m u:1234:r f" : "chmod 640 f; chgrp 1234 f");
    assert_child_passes(_i < 2 ? in_user_namespace : without_rmdir);
    struct stat status;
    ck_assert(stat("f", &status) == 0 && !(status.st_mode & S_IRWXO));
    ck_assert(_i == 1 || status.st_gid == 1234 || geteuid() || !(status.st_mode & S_IRWXG));
}

static int is_refused(const char *words)
{
    scalebloom *filter = NULL;
    return scalebloom_open(&filter, "f", 0, 0, NULL, &error) != SCALEBLOOM_EIO ||
           !strstr(error.message, words);
}

static int in_anothers_sticky_folder(uint64_t child)
{
    (void)child;
    bool ready = geteuid() == 0 && !chmod(".", 01777) && !chmod("f", 0666) && !setuid(65534);
    return ready ? is_refused("cannot replace") : CANNOT;
}

static int on_a_mounted_file(uint64_t child)
{
    (void)child;
    bool ready = !unshare(CLONE_NEWNS) && !mount("", "/", "", MS_REC | MS_PRIVATE, NULL) &&
                 !mount("f", "f", "", MS_BIND, NULL);
    return ready ? is_refused("mounted by itself") : CANNOT;
}

TEST_LOOP(a_file_that_could_not_be_replaced_is_refused_at_once, 2)
{
    enter_scratch();
    scalebloom_free(opened("f"));
    assert_child_passes(_i ? on_a_mounted_file : in_anothers_sticky_folder);
}

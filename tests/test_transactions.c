/* The calls around a turn, one rule at a time, and with each system call and allocation failing in
 * turn. This program has its own versions of the system calls that a turn makes. */
#define _GNU_SOURCE 1 /* RTLD_NEXT */
#include "workload.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static struct {
    size_t calls, fail_at, syncs;
} kernel;

/* clang-format off */
#define INTERPOSE(type, name, parameters, arguments)           \
    type name parameters                                       \
    {                                                          \
        if (++kernel.calls == kernel.fail_at) {                \
            errno = EIO;                                       \
            return -1;                                         \
        }                                                      \
        __typeof__(name) *real = NULL;                         \
        *(void **)&real = dlsym(RTLD_NEXT, SYMBOL(name));      \
        return real arguments;                                 \
    }
/* Large files rename some of them. */
#if defined __GLIBC__ && defined _FILE_OFFSET_BITS
#define SYMBOL(name) dlsym(RTLD_NEXT, #name "64") ? #name "64" : #name
#else
#define SYMBOL(name) #name
#endif
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses) */
INTERPOSE(ssize_t, pread, (int file, void *to, size_t size, off_t at), (file, to, size, at))
INTERPOSE(ssize_t, pwrite, (int file, const void *from, size_t size, off_t at), (file, from, size, at))
INTERPOSE(ssize_t, write, (int file, const void *from, size_t size), (file, from, size))
INTERPOSE(int, fstat, (int file, struct stat *out), (file, out))
INTERPOSE(int, fstatat, (int in, const char *name, struct stat *out, int flags), (in, name, out, flags))
INTERPOSE(int, flock, (int file, int how), (file, how))
INTERPOSE(int, ftruncate, (int file, off_t size), (file, size))
INTERPOSE(int, renameat, (int a, const char *from, int b, const char *to), (a, from, b, to))
INTERPOSE(int, openat, (int in, const char *name, int flags, ...), (in, name, flags, 0666))
/* clang-format on */

int fcntl(int file, int command, ...)
{
    va_list rest;
    va_start(rest, command);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (++kernel.calls == kernel.fail_at) {
        errno = EIO;
        return -1;
    }
    __typeof__(fcntl) *real = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, SYMBOL(fcntl));
    return real(file, command, argument);
}

int fsync(int descriptor)
{
    kernel.syncs++;
    errno = EIO;
    return ++kernel.calls == kernel.fail_at || descriptor < 0 ? -1 : 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses) */

static scalebloom *between_turns(int workload, const scalebloom_allocator *allocator)
{
    scalebloom_options options = *workload_options(workload);
    options.allocator = allocator;
    options.flags |= SCALEBLOOM_NO_WAIT;
    scalebloom *filter = NULL;
    assert_ok(scalebloom_open(&filter, "f", 150, 1e-4, &options, &error));
    assert_ok(scalebloom_commit(filter, &error));
    return filter;
}

static void commit_round(scalebloom *filter, int workload, uint64_t round)
{
    assert_ok(scalebloom_begin(filter, &error));
    workload_round(filter, workload, round);
    assert_ok(scalebloom_commit(filter, &error));
}

TEST_LOOP(handles_that_take_turns_end_as_one_that_did_it_all, WORKLOADS)
{
    enter_scratch();
    scalebloom *handles[] = {between_turns(_i, NULL), between_turns(_i, NULL)};
    scalebloom *twin = workload_twin(_i);
    for (uint64_t round = 1; round <= 40; round++) {
        scalebloom *writer = handles[round % 3 == 0], *reader = handles[round % 3 != 0];
        assert_ok(scalebloom_begin(reader, &error));
        workload_round(reader, _i, round + 100);
        assert_fails(scalebloom_begin(writer, &error), SCALEBLOOM_EBUSY, "another writer");
        assert_ok(scalebloom_refresh(writer, &error));
        assert_ok(scalebloom_rollback(reader, &error));
        commit_round(writer, _i, round);
        workload_round(twin, _i, round);
        assert_ok(scalebloom_refresh(reader, &error));
        ck_assert(scalebloom_equals(reader, twin) && scalebloom_equals(writer, twin));
    }
    free_all(handles[0], handles[1], twin);
    ck_assert_uint_eq(files_in_scratch(), 1);
}

TEST(what_needs_the_turn_is_refused_without_it)
{
    enter_scratch();
    scalebloom *filter = between_turns(1, NULL), *in_memory = table(10, 0.1);
    ck_assert_int_eq(add_number(filter, 1), SCALEBLOOM_EREADONLY);
    ck_assert_int_eq(scalebloom_clear(filter), SCALEBLOOM_EREADONLY);
    assert_fails(scalebloom_sync(filter, &error), SCALEBLOOM_EREADONLY, "turn");
    assert_ok(scalebloom_begin(filter, &error));
    assert_fails(scalebloom_begin(filter, &error), SCALEBLOOM_EINVAL, "its turn already");
    ck_assert_int_eq(scalebloom_begin(in_memory, NULL), SCALEBLOOM_ENOTSUP);
    ck_assert_int_eq(scalebloom_refresh(NULL, NULL), SCALEBLOOM_EINVAL);

    add_number(filter, 1);
    pid_t child = fork();
    if (child == 0) {
        bool is_refused = scalebloom_sync(filter, NULL) == SCALEBLOOM_EREADONLY &&
                          scalebloom_begin(filter, NULL) == SCALEBLOOM_EBUSY;
        scalebloom_free(filter);
        _exit(!is_refused);
    }
    int status = 1;
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
    assert_ok(scalebloom_commit(filter, &error));

    assert_ok(scalebloom_save(in_memory, "g", 0, &error));
    ck_assert_int_eq(unlink("f"), 0);
    assert_fails(scalebloom_begin(filter, &error), SCALEBLOOM_EIO, "No such file");
    scalebloom *other = growing(10, 0.1, NULL);
    assert_ok(scalebloom_save(other, "f", 0, &error));
    assert_fails(scalebloom_refresh(filter, &error), SCALEBLOOM_EMISMATCH, "another filter");
    ck_assert(has_number(filter, 1));
    free_all(filter, in_memory, other);
}

TEST(a_time_between_turns_does_not_stamp_the_keys_of_others)
{
    enter_scratch();
    scalebloom *writer = between_turns(3, NULL), *reader = between_turns(3, NULL);
    commit_round(writer, 3, 1);
    assert_ok(scalebloom_set_time(reader, 25));
    commit_round(writer, 3, 2);
    assert_ok(scalebloom_refresh(reader, &error));
    assert_ok(scalebloom_set_time(reader, 32));
    ck_assert(has_number(reader, ABSENT - 2) && !has_number(reader, ABSENT - 1));
    assert_ok(scalebloom_set_time(reader, 36));
    ck_assert(!has_number(reader, ABSENT - 2));
    free_all(writer, reader);
}

TEST_LOOP(with_nothing_to_do_there_is_no_wait_for_the_disk, WORKLOADS)
{
    enter_scratch();
    scalebloom *filter = between_turns(_i, NULL);
    commit_round(filter, _i, 1);
    kernel.syncs = 0;
    assert_ok(scalebloom_begin(filter, &error));
    assert_ok(scalebloom_commit(filter, &error));
    assert_ok(scalebloom_begin(filter, &error));
    assert_ok(scalebloom_rollback(filter, &error));
    kernel.calls = 0;
    assert_ok(scalebloom_refresh(filter, &error));
    ck_assert(kernel.syncs == 0 && kernel.calls > 0 && kernel.calls <= 3);
    scalebloom_free(filter);
}

/* A call that fails says why, and the same call then succeeds. */
static size_t twice_if_need_be(int (*call)(scalebloom *, scalebloom_error *), scalebloom *filter)
{
    error = (scalebloom_error){0};
    int status = call(filter, &error);
    if (status) {
        ck_assert_msg(error.message[0] && (status == SCALEBLOOM_EIO || status == SCALEBLOOM_ENOMEM),
                      "%d: %s", status, error.message);
        has_number(filter, 1);
        assert_ok(call(filter, &error));
    }
    return status != 0;
}

TEST_LOOP(a_failure_at_any_point_leaves_a_handle_that_can_try_again, 2 * WORKLOADS)
{
    enter_scratch();
    const int workload = _i / 2;
    size_t failures = 0, step = 0;
    for (bool was_reached = true; was_reached;) {
        unlink("f");
        struct ledger ledger;
        scalebloom *filter = between_turns(workload, ledger_open(&ledger));
        scalebloom *other = between_turns(workload, NULL), *twin = workload_twin(workload);
        /* Only the calls under test count towards the step that fails. */
        size_t *calls = _i % 2 ? &ledger.calls : &kernel.calls, made = 0;
        size_t *fail_at = _i % 2 ? &ledger.fail_at : &kernel.fail_at;
        step++;
#define TRY(call)                                                                               \
    (*calls = made, *fail_at = step, failures += twice_if_need_be(call, filter), made = *calls, \
     *fail_at = 0)
        for (uint64_t round = 4; round <= 12; round += 3) {
            commit_round(other, workload, round);
            TRY(scalebloom_refresh);
            commit_round(other, workload, round + 1);
            TRY(scalebloom_begin);
            workload_round(filter, workload, round + 100);
            TRY(scalebloom_rollback);
            TRY(scalebloom_begin);
            workload_round(filter, workload, round + 2);
            TRY(scalebloom_commit);
            for (uint64_t done = round; done <= round + 2; done++)
                workload_round(twin, workload, done);
        }
        was_reached = made >= step;
        assert_ok(scalebloom_refresh(other, &error));
        assert_holds(other, ABSENT - 12, 2);
        ck_assert(!has_number(other, ABSENT - 110) || has_number(twin, ABSENT - 110));
        ck_assert(scalebloom_equals(filter, other));
        free_all(filter, other, twin);
        ck_assert_uint_eq(ledger.live_bytes, 0);
    }
    ck_assert_uint_gt(failures, 5);
}

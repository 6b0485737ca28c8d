/* A filter in a file, under kills, power cuts and failing disks. This program has its own write,
 * pwrite, fsync and renameat, which the library calls in place of the system's. */
#include "workload.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ROUNDS = 16
};

struct event {
    enum {
        WRITE,
        SYNC,
        RENAME,
        SYNC_FOLDER,
        RETURNED
    } kind;
    int file; /* files are numbered as they are made */
    size_t offset, size;
    unsigned char *data;
};

static struct {
    bool watching;
    struct event events[2000];
    size_t count;
    size_t calls, fail_at;
    ino_t inodes[200];
    int files;
} disk;

/* A new file is written from its start, and may have the inode of one that is gone. */
static int number_of(int descriptor, bool is_new)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        abort();
    if (is_new)
        disk.inodes[disk.files++] = status.st_ino;
    int number = disk.files - 1;
    while (number >= 0 && disk.inodes[number] != status.st_ino)
        number--;
    return S_ISDIR(status.st_mode) ? -1 : number;
}

static bool fails(void)
{
    errno = disk.calls % 2 ? EIO : ENOSPC;
    return disk.watching && ++disk.calls == disk.fail_at;
}

static void note(struct event event)
{
    if (disk.watching && disk.count < LENGTH(disk.events))
        disk.events[disk.count++] = event;
}

static void note_write(int descriptor, const void *data, size_t size, off_t offset, bool is_new)
{
    static unsigned char kept[4 << 20];
    static size_t used;
    if (disk.watching && used + size <= sizeof kept) {
        note((struct event){WRITE, number_of(descriptor, is_new), (size_t)offset, size,
                            memcpy(kept + used, data, size)});
        used += size;
    }
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved */
ssize_t pwrite(int descriptor, const void *data, size_t size, off_t offset)
{
    bool failing = fails();
    int failure = errno;
    note_write(descriptor, data, size, offset, false);
    ssize_t written =
        pwritev(descriptor, &(struct iovec){(void *)data, failing ? size / 2 : size}, 1, offset);
    errno = failure;
    return failing ? -1 : written;
}

ssize_t write(int descriptor, const void *data, size_t size)
{
    if (fails())
        return -1;
    off_t offset = disk.watching ? lseek(descriptor, 0, SEEK_CUR) : 0;
    note_write(descriptor, data, size, offset, offset == 0);
    return writev(descriptor, &(struct iovec){(void *)data, size}, 1);
}

/* No test here needs a real one, and a thousand runs would take minutes. */
int fsync(int descriptor)
{
    if (fails())
        return -1;
    int number = disk.watching ? number_of(descriptor, false) : 0;
    note((struct event){.kind = number < 0 ? SYNC_FOLDER : SYNC, .file = number});
    return 0;
}

int renameat(int from_folder, const char *from, int to_folder, const char *to)
{
    if (fails())
        return -1;
    note((struct event){.kind = RENAME, .file = disk.files - 1});
    return (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, 0);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static int watched_sync(scalebloom *filter)
{
    disk.watching = true;
    int status = scalebloom_sync(filter, &error);
    note((struct event){.kind = RETURNED});
    disk.watching = false;
    return status;
}

/* Whether the filter is the twin after `round` syncs, or after one more. It frees the filter. */
static bool is_state_from(scalebloom *filter, int workload, uint64_t round, uint64_t last_round)
{
    scalebloom *twin = workload_twin(workload);
    bool equal = false;
    for (uint64_t done = 0; !equal && done <= last_round; workload_round(twin, workload, ++done))
        equal = done >= round && scalebloom_equals(filter, twin);
    free_all(filter, twin);
    return equal;
}

TEST_LOOP(a_killed_writer_leaves_the_last_sync_that_returned_or_the_next, WORKLOADS)
{
    enter_scratch();
    volatile uint64_t *returned =
        mmap(NULL, sizeof *returned, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    uint64_t random = (uint64_t)_i, rounds_seen = 0;
    for (int run = 0; run < 250; run++) {
        unlink("f");
        scalebloom_free(workload_open(_i, "f"));
        *returned = 0;
        pid_t child = fork();
        if (child == 0) {
            scalebloom *filter = NULL;
            for (int status = scalebloom_open(&filter, "f", 0, 0, NULL, NULL); !status;
                 *returned += !status) {
                workload_round(filter, _i, *returned + 1);
                status = scalebloom_sync(filter, NULL);
            }
            _exit(1);
        }
        for (uint64_t wanted = next_random(&random) % 12;
             *returned < wanted && !waitpid(child, NULL, WNOHANG);)
            usleep(20);
        usleep((useconds_t)(next_random(&random) % 200));
        int status = 0;
        ck_assert(kill(child, SIGKILL) == 0 && waitpid(child, &status, 0) == child &&
                  WIFSIGNALED(status));
        ck_assert(is_state_from(workload_open(_i, "f"), _i, *returned, *returned + 1));
        ck_assert_uint_eq(files_in_scratch(), 1);
        rounds_seen += *returned;
    }
    ck_assert_uint_gt(rounds_seen, 1000);
}

/* A write that was not synced is dropped, or has any of its bytes reach the disk. */
static void replay_write(struct bytes *image, const struct event *event, bool is_safe,
                         uint64_t *random)
{
    uint64_t fate = is_safe ? 0 : next_random(random) % 4;
    size_t end = fate == 2 ? next_random(random) % (event->size + 1) : event->size;
    for (size_t i = 0; fate != 1 && i < end; i++)
        if (fate != 3 || next_random(random) % 2)
            image->data[event->offset + i] = event->data[i];
    if (fate != 1 && event->offset + end > image->size)
        image->size = event->offset + end;
}

/* What the file's name may lead to if the power goes after this many events. */
static struct bytes after_power_cut(size_t events, uint64_t *random)
{
    int file = -1, renamed = -1;
    for (size_t i = 0; i < events; i++) {
        renamed = disk.events[i].kind == RENAME ? disk.events[i].file : renamed;
        file = disk.events[i].kind == SYNC_FOLDER ? renamed : file;
    }
    file = next_random(random) % 2 ? renamed : file;
    size_t safe = 0;
    for (size_t i = 0; i < events; i++)
        safe = disk.events[i].kind == SYNC && disk.events[i].file == file ? i : safe;
    struct bytes image = {calloc(1 << 16, 1), 0};
    bool backward = next_random(random) % 2;
    for (size_t i = 0; i < events; i++) {
        const struct event *event =
            &disk.events[i >= safe && backward ? events - 1 - (i - safe) : i];
        if (event->kind == WRITE && event->file == file)
            replay_write(&image, event, i < safe, random);
    }
    return image;
}

TEST_LOOP(a_power_cut_leaves_the_last_sync_that_returned_or_the_next, WORKLOADS)
{
    enter_scratch();
    scalebloom *filter = workload_open(_i, "f");
    /* The first file is written again, to be seen. */
    assert_ok(scalebloom_clear(filter));
    assert_ok(watched_sync(filter));
    size_t first = disk.count;
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        workload_round(filter, _i, round);
        assert_ok(watched_sync(filter));
        if (round % 5 == 0) {
            scalebloom_free(filter);
            filter = workload_open(_i, "f");
        }
    }
    uint64_t random = (uint64_t)_i, returned = 0;
    for (size_t events = first; events <= disk.count; events++) {
        returned += events > first && disk.events[events - 1].kind == RETURNED;
        for (int variant = 0; variant < 24; variant++) {
            struct bytes image = after_power_cut(events, &random);
            ck_assert_msg(is_state_from(from_bytes(image, 0), _i, returned, returned + 1),
                          "after event %zu", events);
            free(image.data);
        }
    }
    ck_assert(returned == ROUNDS && disk.files > 2 && disk.count < LENGTH(disk.events));
    scalebloom_free(filter);
}

TEST_LOOP(a_sync_that_fails_at_any_call_leaves_the_last_state_and_can_be_tried_again, WORKLOADS)
{
    enter_scratch();
    size_t failures = 1;
    for (size_t call = 1; failures == call; call++) {
        unlink("f");
        scalebloom *filter = workload_open(_i, "f");
        disk.calls = disk.count = 0;
        disk.files = 0;
        disk.fail_at = call;
        for (uint64_t round = 1; round <= 9; round++) {
            workload_round(filter, _i, round);
            if (watched_sync(filter) != 0) {
                failures++;
                ck_assert(error.code == SCALEBLOOM_EIO &&
                          strstr(error.message, strerror(error.system_errno)));
                bool was_replaced = strstr(error.message, "sync its folder") != NULL;
                ck_assert(is_state_from(loaded("f", 0), _i, round - !was_replaced,
                                        round - !was_replaced));
                assert_ok(watched_sync(filter));
            }
            ck_assert(is_state_from(loaded("f", 0), _i, round, round));
        }
        scalebloom_free(filter);
        ck_assert_uint_eq(files_in_scratch(), 1);
    }
    ck_assert_uint_gt(failures, 45);
}

TEST(a_sync_of_a_thousand_keys_writes_them_and_little_else)
{
    enter_scratch();
    scalebloom *filter = NULL;
    assert_ok(scalebloom_open(&filter, "f", 5000000, 0.01, NULL, &error));
    for (uint64_t round = 0; round < 3; round++) {
        disk.count = 0;
        assert_ok(watched_sync(add_range(filter, 1000 * round, 1000)));
        size_t written = 0;
        for (size_t i = 0; i < disk.count; i++)
            written += disk.events[i].size;
        ck_assert(written > 16000 && written < 16200);
    }
    disk.count = 0;
    assert_ok(watched_sync(add_range(filter, 0, 3000)));
    ck_assert_uint_eq(disk.count, 1);
    scalebloom_free(filter);
}

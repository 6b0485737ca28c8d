/* A save holds a lock on its temporary file. One that nobody has locked was left by a save that
 * was killed, and since the names are few and known, the next save in the folder can find it. */
#define _GNU_SOURCE 1 /* O_NOATIME */
#include "io/replace.h"

#include "base/error.h"
#include "io/access.h"
#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    /* Saves into one folder at one time. */
    MAX_TEMPORARIES = 65536,
    /* The search for leftovers ends after this many unused names in a row. */
    UNUSED_NAMES = 16
};

static int write_file(void *context, const void *data, size_t size)
{
    return sbf_file_write(*(int *)context, data, size, SBF_AT_OWN_OFFSET);
}

/* SIGPIPE would end the caller's process, where EPIPE ends only the save. */
static int write_without_sigpipe(void *context, const void *data, size_t size)
{
    sigset_t sigpipe, before;
    sigemptyset(&sigpipe);
    sigaddset(&sigpipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &sigpipe, &before);
    int failure = write_file(context, data, size);
    if (failure == EPIPE && !sigismember(&before, SIGPIPE))
        sigtimedwait(&sigpipe, NULL, &(struct timespec){0, 0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure;
}

/* Opening a standard or appending descriptor anew would cut off what it has been given so far. */
static int open_stream(const struct sbf_place *place)
{
    int number = place->is_open_file ? (int)strtol(place->name, NULL, 10) : -1;
    struct stat named, own;
    if (fstat(number, &own) == 0 && fstatat(place->folder, place->name, &named, 0) == 0 &&
        own.st_dev == named.st_dev && own.st_ino == named.st_ino &&
        (number <= STDERR_FILENO || fcntl(number, F_GETFL) & O_APPEND))
        return fcntl(number, F_DUPFD_CLOEXEC, 0);
    return sbf_file_open(place->folder, place->name, O_WRONLY | O_TRUNC);
}

static const char *name_temporary(struct sbf_replacement *replacement, int number)
{
    (void)snprintf(replacement->temporary, sizeof replacement->temporary, ".scalebloom-%d.tmp",
                   number);
    return replacement->temporary;
}

static void remove_leftovers(struct sbf_replacement *replacement)
{
    int folder = replacement->place->folder;
    for (int number = 0, unused = 0; unused < UNUSED_NAMES && number < MAX_TEMPORARIES; number++) {
        const char *name = name_temporary(replacement, number);
        int file = sbf_file_open(folder, name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK);
        unused = file < 0 ? unused + 1 : 0;
        if (file < 0)
            continue;
        if (flock(file, LOCK_EX | LOCK_NB) == 0 && sbf_place_holds(folder, name, file))
            unlinkat(folder, name, 0);
        close(file);
    }
}

static int create_temporary(struct sbf_replacement *replacement, mode_t mode,
                            scalebloom_error *error)
{
    int folder = replacement->place->folder;
    remove_leftovers(replacement);
    for (int number = 0; number < MAX_TEMPORARIES; number++) {
        const char *name = name_temporary(replacement, number);
        int file = openat(folder, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (file < 0 && errno != EEXIST)
            break;
        if (file < 0)
            continue;
        /* Until it is locked, another save may take it for a leftover. */
        bool taken = flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
        if (!taken && sbf_place_holds(folder, name, file)) {
            replacement->file = file;
            return 0;
        }
        close(file);
    }
    return SBF_FAIL_SYSTEM(error, "create a file in its folder", errno);
}

static int begin_over(struct sbf_replacement *replacement, const scalebloom_allocator *allocator,
                      scalebloom_error *error)
{
    /* Opened to write, since a rename would pay no heed to the file's own permissions. */
    int old = sbf_file_open(replacement->place->folder, replacement->place->name, O_WRONLY);
    if (old < 0)
        return SBF_FAIL_SYSTEM(error, "write", errno);
    int status = create_temporary(replacement, S_IRUSR | S_IWUSR, error);
    if (!status)
        status = sbf_inherit_access(replacement->file, old, allocator, error);
    close(old);
    return status && replacement->file >= 0 ? sbf_replacement_end(replacement, status, error)
                                            : status;
}

int sbf_replacement_begin(struct sbf_replacement *replacement, const struct sbf_place *place,
                          const scalebloom_allocator *allocator, scalebloom_error *error)
{
    *replacement = (struct sbf_replacement){
        .sink = {write_file, &replacement->file, 0}, .place = place, .file = -1};
    struct stat old;
    if (fstatat(place->folder, place->name, &old, 0) != 0)
        return create_temporary(replacement, 0666, error);
    if (S_ISREG(old.st_mode) && !place->is_open_file)
        return begin_over(replacement, allocator, error);
    replacement->sink.write = write_without_sigpipe;
    replacement->file = open_stream(place);
    return replacement->file < 0 ? SBF_FAIL_SYSTEM(error, "open", errno) : 0;
}

int sbf_replacement_end(struct sbf_replacement *replacement, int status, scalebloom_error *error)
{
    const struct sbf_place *place = replacement->place;
    if (!status)
        status = sbf_file_sync(replacement->file, "sync", error);
    /* The file is closed last, so that it is locked for as long as it has its temporary name. If
     * someone has deleted it all the same, that name may be another writer's by now. */
    if (*replacement->temporary) {
        bool has_name = sbf_place_holds(place->folder, replacement->temporary, replacement->file);
        if (!status && !has_name)
            status = SBF_FAIL_SYSTEM(error, "replace it, since its temporary file is gone", ENOENT);
        if (!status && renameat(place->folder, replacement->temporary, place->folder, place->name))
            status = SBF_FAIL_SYSTEM(error, "replace", errno);
        if (!status)
            status = sbf_file_sync(place->folder, "sync its folder", error);
        else if (has_name)
            unlinkat(place->folder, replacement->temporary, 0);
    }
    close(replacement->file);
    return status;
}

int sbf_replacement_check_kind(const struct sbf_place *place, scalebloom_error *error)
{
    struct stat status;
    bool exists = fstatat(place->folder, place->name, &status, 0) == 0;
    if (exists && S_ISDIR(status.st_mode))
        return SBF_FAIL_SYSTEM(error, "open", EISDIR);
    if (exists && (place->is_open_file || !S_ISREG(status.st_mode)))
        return SBF_FAIL(error, SCALEBLOOM_EINVAL,
                        "a filter that is to be changed must be a regular file");
    return 0;
}

/* In a sticky folder a file is replaced only by the folder's owner, or by those who may open the
 * file with O_NOATIME: its own owner, and the privileged. */
static bool is_anothers_in_sticky_folder(const struct sbf_place *place)
{
    struct stat folder;
    if (fstat(place->folder, &folder) != 0 || !(folder.st_mode & S_ISVTX) ||
        folder.st_uid == geteuid())
        return false;
    int file = sbf_file_open(place->folder, place->name, O_WRONLY | O_NOATIME);
    if (file >= 0)
        close(file);
    return file < 0 && errno == EPERM;
}

/* Where the system cannot tell, the first replacement fails instead. */
static bool is_mounted(const struct sbf_place *place)
{
    /* The kernel's struct statx, which musl has only from 1.2.5 on. */
    const uint64_t is_mount_root = 0x2000;
    struct {
        uint64_t first, attributes, rest[30];
    } status = {0};
    return syscall(SYS_statx, place->folder, place->name, 0, 0, &status) == 0 &&
           status.attributes & is_mount_root;
}

int sbf_replacement_try(const struct sbf_place *place, const scalebloom_allocator *allocator,
                        scalebloom_error *error)
{
    struct sbf_replacement replacement;
    int status = sbf_replacement_begin(&replacement, place, allocator, error);
    if (status)
        return status;
    sbf_replacement_end(&replacement, SCALEBLOOM_EIO, NULL);
    if (is_anothers_in_sticky_folder(place))
        return SBF_FAIL_SYSTEM(error, "replace", EPERM);
    if (is_mounted(place))
        return SBF_FAIL_SYSTEM(error, "replace a file that is mounted by itself; mount its folder",
                               EBUSY);
    return 0;
}

#include "format/replace.h"

#include "error.h"
#include "format/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40,
    NAME_ATTEMPTS = 100
};

static int write_descriptor(void *context, const void *data, size_t size)
{
    for (size_t at = 0; at < size;) {
        ssize_t count = write(*(int *)context, (const char *)data + at,
                              sbf_at_most(size - at, SBF_MAX_TRANSFER));
        if (count < 0 && errno != EINTR)
            return errno;
        at += count < 0 ? 0 : (size_t)count;
    }
    return 0;
}

/* SIGPIPE would end the caller's process, where EPIPE ends only the save. */
static int write_without_sigpipe(void *context, const void *data, size_t size)
{
    sigset_t sigpipe, before;
    sigemptyset(&sigpipe);
    sigaddset(&sigpipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &sigpipe, &before);
    int failure = write_descriptor(context, data, size);
    if (failure == EPIPE && !sigismember(&before, SIGPIPE))
        sigtimedwait(&sigpipe, NULL, &(struct timespec){0, 0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure;
}

static bool is_missing(const char *path)
{
    struct stat status;
    return stat(path, &status) != 0 && errno == ENOENT;
}

static char *last_component(char *path)
{
    char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Unlike realpath, this also follows a link to a file that is not there yet. Returns an errno. */
static int follow_links(char *resolved, const char *path)
{
    if (snprintf(resolved, PATH_MAX, "%s", path) >= PATH_MAX)
        return ENAMETOOLONG;
    for (int links = 0; links < MAX_LINKS; links++) {
        char target[PATH_MAX];
        ssize_t length = readlink(resolved, target, sizeof target);
        if (length < 0)
            return errno == EINVAL || errno == ENOENT ? 0 : errno;
        char *tail = target[0] == '/' ? resolved : last_component(resolved);
        if (tail - resolved + length >= PATH_MAX)
            return ENAMETOOLONG;
        memcpy(tail, target, (size_t)length);
        tail[length] = '\0';
    }
    return ELOOP;
}

static int open_folder(struct sbf_replacement *replacement, scalebloom_error *error)
{
    char *name = last_component(replacement->path);
    const char *folder = name == replacement->path       ? "."
                         : name == replacement->path + 1 ? "/"
                                                         : replacement->path;
    if (name != replacement->path)
        name[-1] = '\0';
    replacement->name = name;
    replacement->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return replacement->folder < 0 ? SBF_FAIL_SYSTEM(error, "open its folder", errno) : 0;
}

/* Not mkstemp, whose mode ignores the umask; and the umask cannot be read without changing it. */
static int create_temporary(struct sbf_replacement *replacement, mode_t mode,
                            scalebloom_error *error)
{
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        struct timespec now = {0, 0};
        clock_gettime(CLOCK_REALTIME, &now);
        (void)snprintf(replacement->temporary, sizeof replacement->temporary,
                       ".scalebloom-%x-%x.tmp", (unsigned)getpid(),
                       (unsigned)(now.tv_nsec + attempt));
        replacement->file = openat(replacement->folder, replacement->temporary,
                                   O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (replacement->file >= 0)
            return 0;
        if (errno != EEXIST)
            break;
    }
    return SBF_FAIL_SYSTEM(error, "create a file in its folder", errno);
}

static int inherit_access(int file, const struct stat *old, scalebloom_error *error)
{
    /* Only root may give a file away, but a member of its group may keep the group. Rights that
     * were the old owner's or group's do not pass to another. */
    mode_t mode = old->st_mode & 07777;
    if (fchown(file, old->st_uid, (gid_t)-1) != 0)
        mode &= ~(mode_t)S_ISUID;
    if (fchown(file, (uid_t)-1, old->st_gid) != 0)
        mode &= ~(mode_t)(S_ISGID | (S_IRWXG & ~(mode << 3)));
    /* EPERM is from file systems that have no modes. */
    return fchmod(file, mode) != 0 && errno != EPERM
               ? SBF_FAIL_SYSTEM(error, "keep its mode", errno)
               : 0;
}

int sbf_replacement_begin(struct sbf_replacement *replacement, const char *path,
                          scalebloom_error *error)
{
    replacement->sink = (struct sbf_sink){write_descriptor, &replacement->file, 0};
    replacement->file = replacement->folder = -1;
    int failure = follow_links(replacement->path, path);
    if (failure)
        return SBF_FAIL_SYSTEM(error, "follow the path", failure);
    struct stat old;
    bool exists = stat(path, &old) == 0;
    /* A file that is reached only through /dev/fd has no name to be replaced under. */
    if (exists && (!S_ISREG(old.st_mode) || is_missing(replacement->path))) {
        replacement->sink.write = write_without_sigpipe;
        replacement->file = sbf_file_open(path, O_WRONLY | O_TRUNC);
        return replacement->file < 0 ? SBF_FAIL_SYSTEM(error, "open", errno) : 0;
    }
    /* A rename would pay no heed to the file's own permissions. */
    if (exists && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0)
        return SBF_FAIL_SYSTEM(error, "write", errno);
    int status = open_folder(replacement, error);
    if (!status)
        status = create_temporary(replacement, exists ? 0600 : 0666, error);
    if (!status && exists)
        status = inherit_access(replacement->file, &old, error);
    return status ? sbf_replacement_end(replacement, status, error) : 0;
}

/* EINVAL means that there is nothing to sync, as with a pipe. */
static int sync_descriptor(int descriptor, const char *doing, scalebloom_error *error)
{
    while (fsync(descriptor) != 0 && errno != EINVAL)
        if (errno != EINTR)
            return SBF_FAIL_SYSTEM(error, doing, errno);
    return 0;
}

int sbf_replacement_end(struct sbf_replacement *replacement, int status, scalebloom_error *error)
{
    int folder = replacement->folder;
    if (!status)
        status = sync_descriptor(replacement->file, "sync", error);
    if (replacement->file >= 0 && close(replacement->file) != 0 && !status && errno != EINTR)
        status = SBF_FAIL_SYSTEM(error, "close", errno);
    if (folder < 0)
        return status;
    if (!status && renameat(folder, replacement->temporary, folder, replacement->name) != 0)
        status = SBF_FAIL_SYSTEM(error, "replace", errno);
    if (!status)
        status = sync_descriptor(folder, "sync its folder", error);
    else if (replacement->file >= 0)
        unlinkat(folder, replacement->temporary, 0);
    close(folder);
    return status;
}

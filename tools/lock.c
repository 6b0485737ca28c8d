/* A save replaces the filter's inode, so the lock is on a hidden file beside it. Its holder removes
 * that file, and so whoever gets the lock next checks that it is still the one at the path. */
#include "lock.h"

#include "report.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Leaves room in NAME_MAX. Names that are alike this far only share their turns. */
enum {
    NAME_KEPT = 200
};

static char lock_path[PATH_MAX + 32];
static volatile sig_atomic_t held;

/* Every name of one file must lead to one lock. */
static void choose_lock_path(const char *path)
{
    char resolved[PATH_MAX];
    struct stat status;
    const char *real = realpath(path, resolved) ? resolved : path;
    if (real == path && lstat(path, &status) == 0)
        die("%s: it is a symbolic link that leads to no file", path);
    const char *name = strrchr(real, '/') ? strrchr(real, '/') + 1 : real;
    if (snprintf(lock_path, sizeof lock_path, "%.*s.%.*s.scalebloom-lock", (int)(name - real), real,
                 NAME_KEPT, name) >= (int)sizeof lock_path)
        die("%s: %s", path, strerror(ENAMETOOLONG));
}

static bool try_turn(const char *path, bool *told)
{
    int file = open(lock_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (file < 0)
        die("%s: cannot create a file in its folder: %s", path, strerror(errno));
    /* So that other users who may change the filter can wait here too. */
    struct stat ours, current;
    if (fstat(file, &ours) != 0)
        die("%s: cannot lock: %s", path, strerror(errno));
    if (S_ISREG(ours.st_mode) && ours.st_nlink == 1 && ours.st_size == 0)
        fchmod(file, 0666);
    if (flock(file, LOCK_EX | LOCK_NB) != 0) {
        if (errno == EWOULDBLOCK && !*told && isatty(STDERR_FILENO))
            report_warning("%s: waiting for another command to finish with it", path);
        *told = true;
        if (flock(file, LOCK_EX) != 0)
            die("%s: cannot lock: %s", path, strerror(errno));
    }
    if (stat(lock_path, &current) == 0 && current.st_dev == ours.st_dev &&
        current.st_ino == ours.st_ino)
        return true;
    close(file);
    return false;
}

void lock_acquire(const char *path)
{
    choose_lock_path(path);
    bool told = false;
    while (!try_turn(path, &told))
        continue;
    held = true;
    (void)atexit(lock_release);
}

void lock_release(void)
{
    if (!held)
        return;
    /* First, since removing the path twice could take the next holder's file. */
    held = false;
    unlink(lock_path);
}

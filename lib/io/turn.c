/* A turn is a lock on a hidden file beside the filter's, since a save replaces that one. The last
 * holder removes the hidden file, and so whoever gets the lock next checks that it is still in
 * place.
 *
 * Anyone may delete that file, though. So the holder also leaves a sign that has no name to delete:
 * a lock on one byte of the folder. A folder takes only read locks, which can be seen but not
 * waited for, and that is why the hidden file is needed too. */
#define _GNU_SOURCE 1 /* F_OFD_SETLK */
#include "io/turn.h"

#include "base/error.h"
#include "base/xxh3.h"
#include "io/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    /* Leaves room in NAME_MAX. Names that are alike this far only share their turns. */
    NAME_KEPT = 200,
    NAP_NANOSECONDS = 5000000,
    /* Each time means that a holder has left, so only a broken server reaches this. */
    MAX_STALE_LOCKS = 10000
};

static const char *lock_name(char name[NAME_MAX + 1], const struct sbf_place *place)
{
    (void)snprintf(name, NAME_MAX + 1, ".%.*s.scalebloom-lock", NAME_KEPT, place->name);
    return name;
}

static int fail_busy(scalebloom_error *error)
{
    return SBF_FAIL(error, SCALEBLOOM_EBUSY, "another writer has it");
}

/* A lock goes to whoever asks first once it is free, which would mostly be the writer that has just
 * let it go. So a waiter holds one byte of the file too, and that writer must wait for the byte. */
static int wait_in_line(int file, uint32_t flags)
{
    struct flock byte = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1};
    bool waits = !(flags & SCALEBLOOM_NO_WAIT), stops = flags & SCALEBLOOM_INTERRUPTIBLE;
    while (waits && fcntl(file, F_OFD_SETLKW, &byte) != 0 && errno == EINTR)
        if (stops)
            return EINTR;
    int failure = EINTR;
    for (bool again = true; again; again = failure == EINTR && !stops)
        failure = flock(file, LOCK_EX | (waits ? 0 : LOCK_NB)) ? errno : 0;
    byte.l_type = F_UNLCK;
    if (waits)
        fcntl(file, F_OFD_SETLK, &byte);
    return failure;
}

/* Returns an errno, which is ESTALE if the file that it locked has been removed. */
static int lock_open_file(const struct sbf_turn *turn, const char *name, uint32_t flags)
{
    /* So that other users who may change the filter can wait here too. */
    struct stat status;
    if (fstat(turn->lock, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1 &&
        status.st_size == 0 && ~status.st_mode & 0666)
        fchmod(turn->lock, 0666);
    int failure = wait_in_line(turn->lock, flags);
    return failure ? failure : sbf_place_holds(turn->place.folder, name, turn->lock) ? 0 : ESTALE;
}

static int lock_hidden_file(struct sbf_turn *turn, uint32_t flags, scalebloom_error *error)
{
    char name[NAME_MAX + 1];
    lock_name(name, &turn->place);
    int failure = ESTALE;
    for (int tries = 0; failure == ESTALE && tries < MAX_STALE_LOCKS; tries++) {
        turn->lock =
            openat(turn->place.folder, name, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        if (turn->lock < 0 && errno == ESTALE)
            continue;
        if (turn->lock < 0)
            return SBF_FAIL_SYSTEM(error, "create a file in its folder", errno);
        failure = lock_open_file(turn, name, flags);
        if (!failure)
            return 0;
        close(turn->lock);
    }
    return failure == EWOULDBLOCK || failure == EINTR ? fail_busy(error)
                                                      : SBF_FAIL_SYSTEM(error, "lock", failure);
}

/* Gives F_UNLCK unless `command` is a query that has met another writer's sign. */
static int on_sign(const struct sbf_turn *turn, int command, short type)
{
    const char *name = turn->place.name;
    struct flock byte = {.l_type = type,
                         .l_whence = SEEK_SET,
                         .l_start = (off_t)(XXH3_64bits(name, strlen(name)) >> 2),
                         .l_len = 1};
    return fcntl(turn->sign, command, &byte) == 0 && command == F_OFD_GETLK ? byte.l_type : F_UNLCK;
}

/* Each writer leaves its sign before it looks for another's, so two cannot both find none. */
static int leave_sign(struct sbf_turn *turn, uint32_t flags, scalebloom_error *error)
{
    turn->sign = openat(turn->place.folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (turn->sign < 0)
        return SBF_FAIL_SYSTEM(error, "open its folder", errno);
    for (;;) {
        on_sign(turn, F_OFD_SETLK, F_RDLCK);
        if (on_sign(turn, F_OFD_GETLK, F_WRLCK) == F_UNLCK)
            return 0;
        on_sign(turn, F_OFD_SETLK, F_UNLCK);
        if (flags & SCALEBLOOM_NO_WAIT ||
            (nanosleep(&(struct timespec){0, NAP_NANOSECONDS}, NULL) &&
             flags & SCALEBLOOM_INTERRUPTIBLE))
            return fail_busy(error);
    }
}

bool sbf_turn_is_ours(const struct sbf_turn *turn)
{
    return turn->owner && turn->owner == getpid();
}

int sbf_turn_begin(struct sbf_turn *turn, uint32_t flags, scalebloom_error *error)
{
    int status = lock_hidden_file(turn, flags, error);
    if (status)
        return status;
    turn->owner = getpid();
    status = leave_sign(turn, flags, error);
    if (status)
        sbf_turn_end(turn);
    return status;
}

void sbf_turn_end(struct sbf_turn *turn)
{
    /* Closing alone would not end it while a forked child has the descriptors too. */
    if (sbf_turn_is_ours(turn)) {
        on_sign(turn, F_OFD_SETLK, F_UNLCK);
        flock(turn->lock, LOCK_UN);
    }
    if (turn->owner && turn->sign >= 0)
        close(turn->sign);
    if (turn->owner)
        close(turn->lock);
    turn->owner = 0;
}

int sbf_turn_open(struct sbf_turn *turn, const char *path, uint32_t flags,
                  const scalebloom_allocator *allocator, scalebloom_error *error)
{
    turn->owner = 0;
    int status = sbf_place_find(&turn->place, path, error);
    if (status)
        return status;
    status = sbf_replacement_check_kind(&turn->place, error);
    if (!status)
        status = sbf_turn_begin(turn, flags, error);
    if (!status)
        status = sbf_replacement_try(&turn->place, allocator, error);
    if (status)
        sbf_turn_close(turn);
    return status;
}

void sbf_turn_close(struct sbf_turn *turn)
{
    char name[NAME_MAX + 1];
    bool is_ours = sbf_turn_is_ours(turn);
    lock_name(name, &turn->place);
    int lock = is_ours
                   ? turn->lock
                   : openat(turn->place.folder, name, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (lock >= 0 && (is_ours || flock(lock, LOCK_EX | LOCK_NB) == 0) &&
        sbf_place_holds(turn->place.folder, name, lock))
        unlinkat(turn->place.folder, name, 0);
    if (lock >= 0 && !is_ours) {
        flock(lock, LOCK_UN);
        close(lock);
    }
    sbf_turn_end(turn);
    close(turn->place.folder);
}

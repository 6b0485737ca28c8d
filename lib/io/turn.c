/* A turn is a lock on a hidden file beside the filter's, since a save replaces that one. The holder
 * removes the hidden file, and so whoever gets the lock next checks that it is still in place.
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

/* Returns an errno, which is ESTALE if the file that it locked has been removed. */
static int lock_open_file(const struct sbf_turn *turn, const char *name, bool wait)
{
    /* So that other users who may change the filter can wait here too. */
    struct stat status;
    if (fstat(turn->lock, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1 &&
        status.st_size == 0)
        fchmod(turn->lock, 0666);
    while (flock(turn->lock, LOCK_EX | (wait ? 0 : LOCK_NB)) != 0)
        if (errno != EINTR)
            return errno;
    return sbf_place_holds(turn->place.folder, name, turn->lock) ? 0 : ESTALE;
}

static int lock_hidden_file(struct sbf_turn *turn, bool wait, scalebloom_error *error)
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
        failure = lock_open_file(turn, name, wait);
        if (!failure)
            return 0;
        close(turn->lock);
    }
    return failure == EWOULDBLOCK ? fail_busy(error) : SBF_FAIL_SYSTEM(error, "lock", failure);
}

/* Gives F_UNLCK unless `command` is a query that has met another writer's sign. */
static int on_sign(const struct sbf_place *place, int command, short type)
{
    struct flock byte = {.l_type = type,
                         .l_whence = SEEK_SET,
                         .l_start = (off_t)(XXH3_64bits(place->name, strlen(place->name)) >> 2),
                         .l_len = 1};
    return fcntl(place->folder, command, &byte) == 0 && command == F_OFD_GETLK ? byte.l_type
                                                                               : F_UNLCK;
}

/* Each writer leaves its sign before it looks for another's, so two cannot both find none. */
static int leave_sign(const struct sbf_place *place, bool wait, scalebloom_error *error)
{
    for (;;) {
        on_sign(place, F_OFD_SETLK, F_RDLCK);
        if (on_sign(place, F_OFD_GETLK, F_WRLCK) == F_UNLCK)
            return 0;
        on_sign(place, F_OFD_SETLK, F_UNLCK);
        if (!wait)
            return fail_busy(error);
        nanosleep(&(struct timespec){0, NAP_NANOSECONDS}, NULL);
    }
}

int sbf_turn_take(struct sbf_turn *turn, const char *path, bool wait,
                  const scalebloom_allocator *allocator, scalebloom_error *error)
{
    int status = sbf_place_find(&turn->place, path, error);
    if (status)
        return status;
    status = sbf_replacement_check_kind(&turn->place, error);
    if (!status)
        status = lock_hidden_file(turn, wait, error);
    if (status) {
        close(turn->place.folder);
        return status;
    }
    turn->owner = getpid();
    status = leave_sign(&turn->place, wait, error);
    if (!status)
        status = sbf_replacement_try(&turn->place, allocator, error);
    if (status)
        sbf_turn_leave(turn);
    return status;
}

void sbf_turn_leave(struct sbf_turn *turn)
{
    /* A forked child shares the locks. It must neither end its parent's turn nor prolong it. */
    char name[NAME_MAX + 1];
    if (turn->owner == getpid()) {
        on_sign(&turn->place, F_OFD_SETLK, F_UNLCK);
        if (sbf_place_holds(turn->place.folder, lock_name(name, &turn->place), turn->lock))
            unlinkat(turn->place.folder, name, 0);
        flock(turn->lock, LOCK_UN);
    }
    close(turn->lock);
    close(turn->place.folder);
}

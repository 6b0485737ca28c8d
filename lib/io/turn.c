/* The lock is on a hidden file beside the filter's, since a save replaces that one. The holder
 * removes the hidden file, and so whoever gets the lock next checks that it is still in place. */
#include "io/turn.h"

#include "base/error.h"
#include "io/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Leaves room in NAME_MAX. Names that are alike this far only share their turns. */
enum {
    NAME_KEPT = 200
};

static const char *lock_name(char name[NAME_MAX + 1], const struct sbf_place *place)
{
    (void)snprintf(name, NAME_MAX + 1, ".%.*s.scalebloom-lock", NAME_KEPT, place->name);
    return name;
}

static int lock_once(struct sbf_turn *turn, const char *name, bool wait, scalebloom_error *error)
{
    turn->lock = openat(turn->place.folder, name, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (turn->lock < 0)
        return SBF_FAIL_SYSTEM(error, "create a file in its folder", errno);
    /* So that other users who may change the filter can wait here too. */
    struct stat status;
    if (fstat(turn->lock, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1 &&
        status.st_size == 0)
        fchmod(turn->lock, 0666);
    while (flock(turn->lock, LOCK_EX | (wait ? 0 : LOCK_NB)) != 0) {
        int failure = errno;
        if (failure == EINTR)
            continue;
        close(turn->lock);
        return failure == EWOULDBLOCK ? SBF_FAIL(error, SCALEBLOOM_EBUSY, "another writer has it")
                                      : SBF_FAIL_SYSTEM(error, "lock", failure);
    }
    return 0;
}

int sbf_turn_take(struct sbf_turn *turn, const char *path, bool wait,
                  const scalebloom_allocator *allocator, scalebloom_error *error)
{
    int status = sbf_place_find(&turn->place, path, error);
    if (status)
        return status;
    char name[NAME_MAX + 1];
    lock_name(name, &turn->place);
    status = sbf_replacement_check_kind(&turn->place, error);
    while (!status && !(status = lock_once(turn, name, wait, error)) &&
           !sbf_place_holds(turn->place.folder, name, turn->lock))
        close(turn->lock);
    if (status) {
        close(turn->place.folder);
        return status;
    }
    turn->owner = getpid();
    status = sbf_replacement_try(&turn->place, allocator, error);
    if (status)
        sbf_turn_leave(turn);
    return status;
}

void sbf_turn_leave(struct sbf_turn *turn)
{
    /* A forked child shares the lock. It must neither end its parent's turn nor prolong it. */
    char name[NAME_MAX + 1];
    if (turn->owner == getpid()) {
        unlinkat(turn->place.folder, lock_name(name, &turn->place), 0);
        flock(turn->lock, LOCK_UN);
    }
    close(turn->lock);
    close(turn->place.folder);
}

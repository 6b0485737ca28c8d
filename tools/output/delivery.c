#include "output/delivery.h"

#include "output/output.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

static mode_t output_mode(void)
{
    static struct stat status;
    if (!status.st_mode)
        fstat(STDOUT_FILENO, &status);
    return status.st_mode;
}

static short events_within(int milliseconds)
{
    struct pollfd output = {STDOUT_FILENO, 0, 0};
    poll(&output, 1, milliseconds);
    return output.revents;
}

uint64_t delivery_taken(void)
{
    static uint64_t taken;
    int unread = 0;
    if (S_ISFIFO(output_mode()))
        ioctl(STDOUT_FILENO, FIONREAD, &unread);
    if (S_ISSOCK(output_mode())) {
        /* A socket's queue is thrown away when its reader leaves. That sets an error, but a write
         * that was waiting takes the error with it. */
        static bool was_thrown_away;
        ioctl(STDOUT_FILENO, TIOCOUTQ, &unread);
        short events = events_within(0);
        was_thrown_away |= (events & POLLERR) || ((events & POLLHUP) && output_was_cut_short());
        if (was_thrown_away)
            return taken;
    }
    /* What other writers have put in the same pipe can only make this too low. */
    if (output_accepted() > taken + (uint64_t)unread)
        taken = output_accepted() - (uint64_t)unread;
    return taken;
}

bool delivery_wait(int milliseconds)
{
    return events_within(milliseconds) == 0;
}

int delivery_sync(void)
{
    static int failure;
    /* EINVAL means a file that cannot be synced at all, as in /proc. */
    if (!failure && S_ISREG(output_mode()) && output_accepted() && fdatasync(STDOUT_FILENO) != 0 &&
        errno != EINVAL)
        failure = errno;
    return failure;
}

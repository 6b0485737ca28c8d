#include "output.h"

#include "report.h"
#include "signals.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static char buffer[256 << 10];
static size_t buffered;
static uint64_t accepted;
static int failure;

static void write_all(const char *data, size_t size)
{
    if (size && isatty(STDOUT_FILENO))
        progress_clear();
    while (size && !failure) {
        ssize_t written = write(STDOUT_FILENO, data, size);
        if (written >= 0) {
            data += written;
            size -= (size_t)written;
            accepted += (uint64_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){STDOUT_FILENO, POLLOUT, 0}, 1, -1);
        } else if (errno != EINTR) {
            failure = errno;
        }
        /* A reader that has stalled must not keep a signal waiting. */
        if (size && !failure && signals_pending())
            failure = EINTR;
    }
}

void output_flush(void)
{
    write_all(buffer, buffered);
    buffered = 0;
}

void output_put(const void *data, size_t size)
{
    if (size > sizeof buffer - buffered)
        output_flush();
    if (size > sizeof buffer) {
        write_all(data, size);
        return;
    }
    memcpy(buffer + buffered, data, size);
    buffered += size;
}

void output_lines(const struct batch *batch, size_t count, const bool *marks, bool wanted,
                  const char *prefix)
{
    /* The lines are picked first, without a branch that a mix of marks would defeat. */
    uint16_t picks[BATCH];
    size_t picked = 0;
    for (size_t i = 0; i < count; i++) {
        picks[picked] = (uint16_t)i;
        picked += marks[i] == wanted;
    }
    for (size_t i = 0; i < picked; i++) {
        if (prefix) {
            output_put(prefix, strlen(prefix));
            output_put(":", 1);
        }
        output_put(batch->keys[picks[i]].data, batch->lengths[picks[i]]);
    }
    output_flush();
}

uint64_t output_accepted(void)
{
    return accepted;
}

void output_check(void)
{
    if (failure == EPIPE) {
        progress_clear();
        signals_exit(SIGPIPE);
    }
    if (failure)
        die("(standard output): %s", strerror(failure));
}

int output_finish(int status)
{
    output_flush();
    if ((fflush(stdout) != 0 || ferror(stdout)) && !failure)
        failure = errno;
    output_check();
    progress_clear();
    return status;
}

int output_write(void *context, const void *data, size_t size)
{
    (void)context;
    output_put(data, size);
    output_check();
    return 0;
}

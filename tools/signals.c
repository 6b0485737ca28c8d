#include "signals.h"

#include "lock.h"

#include <signal.h>
#include <stddef.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    TICK_MICROSECONDS = 200000,
    SHELL_SIGNAL_BASE = 128
};

static const int stopping[] = {SIGINT, SIGTERM, SIGHUP};
#define STOPPING_COUNT (sizeof stopping / sizeof *stopping)

static volatile sig_atomic_t pending;

/* Without SA_RESTART, so that blocked calls return. */
static void handle(int number, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler};
    sigemptyset(&action.sa_mask);
    sigaction(number, &action, NULL);
}

static int is_ignored(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static void mask(int how, const int *numbers, size_t count)
{
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < count; i++)
        sigaddset(&set, numbers[i]);
    sigprocmask(how, &set, NULL);
}

void signals_exit(int number)
{
    lock_release();
    handle(number, SIG_DFL);
    mask(SIG_UNBLOCK, &number, 1);
    (void)raise(number);
    _exit(SHELL_SIGNAL_BASE + number);
}

void signals_start(void)
{
    for (size_t i = 0; i < STOPPING_COUNT; i++)
        if (!is_ignored(stopping[i]))
            handle(stopping[i], signals_exit);
    /* A limit on file size then fails a write, as a full disk does. */
    handle(SIGXFSZ, SIG_IGN);
}

static void note(int number)
{
    if (number != SIGALRM)
        pending = number;
}

void signals_defer(void)
{
    /* A script's background job starts with SIGINT ignored, yet the script may send it to save
     * and stop. Only nohup's wish is kept. */
    for (size_t i = 0; i < STOPPING_COUNT; i++)
        if (stopping[i] != SIGHUP || !is_ignored(SIGHUP))
            handle(stopping[i], note);
    /* Ctrl-C ends the reader of our output too, and that must not end us before the save. */
    handle(SIGPIPE, SIG_IGN);
    handle(SIGALRM, note);
    const struct timeval tick = {0, TICK_MICROSECONDS};
    setitimer(ITIMER_REAL, &(struct itimerval){tick, tick}, NULL);
}

int signals_pending(void)
{
    return pending;
}

void signals_hold(void)
{
    mask(SIG_BLOCK, stopping, STOPPING_COUNT);
}

void signals_resume(void)
{
    mask(SIG_UNBLOCK, stopping, STOPPING_COUNT);
}

#include "common/ending.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    TICK_MICROSECONDS = 100000,
    SHELL_SIGNAL_BASE = 128,
    MAX_TASKS = 6
};

static volatile sig_atomic_t deferrals, noted;
static void (*tasks[MAX_TASKS])(void);
static size_t task_count;

/* Without SA_RESTART, so that blocked calls return. */
static void handle(int number, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler};
    sigemptyset(&action.sa_mask);
    sigaction(number, &action, NULL);
}

static _Noreturn void die_of(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    handle(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    (void)raise(number);
    _exit(SHELL_SIGNAL_BASE + number);
}

static void on_stop(int number)
{
    if (!deferrals)
        die_of(number);
    noted = number;
}

static void on_tick(int number)
{
    (void)number;
}

void ending_start(void)
{
    static const int stopping[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action;
    for (size_t i = 0; i < sizeof stopping / sizeof *stopping; i++)
        if (sigaction(stopping[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            handle(stopping[i], on_stop);
    /* A limit on file size and a reader that has gone then fail a write, which we can act on. */
    handle(SIGXFSZ, SIG_IGN);
    handle(SIGPIPE, SIG_IGN);
    handle(SIGALRM, on_tick);
}

void ending_heed_ignored_signals(void)
{
    /* A script's background job starts with SIGINT ignored. Only nohup's wish is kept. */
    handle(SIGINT, on_stop);
    handle(SIGTERM, on_stop);
}

void ending_defer(void)
{
    deferrals++;
}

void ending_resume(void)
{
    deferrals--;
    ending_check();
}

int ending_suspend_deferrals(void)
{
    int count = deferrals;
    deferrals = 0;
    ending_check();
    return count;
}

int ending_signal(void)
{
    return noted;
}

void ending_check(void)
{
    if (noted)
        end_by_signal(noted);
}

void ending_interrupt_waits(bool on)
{
    const struct timeval tick = {0, on ? TICK_MICROSECONDS : 0};
    setitimer(ITIMER_REAL, &(struct itimerval){tick, tick}, NULL);
}

void ending_add_task(void (*task)(void))
{
    if (task_count == MAX_TASKS)
        abort();
    tasks[task_count++] = task;
}

static void run_tasks(void)
{
    while (task_count)
        tasks[--task_count]();
}

void end_with_status(int status)
{
    run_tasks();
    exit(status);
}

void end_by_signal(int number)
{
    run_tasks();
    die_of(number);
}

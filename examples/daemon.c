/* Handles each event of standard input once a day, in bounded memory, and picks up where it was
 * killed. After a crash it handles again at most the events of its last second or so.
 * Usage: daemon FILE */
#define _POSIX_C_SOURCE 200809L
#include <pthread.h>
#include <scalebloom.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static scalebloom *seen;
static sem_t stop;

static bool tick(void)
{
    scalebloom_error error;
    scalebloom_set_time(seen, (uint64_t)time(NULL));
    /* A sync that fails keeps its changes for the next one. */
    bool synced = scalebloom_sync(seen, &error) == 0;
    if (!synced)
        fprintf(stderr, "%s\n", error.message);
    return synced;
}

/* A thread of its own keeps the clock and the file up to date, even when no events come. */
static void *tick_each_second(void *unused)
{
    while (sem_timedwait(&stop, &(struct timespec){time(NULL) + 1, 100000000}) != 0)
        tick();
    return unused;
}

static bool handle(const char *event, size_t size)
{
    return printf("handled %.*s\n", (int)size, event) > 0 && fflush(stdout) == 0;
}

static bool take(const char *event, size_t size)
{
    if (scalebloom_has(seen, event, size))
        return true;
    /* It is remembered only once it is handled, so a crash can repeat an event but not lose one. */
    if (!handle(event, size))
        return false;
    int status = scalebloom_add(seen, event, size);
    if (status < 0)
        fprintf(stderr, "an event is not remembered: %s\n", scalebloom_strerror(status));
    return true;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("Usage: daemon FILE\n", stderr);
        return 1;
    }
    scalebloom_options options = SCALEBLOOM_OPTIONS_INIT;
    options.window = UINT64_C(24) * 60 * 60;
    options.max_bytes = 256 << 20;
    options.flags = SCALEBLOOM_UNIX_TIME | SCALEBLOOM_CONCURRENT | SCALEBLOOM_NO_WAIT;
    scalebloom_error error;
    if (scalebloom_open(&seen, argv[1], 1000, 1e-12, &options, &error) != 0) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    pthread_t ticker;
    if (!tick() || sem_init(&stop, 0, 0) != 0 ||
        pthread_create(&ticker, NULL, tick_each_second, NULL) != 0)
        return 1;

    char *line = NULL;
    size_t capacity = 0;
    bool going = true;
    for (ssize_t size = 0; going && (size = getline(&line, &capacity, stdin)) > 0;)
        going = take(line, (size_t)size - (line[size - 1] == '\n'));
    free(line);

    sem_post(&stop);
    pthread_join(ticker, NULL);
    bool synced = tick();
    scalebloom_free(seen);
    return !(going && synced);
}

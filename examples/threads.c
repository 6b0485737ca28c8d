/* Four threads are offered the same jobs. A shared filter gives each job to just one of them. */
#include <pthread.h>
#include <scalebloom.h>
#include <stdio.h>

enum {
    THREADS = 4,
    JOBS = 1000000,
    BATCH = 1000
};

struct worker {
    pthread_t thread;
    scalebloom *claimed;
    long jobs_done;
    int status;
};

static void *work(void *argument)
{
    struct worker *worker = argument;
    for (uint32_t first = 0; first < JOBS && worker->status == 0; first += BATCH) {
        uint32_t jobs[BATCH];
        bool is_ours[BATCH];
        size_t done;
        for (uint32_t i = 0; i < BATCH; i++)
            jobs[i] = first + i;
        worker->status =
            scalebloom_add_array(worker->claimed, jobs, sizeof *jobs, BATCH, is_ours, &done);
        for (size_t i = 0; i < done; i++)
            worker->jobs_done += is_ours[i];
    }
    return NULL;
}

int main(void)
{
    scalebloom_options options = SCALEBLOOM_OPTIONS_INIT;
    options.flags = SCALEBLOOM_CONCURRENT;
    scalebloom *claimed;
    scalebloom_error error;
    /* A false positive would skip a job, hence the tiny rate. */
    if (scalebloom_create(&claimed, 1000, 1e-12, &options, &error) != 0) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }

    struct worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){.claimed = claimed};
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0)
            return 1;
    }
    long total = 0;
    for (int i = 0; i < THREADS; i++) {
        pthread_join(workers[i].thread, NULL);
        total += workers[i].jobs_done;
    }
    printf("%d jobs offered to each of %d threads, %ld done in all\n", JOBS, THREADS, total);
    scalebloom_free(claimed);
    return total == JOBS ? 0 : 1;
}

#include "input/pipeline.h"

#include "common/cores.h"
#include "common/report.h"

#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/param.h>

enum {
    RING = 2 * MAX_THREADS,
    SLOTS_A_THREAD = 8,
    /* One thread cuts and one uses the filter, and this many parsers keep either of those busy. */
    MOST_USEFUL_THREADS = 8,
    /* No more is cut while this much text waits, which only very long records reach. */
    MOST_BYTES_AHEAD = 32 << 20,
    /* A shorter input is done before threads would pay. */
    BATCHES_BEFORE_THREADS = 4,
    WAIT_MILLISECONDS = 100
};

static const double usual_cut_seconds = 60e-6;

struct slot {
    _Alignas(128) struct batch batch;
    size_t bytes;
    bool is_ready;
};

/* The lock guards all but the cutter, which belongs to the thread that set `is_cutting`, and the
 * batches, each of which belongs to the thread that cuts it until it is ready. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER, has_news = PTHREAD_COND_INITIALIZER;
static struct cutter cutter;
static struct parser *parsers; /* one a thread; the caller's is the first */
static struct slot ring[RING];
static size_t thread_count, slot_count, bytes_ahead, parsing, full_batches;
static uint64_t cut, given, released; /* how many batches have been */
static atomic_bool is_cutting;
static bool is_stopped, is_all_cut, lacks_memory;

static _Thread_local bool is_parsing;

static bool can_cut(void)
{
    return !is_cutting && !is_all_cut && !is_stopped && cut - released < slot_count &&
           bytes_ahead < MOST_BYTES_AHEAD;
}

/* A cut is mostly over sooner than a sleeping thread would wake, so it is first waited for awake.
 */
static void wait_for(pthread_cond_t *condition, uint64_t *awaited_cut)
{
    if (!is_cutting || *awaited_cut == cut) {
        pthread_cond_wait(condition, &lock);
        return;
    }
    *awaited_cut = cut;
    pthread_mutex_unlock(&lock);
    for (double until = seconds_now() + usual_cut_seconds; is_cutting && seconds_now() < until;)
        continue;
    pthread_mutex_lock(&lock);
}

/* The lock is held before and after. */
static void make_batch(struct parser *parser, int wait)
{
    struct slot *slot = &ring[cut++ % slot_count];
    is_cutting = true;
    pthread_mutex_unlock(&lock);
    cutter_cut(&cutter, &slot->batch, wait);
    pthread_mutex_lock(&lock);
    is_cutting = false;
    is_all_cut = slot->batch.ends_input || slot->batch.state;
    bytes_ahead += slot->bytes = slot->batch.text.size;
    if (is_stopped)
        return;
    parsing++;
    is_parsing = true;
    pthread_mutex_unlock(&lock);
    pthread_cond_signal(&has_work);
    pthread_cond_signal(&has_news);
    parser_parse(parser, &slot->batch);
    pthread_mutex_lock(&lock);
    parsing--;
    is_parsing = false;
    slot->is_ready = true;
    pthread_cond_signal(&has_news);
}

/* Only the caller's thread may end the program, since that saves what was delivered. */
static _Noreturn void give_up(void)
{
    pthread_mutex_lock(&lock);
    lacks_memory = true;
    parsing -= is_parsing;
    pthread_cond_signal(&has_news);
    pthread_mutex_unlock(&lock);
    pthread_exit(NULL);
}

static void *work(void *parser)
{
    buffer_on_no_memory(give_up);
    pthread_mutex_lock(&lock);
    for (uint64_t awaited_cut = 0; !is_all_cut && !is_stopped;) {
        if (can_cut())
            make_batch(parser, WAIT_MILLISECONDS);
        else
            wait_for(&has_work, &awaited_cut);
    }
    pthread_mutex_unlock(&lock);
    return NULL;
}

/* If no thread can be had, the work stays where it was. */
static void start_threads(void)
{
    /* They inherit a mask that leaves this one every signal but that which stops a job. */
    sigset_t mask, before;
    sigfillset(&mask);
    sigdelset(&mask, SIGTTIN);
    pthread_sigmask(SIG_SETMASK, &mask, &before);
    pthread_t thread;
    for (size_t i = 1; i < thread_count && pthread_create(&thread, NULL, work, &parsers[i]) == 0;
         i++)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void pipeline_start(struct cutter given_cutter, const struct parser *parser, size_t threads)
{
#ifdef M_MMAP_THRESHOLD
    /* Otherwise glibc learns to keep the memory of long records, for each thread by itself. */
    mallopt(M_MMAP_THRESHOLD, 2 * KEPT_BYTES);
#endif
    thread_count = threads ? threads : MIN(cores_usable("/"), MOST_USEFUL_THREADS);
    slot_count = thread_count > 1 ? MIN(SLOTS_A_THREAD * thread_count, RING) : 1;
    cutter = given_cutter;
    parsers = resize_array(NULL, thread_count, sizeof *parsers);
    for (size_t i = 0; i < thread_count; i++)
        parsers[i] = *parser;
}

struct batch *pipeline_next(void)
{
    pthread_mutex_lock(&lock);
    if (released < given) {
        struct slot *last = &ring[released++ % slot_count];
        last->is_ready = false;
        bytes_ahead -= last->bytes;
        buffer_reset(&last->batch.text);
        if (last->bytes && ++full_batches == BATCHES_BEFORE_THREADS)
            start_threads();
        /* Waking a thread costs as much as a batch, so it is woken for several. */
        if (cut - released <= slot_count / 2 || last->bytes > MOST_BYTES_AHEAD / RING)
            pthread_cond_signal(&has_work);
    }
    struct slot *slot = &ring[given % slot_count];
    for (uint64_t awaited_cut = 0; !slot->is_ready && !lacks_memory;) {
        /* It must not wait for input while an earlier batch may become ready. */
        if (can_cut())
            make_batch(parsers, cut == given ? WAIT_MILLISECONDS : 0);
        else
            wait_for(&has_news, &awaited_cut);
    }
    given++;
    bool is_ready = slot->is_ready;
    pthread_mutex_unlock(&lock);
    if (!is_ready)
        die("out of memory");
    return &slot->batch;
}

void pipeline_stop(void)
{
    pthread_mutex_lock(&lock);
    is_stopped = true;
    while (parsing > is_parsing)
        pthread_cond_wait(&has_news, &lock);
    pthread_mutex_unlock(&lock);
}

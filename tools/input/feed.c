#define _GNU_SOURCE /* sched_getaffinity */
#include "input/feed.h"

#include "common/ending.h"
#include "common/paths.h"
#include "common/report.h"
#include "input/folding.h"
#include "input/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    RING = 16,
    /* A shorter input is done before a thread would pay. */
    BATCHES_BEFORE_THREAD = 4
};

struct slot {
    struct batch batch;
    bool is_last, failed;
    uint64_t failed_line;
    char failure[MESSAGE_SIZE];
};

/* Once the thread runs, the reader and the paths are its own. A slot belongs to whichever side has
 * last taken it through a semaphore. */
static struct reader reader;
static char *const *paths;
static uint64_t total_size;
static bool is_open;
static struct slot ring[RING];
static sem_t empty_slots, full_slots;

static struct slot *current;
static size_t batches_read;
static bool has_thread;

static void check_input(const char *path)
{
    struct stat status;
    if (!stat_input(path, &status) || (!is_standard(path) && access(path, R_OK) != 0))
        die("%s: %s", reader_name(path), strerror(errno));
    if (S_ISDIR(status.st_mode))
        die("%s: %s", reader_name(path), strerror(EISDIR));
    if (is_standard_output(path))
        die("%s: it is also the output", reader_name(path));
    if (total_size != UINT64_MAX)
        total_size = S_ISREG(status.st_mode) ? total_size + (uint64_t)status.st_size : UINT64_MAX;
}

void feed_prepare(const struct arguments *arguments, char *const *given, bool skips_empty_lines)
{
    static char dash[] = "-";
    static char *const standard[] = {dash, NULL};
    reader.keys = keys_choose(arguments, skips_empty_lines);
    paths = *given ? given : standard;
    for (char *const *path = paths; *path; path++)
        check_input(*path);
}

uint64_t feed_size(void)
{
    return total_size;
}

bool feed_reads(const char *path)
{
    return is_among(path, paths);
}

void feed_start(const scalebloom *filter, const char *path)
{
    /* The filter itself may not be used beside its adds, so a tiny one that hashes alike is. */
    scalebloom_info info = {.size = sizeof info};
    scalebloom_get_info(filter, &info);
    reader.keys.folding = folding_of(filter, path, reader.keys.arguments);
    scalebloom_options options = SCALEBLOOM_OPTIONS_INIT;
    options.hasher = folding_hasher(reader.keys.folding);
    options.seed = scalebloom_seed(filter);
    if (info.scheme == SCALEBLOOM_SCHEME_DISTILLATE || info.scheme == SCALEBLOOM_SCHEME_BLOOMJ)
        options.scheme = info.scheme;
    scalebloom *hashing = NULL;
    scalebloom_error error;
    if (scalebloom_create_sized(&hashing, 64, 1, &options, &error))
        die("%s", error.message);
    reader.hashing = hashing;
    if (!scalebloom_compatible(filter, hashing))
        die("%s: it needs the hasher \"%s\" of the program that made it", path, info.hash_name);
}

static void read_batch(void *batch)
{
    if (!is_open)
        reader_open(&reader, *paths++);
    reader_read(&reader, batch);
}

static void fill(struct slot *slot)
{
    struct batch *batch = &slot->batch;
    batch->count = batch->heading.size = 0;
    batch->ends_file = batch->has_other_heading = false;
    buffer_reset(&batch->text);
    slot->failed = !report_catch(read_batch, batch, slot->failure);
    reader_hash_waiting(&reader, batch);
    const struct reader_file *file = &reader.file;
    is_open = !batch->ends_file;
    slot->failed_line = file->failed_line;
    slot->is_last = slot->failed || (!is_open && !*paths);
    batch->name = file->name;
    batch->lines_read = file->lines;
    batch->fraction_read = file->size ? (double)file->offset / (double)file->size : -1;
}

static void *read_ahead(void *unused)
{
    for (size_t next = 0;; next = (next + 1) % RING) {
        sem_wait(&empty_slots);
        fill(&ring[next]);
        bool is_last = ring[next].is_last;
        sem_post(&full_slots);
        if (is_last)
            return unused;
    }
}

/* On one core, or if no thread can be had, the reading stays where it was. */
static bool start_thread(void)
{
    cpu_set_t cores;
    if ((sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) < 2) ||
        sem_init(&empty_slots, 0, RING - 1) != 0 || sem_init(&full_slots, 0, 0) != 0)
        return false;
    /* The thread inherits a mask that leaves every signal to this one. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    bool started = pthread_create(&thread, NULL, read_ahead, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) {
        pthread_detach(thread);
        current = &ring[RING - 1];
    }
    return started;
}

static void show_progress(const struct batch *batch)
{
    if (batch->fraction_read >= 0)
        progress_show("%.0f%%, %" PRIu64 " lines of %s", 100 * batch->fraction_read,
                      batch->lines_read, batch->name);
    else if (batch->count && (batch->name != reader_name("-") || !isatty(STDIN_FILENO)))
        progress_show("%" PRIu64 " lines of %s", batch->lines_read, batch->name);
}

static _Noreturn void report_failure(const struct slot *slot)
{
    /* "line 7: it has no field 2" reads better as "line 7 has no field 2". */
    if (slot->failed_line && strncmp(slot->failure, "it ", 3) == 0)
        die("%s: line %" PRIu64 " %s", slot->batch.name, slot->failed_line, slot->failure + 3);
    if (slot->failed_line)
        die("%s: line %" PRIu64 ": %s", slot->batch.name, slot->failed_line, slot->failure);
    die("%s: %s", slot->batch.name, slot->failure);
}

struct batch *feed_next(void)
{
    ending_check();
    if (current && current->failed)
        report_failure(current);
    if (current && current->is_last)
        return NULL;
    if (current && current->batch.count && ++batches_read == BATCHES_BEFORE_THREAD)
        has_thread = start_thread();
    if (has_thread) {
        sem_post(&empty_slots);
        while (sem_wait(&full_slots) != 0)
            ending_check();
        current = &ring[(size_t)(current - ring + 1) % RING];
    } else {
        fill(current = ring);
    }
    if ((current->batch.count || current->batch.fraction_read >= 0) && progress_due())
        show_progress(&current->batch);
    return &current->batch;
}

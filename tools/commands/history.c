#include "commands/history.h"

#include "commands/pending.h"
#include "common/ending.h"
#include "common/report.h"
#include "output/delivery.h"
#include "output/output.h"
#include "store/claim.h"
#include "store/store.h"

#include <errno.h>
#include <math.h>

/* In seconds: between syncs, before a wait is reported, and a reader's time after a stop signal. */
static const double usual_interval = 0.9, patience = 2, grace = 0.3;
/* By default it works this many times as long as a sync took before it syncs again. */
static const double work_per_sync = 10;

static scalebloom *filter;
static const struct arguments *options;
static const char *name;
static double accepted_rate, next_sync;
static bool waits_for_reader, is_unsynced;
static struct pending pending;
/* Under --time-key the file's time must wait for what is delivered, so a copy runs ahead of it. */
static scalebloom *ahead;
static uint64_t latest;

static int add_delivered(void)
{
    size_t count = pending_count_within(&pending, waits_for_reader ? delivery_taken() : 0);
    int status = 0;
    for (size_t first = 0, piece = count; !status && first < count; first += piece) {
        if (ahead)
            piece = scalebloom_follow_events(filter, pending.links + first, count - first);
        status = scalebloom_add_digests(filter, pending.digests + first, piece, NULL, NULL);
    }
    pending_drop(&pending, status ? pending.count : count);
    is_unsynced |= count > 0;
    return status;
}

static void sync_file(void)
{
    if (!is_unsynced)
        return;
    is_unsynced = false;
    double start = seconds_now();
    int failure = delivery_sync();
    if (failure)
        output_fail(failure);
    claim_sync();
    double end = seconds_now();
    next_sync =
        end + (GIVEN(options, CHECKPOINT) ? options->checkpoint
                                          : fmax(usual_interval, work_per_sync * (end - start)));
}

void history_advance(void)
{
    store_set_time(filter, name);
    int status = add_delivered();
    if (status)
        store_refuse_add(filter, name, status);
    if (seconds_now() >= next_sync)
        sync_file();
}

/* Returns false if the reader has gone or a stop signal has come, with records still unread. */
static bool wait_for_reader(void)
{
    double start = seconds_now(), deadline = INFINITY;
    bool has_reader = true, told = false;
    for (int milliseconds = 1; pending.count; milliseconds += milliseconds < 50) {
        history_advance();
        if (!pending.count || !has_reader || seconds_now() > deadline)
            break;
        if (ending_signal())
            deadline = fmin(deadline, seconds_now() + grace);
        if (!told && seconds_now() > start + patience) {
            report_warning("waiting for the reader of the output to take the last %zu lines",
                           pending.count);
            told = true;
        }
        has_reader = delivery_wait(milliseconds);
    }
    return !pending.count;
}

static void keep_delivered(void)
{
    /* What the system never accepted will not be read. */
    pending.count = pending_count_within(&pending, output_accepted());
    wait_for_reader();
    sync_file();
}

void history_start(scalebloom *given, const struct arguments *arguments, double rate)
{
    filter = given;
    options = arguments;
    name = arguments->filter;
    accepted_rate = rate;
    next_sync = seconds_now() + (GIVEN(options, CHECKPOINT) ? options->checkpoint : usual_interval);
    scalebloom_error error;
    if (arguments->time_key && scalebloom_copy(&ahead, filter, &error))
        die("%s: %s", name, error.message);
    latest = store_info(filter).time;
    /* With these options the new records are not printed, so there is nothing to wait for. */
    waits_for_reader = !GIVEN(arguments, COUNT) && !GIVEN(arguments, REPEATED);
    output_start_own_line(GIVEN(arguments, ZERO) ? '\0' : '\n');
    ending_heed_ignored_signals();
    ending_add_task(sync_file);
    ending_add_task(keep_delivered);
    output_while_waiting(history_advance);
}

/* Sets the answers: under --time-key to whether each record is new, and otherwise to whether the
 * file lacks it. Gives the end of the records that have one. */
static size_t look_up(struct batch *batch, size_t first)
{
    int status = 0;
    size_t end = ahead ? store_add(ahead, name, batch, first, &status) : batch->count;
    if (status && end == first)
        store_refuse_add(ahead, name, status);
    if (!ahead)
        scalebloom_has_digests(filter, batch->digests + first, end - first, batch->answers + first);
    for (size_t i = first; !ahead && i < end; i++)
        batch->answers[i] = !batch->answers[i];
    return end;
}

static size_t mark_new(struct batch *batch, size_t first)
{
    /* A record that was printed but could not be added would be printed again by every run. */
    uint64_t most = ahead ? UINT64_MAX : scalebloom_room(filter, accepted_rate);
    uint64_t end = waits_for_reader ? output_accepted() : 0;
    size_t last = look_up(batch, first);
    size_t keyless = waits_for_reader ? batch_keyless_from(batch, first) : batch->keyless_count;
    for (size_t i = first; i < last; i++) {
        for (; keyless < batch->keyless_count && batch->keyless[keyless].before == i; keyless++)
            end += batch->keyless[keyless].record.size;
        latest = ahead && batch->times[i] > latest ? batch->times[i] : latest;
        if (!batch->answers[i])
            continue;
        if (pending.count >= most)
            return i;
        uint64_t size = waits_for_reader ? batch->records[i].size : 0;
        if (ahead)
            pending_push_timed(&pending, batch->digests[i], end + size, latest);
        else
            batch->answers[i] = pending_push(&pending, batch->digests[i], end + size);
        end += batch->answers[i] * size;
    }
    return last;
}

static void deliver_all(void)
{
    if (wait_for_reader())
        return;
    ending_check();
    output_fail(EPIPE);
}

size_t history_mark_new(struct batch *batch, size_t first)
{
    store_set_time(filter, name);
    size_t end = mark_new(batch, first);
    if (end > first)
        return end;
    deliver_all();
    end = mark_new(batch, first);
    if (end == first)
        store_refuse_add(filter, name, SCALEBLOOM_ELIMIT);
    return end;
}

void history_finish(void)
{
    deliver_all();
    if (ahead && latest > store_info(filter).time)
        is_unsynced = scalebloom_set_time(filter, latest) == 0;
    sync_file();
}

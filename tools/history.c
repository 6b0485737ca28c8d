#include "history.h"

#include "output.h"
#include "report.h"
#include "signals.h"
#include "store.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static void check_settings(const struct history *history, const struct arguments *arguments,
                           double rate)
{
    const char *path = history->path;
    double epsilon = scalebloom_epsilon(history->filter);
    uint64_t n = store_info(history->filter).n, seed = scalebloom_seed(history->filter);
    if (GIVEN(arguments, KEYS) && arguments->keys != n)
        die("%s: its n is %" PRIu64 ", not the %" PRIu64 " of -n", path, n, arguments->keys);
    if (GIVEN(arguments, SEED) && arguments->settings.seed != seed)
        die("%s: its seed is %" PRIu64 ", not the %" PRIu64 " of --seed", path, seed,
            arguments->settings.seed);
    /* As close as the figure in these messages is. */
    if (GIVEN(arguments, RATE) && epsilon > 0 && fabs(rate - epsilon) > epsilon * 1e-14)
        die("%s: its rate is %.15g, not the %.15g of -e", path, epsilon, rate);
    if (!GIVEN(arguments, RATE) && epsilon == 0)
        die("%s: it stores no rate; name with -e the share of new lines that may be dropped", path);
    if (!GIVEN(arguments, RATE) && epsilon > rate)
        die("%s: it would drop up to %.15g of new lines; give -e %.15g to accept that", path,
            epsilon, epsilon);
    double measured = scalebloom_rate(history->filter);
    if (measured > rate)
        die("%s: it is too full, and would drop %.3g of new lines, not %.15g", path, measured,
            rate);
}

static uint64_t room_of(const scalebloom *filter, double rate)
{
    if (store_info(filter).growing)
        return UINT64_MAX;
    scalebloom_stage_info stage = {.size = sizeof stage};
    scalebloom_get_stage_info(filter, 0, &stage);
    double keys = (double)stage.capacity * stage.shards;
    /* A filter that was given a shape is full when the textbook says that it reaches the rate. */
    if (stage.target == 0)
        keys = -log1p(-pow(rate, 1.0 / stage.hashes)) * (double)stage.bits / stage.hashes;
    return (uint64_t)fmax(0, keys - (double)stage.count);
}

struct history history_open(const struct arguments *arguments, uint64_t default_keys,
                            double default_rate)
{
    struct history history = {.path = arguments->filter, .format = arguments->format};
    double rate = GIVEN(arguments, RATE) ? arguments->rate : default_rate;
    if (store_claim_to_update(history.path)) {
        history.filter = store_load(history.path, history.format, 0);
        history.format = (int)store_info(history.filter).format;
        check_settings(&history, arguments, rate);
    } else {
        history.filter = store_create(arguments, default_keys, default_rate);
        history.unsaved = true;
    }
    history.room = room_of(history.filter, rate);
    history.checkpoint = GIVEN(arguments, CHECKPOINT) ? arguments->checkpoint : (double)INFINITY;
    history.saved_at = seconds_now();
    signals_defer();
    return history;
}

void history_save(struct history *history)
{
    if (history->unsaved)
        store_save(history->filter, history->path, history->format);
    history->unsaved = false;
    history->saved_at = seconds_now();
}

/* Marks a line that repeats an earlier one of the batch, which the filter does not hold yet. */
static void mark_repeats(const scalebloom *filter, const struct batch *batch, bool *seen)
{
    enum {
        SLOTS = 4 * BATCH
    };
    uint16_t slots[SLOTS] = {0}; /* 1 + a line's index */
    for (size_t i = 0; i < batch->count; i++) {
        const scalebloom_key *key = &batch->keys[i];
        scalebloom_digest digest = {0, 0};
        if (seen[i] || scalebloom_hash(filter, key->data, key->size, &digest))
            continue;
        size_t slot = (size_t)(digest.low % SLOTS);
        for (; slots[slot] && !seen[i]; slot = (slot + 1) % SLOTS) {
            const scalebloom_key *other = &batch->keys[slots[slot] - 1];
            seen[i] = other->size == key->size && memcmp(other->data, key->data, key->size) == 0;
        }
        if (!seen[i])
            slots[slot] = (uint16_t)(i + 1);
    }
}

/* How many of the batch's lines come before the first new one for which there is no room. */
static size_t lines_with_room(const struct history *history, size_t count, const bool *seen)
{
    uint64_t fresh = 0;
    for (size_t i = 0; i < count; i++)
        if ((fresh += !seen[i]) > history->room)
            return i;
    return count;
}

/* Adds the new lines that lie wholly within the first `bytes` of what was printed. */
static int record(struct history *history, const struct batch *batch, const bool *seen,
                  uint64_t bytes)
{
    static scalebloom_key printed[BATCH];
    size_t count = 0;
    for (size_t i = 0; i < batch->count && (seen[i] || batch->lengths[i] <= bytes); i++) {
        printed[count] = batch->keys[i];
        count += !seen[i];
        bytes -= seen[i] ? 0 : batch->lengths[i];
    }
    history->room -= count;
    history->unsaved |= count > 0;
    return scalebloom_add_many(history->filter, printed, count, NULL, NULL);
}

void history_print_new(struct history *history, const struct batch *batch)
{
    bool seen[BATCH];
    scalebloom_has_many(history->filter, batch->keys, batch->count, seen);
    mark_repeats(history->filter, batch, seen);
    size_t count = lines_with_room(history, batch->count, seen);
    uint64_t before = output_accepted();
    output_lines(batch, count, seen, false, NULL);
    int status = record(history, batch, seen, output_accepted() - before);
    if (signals_pending())
        return;
    /* With no save: a reader that has gone may never have read what its pipe accepted. */
    output_check();
    if (status || count < batch->count || seconds_now() - history->saved_at >= history->checkpoint)
        history_save(history);
    if (status)
        store_refuse_add(history->filter, history->path, status);
    if (count < batch->count)
        die("%s: it is fixed and full, at %" PRIu64 " lines", history->path,
            scalebloom_count(history->filter));
}

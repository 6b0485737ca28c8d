/* dedup: each record, the first time only. */
#include "commands/commands.h"
#include "commands/history.h"
#include "common/numbers.h"
#include "common/paths.h"
#include "common/report.h"
#include "input/feed.h"
#include "output/output.h"
#include "store/claim.h"
#include "store/making.h"
#include "store/store.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A false positive costs a line. */
static const double default_rate = 1e-12;

/* A filter starts small if it is kept or bounded, or its input is short. Any other is spared its
 * first ten doublings. */
static uint64_t first_keys(const struct arguments *arguments)
{
    bool size_matters =
        arguments->filter || GIVEN(arguments, WINDOW) || GIVEN(arguments, MAX_BYTES);
    return size_matters || feed_size() < 4 << 20 ? 1000 : 1000000;
}

static double rate_of(const struct arguments *arguments)
{
    return GIVEN(arguments, RATE) ? arguments->rate : default_rate;
}

/* With a known seed, whoever writes to a log could find lines that make it drop another. */
static uint64_t random_seed(const struct arguments *arguments)
{
    uint64_t seed = 0;
    if (getentropy(&seed, sizeof seed) != 0)
        die("cannot get a random seed: %s; give one with --seed", strerror(errno));
    return seed & making_scheme_info(arguments).max_seed;
}

static bool suits_a_table(double rate)
{
    scalebloom_options options = SCALEBLOOM_OPTIONS_INIT;
    options.scheme = SCALEBLOOM_SCHEME_TABLE;
    return scalebloom_estimate_bytes(&(uint64_t){0}, 1, 1, rate, &options, NULL) == 0;
}

static scalebloom *make_filter(const struct arguments *given)
{
    const char *path = given->filter;
    if (path && !path[strspn(path, "0123456789,-")] && access(path, F_OK) != 0)
        die("-f names a filter file; pass -k %s to choose fields, or -f ./%s for a file of that "
            "name",
            path, path);
    if (making_lacks_size(given))
        die("a %s filter needs -n, the number of keys that it is to hold",
            scalebloom_scheme_name((int)making_scheme(given)));
    struct arguments arguments = *given;
    if (!making_scheme(given) && suits_a_table(rate_of(given)))
        arguments.settings.scheme = SCALEBLOOM_SCHEME_TABLE;
    if (!GIVEN(given, SEED))
        arguments.settings.seed = random_seed(&arguments);
    return making_filter(&arguments, first_keys(given), default_rate);
}

static void check_settings(const scalebloom *filter, const struct arguments *arguments)
{
    const char *path = arguments->filter;
    double epsilon = scalebloom_epsilon(filter), rate = rate_of(arguments);
    scalebloom_error error;
    if (scalebloom_match(filter, arguments->keys, epsilon > 0 ? arguments->rate : 0,
                         &arguments->settings, &error))
        die("%s: %s%s", path, error.message,
            strstr(error.message, "its window") ? "; 'scalebloom convert --window' changes it"
                                                : "");
    /* The library takes a seed of 0 to mean that none was asked for. */
    if (GIVEN(arguments, SEED) && arguments->settings.seed != scalebloom_seed(filter))
        die("%s: its seed is not the 0 that was asked for", path);
    if (!GIVEN(arguments, RATE) && epsilon == 0)
        die("%s: it stores no rate; name with -e the share of new lines that may be dropped", path);
    /* It also lets a filter match the rate that it had before a union raised it. */
    if (epsilon > rate * (1 + 1e-14))
        die("%s: it would drop up to %.15g of new lines; give -e %.15g to accept that", path,
            epsilon, epsilon);
    double measured = scalebloom_rate(filter);
    if (measured > rate)
        die("%s: it is too full, and would drop %.3g of new lines, not %.15g", path, measured,
            rate);
}

/* Prints the records that the options select, of those from `first` up to `end`, and gives how many
 * of them have a new key. */
static uint64_t select_records(const struct arguments *arguments, const struct batch *batch,
                               size_t first, size_t end)
{
    bool wanted = !GIVEN(arguments, REPEATED);
    if (!GIVEN(arguments, COUNT))
        output_records(batch, first, end, (struct selection){wanted, wanted}, NULL);
    uint64_t count = 0;
    for (size_t i = first; i < end && (GIVEN(arguments, COUNT) || GIVEN(arguments, STATS)); i++)
        count += batch->answers[i];
    return count;
}

/* With no file it does no harm to add a record that is then not delivered. So one pass both finds
 * the new records and adds them. */
static uint64_t take_at_once(scalebloom *filter, const struct arguments *arguments,
                             struct batch *batch)
{
    int status = 0;
    uint64_t count =
        select_records(arguments, batch, 0, store_add(filter, "--window", batch, 0, &status));
    if (status)
        store_refuse_add(filter, batch->name, status);
    return count;
}

static uint64_t take_through_history(const struct arguments *arguments, struct batch *batch)
{
    uint64_t count = 0;
    size_t first = 0;
    do {
        size_t end = first < batch->count ? history_mark_new(batch, first) : first;
        count += select_records(arguments, batch, first, end);
        history_advance();
        first = end;
    } while (first < batch->count);
    return count;
}

static uint64_t kept_rows(const struct arguments *arguments, uint64_t new_keys)
{
    return new_keys + (arguments->keyless == KEYLESS_KEEP ? feed_tally().keyless : 0);
}

static void print_stats(const scalebloom *filter, const struct arguments *arguments,
                        uint64_t new_keys)
{
    struct tally tally = feed_tally();
    report_warning("%" PRIu64 " rows read, %" PRIu64 " kept, %" PRIu64 " repeated, %" PRIu64
                   " without a key; %s of memory, false-positive rate %.3g",
                   tally.keyed + tally.keyless, kept_rows(arguments, new_keys),
                   tally.keyed - new_keys, tally.keyless,
                   size_text((double)scalebloom_bits(filter) / 8).text, scalebloom_rate(filter));
}

int run_dedup(const struct arguments *given)
{
    /* The last tasks, which run after this returns, still read them. */
    static struct arguments own;
    const struct arguments *arguments = &own;
    own = *given;
    own.settings.flags |= SCALEBLOOM_NO_RENEWAL;
    const char *path = arguments->filter;
    if (!path && (GIVEN(arguments, CHECKPOINT) || GIVEN(arguments, FORMAT)))
        die("--%s needs -f FILTER", GIVEN(arguments, FORMAT) ? "format" : "checkpoint");
    feed_prepare(arguments, arguments->operands,
                 GIVEN(arguments, COUNT) ? 0 : FEED_PRINTS | FEED_KEEPS_MARK);
    if (path && !has_contents(path) && feed_reads(path))
        die("%s: it is both the filter and the lines", path);
    static scalebloom *filter;
    filter = path ? claim_filter(path, arguments, make_filter) : make_filter(arguments);
    feed_start(filter, 0, path ? path : "the filter");
    if (path) {
        check_settings(filter, arguments);
        history_start(filter, arguments, rate_of(arguments));
    }

    uint64_t new_keys = 0;
    for (struct batch *batch = NULL; (batch = feed_next());) {
        if (!GIVEN(arguments, COUNT))
            output_heading(batch, NULL);
        new_keys +=
            path ? take_through_history(arguments, batch) : take_at_once(filter, arguments, batch);
    }
    if (GIVEN(arguments, COUNT))
        printf("%" PRIu64 "\n", GIVEN(arguments, REPEATED) ? feed_tally().keyed - new_keys
                                                           : kept_rows(arguments, new_keys));
    output_finish();
    if (path)
        history_finish();
    if (GIVEN(arguments, STATS))
        print_stats(filter, arguments, new_keys);
    return EXIT_SUCCESS;
}

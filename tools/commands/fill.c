/* create, add and remove: keys into a filter file, or out of it. The file changes only once all of
 * the input has been read. */
#include "commands/commands.h"
#include "common/paths.h"
#include "common/report.h"
#include "input/feed.h"
#include "store/claim.h"
#include "store/making.h"
#include "store/store.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static void add_input(scalebloom *filter, const char *path)
{
    int status = 0;
    for (struct batch *batch = NULL; !status && (batch = feed_next());)
        store_add(filter, path, batch, 0, &status);
    if (status)
        store_refuse_add(filter, path, status);
}

/* Keeps the digests until their number is known, which a table counts without the repeats. It takes
 * them as keys, since some schemes' digests are mostly zeros. */
static scalebloom *make_to_fit(const struct arguments *arguments)
{
    const char *path = arguments->operands[0];
    scalebloom_options options = store_options(arguments);
    options.scheme = SCALEBLOOM_SCHEME_TABLE;
    scalebloom *distinct = NULL;
    scalebloom_error error;
    if (scalebloom_create(&distinct, 1, 1e-9, &options, &error))
        die("%s", error.message);
    struct buffer digests = {0};
    for (const struct batch *batch = NULL; (batch = feed_next());) {
        int status = scalebloom_add_array(distinct, batch->digests, sizeof *batch->digests,
                                          batch->count, NULL, NULL);
        if (status)
            store_refuse_add(distinct, path, status);
        if (batch->count)
            buffer_append(&digests, batch->digests, batch->count * sizeof *batch->digests);
        if (options.max_bytes && digests.size > options.max_bytes)
            die("%s: counting its keys would pass --max-bytes; give their number with -n", path);
    }
    uint64_t count = scalebloom_count(distinct);
    scalebloom_free(distinct);
    scalebloom *filter = making_filter(arguments, count ? count : 1, DEFAULT_RATE);
    scalebloom_add_digests(filter, (const void *)digests.bytes,
                           digests.size / sizeof(scalebloom_digest), NULL, NULL);
    free(digests.bytes);
    return filter;
}

static void check_create_options(const struct arguments *arguments)
{
    const uint64_t shape = OPTION(BITS) | OPTION(HASHES),
                   growing = OPTION(GROWTH) | OPTION(TIGHTENING);
    refuse_together(arguments, shape,
                    OPTION(KEYS) | OPTION(RATE) | OPTION(FIXED) | growing | OPTION(SHARDS));
    refuse_together(arguments, OPTION(REMOVABLE) | OPTION(WINDOW), shape | OPTION(FIXED) | growing);
    refuse_together(arguments, OPTION(REMOVABLE), OPTION(WINDOW));
    refuse_together(arguments, OPTION(SEALED),
                    shape | growing | OPTION(FIXED) | OPTION(REMOVABLE) | OPTION(WINDOW) |
                        OPTION(SHARDS) | OPTION(SCHEME));
    if (GIVEN(arguments, BITS) != GIVEN(arguments, HASHES))
        die("--bits and --hashes go together");
    if (making_lacks_size(arguments) && GIVEN(arguments, SHARDS))
        die("fixed shards must all have one size; give it with -n");
}

int run_create(const struct arguments *arguments)
{
    check_create_options(arguments);
    const char *path = arguments->operands[0];
    bool has_input = arguments->operands[1] || !isatty(STDIN_FILENO);
    if (!has_input && making_lacks_size(arguments))
        die("a fixed filter needs -n, or keys to size it for");
    feed_prepare(arguments, arguments->operands + 1, FEED_LISTS);
    if (feed_reads(path))
        die("%s: it is both the filter and the keys; name the filter first, then the keys", path);
    if (claim_output(path, arguments) && !GIVEN(arguments, FORCE))
        die("%s: it exists; name a new FILTER first, add to a filter with 'scalebloom add', or "
            "replace it with --force",
            path);
    /* One that cannot be made is refused before any keys are read. */
    scalebloom *filter =
        making_filter(arguments, making_lacks_size(arguments) ? 1 : DEFAULT_KEYS, DEFAULT_RATE);
    if (making_lacks_size(arguments)) {
        scalebloom_free(filter);
        feed_start(NULL, making_scheme(arguments), path);
        filter = make_to_fit(arguments);
    } else if (has_input) {
        feed_start(filter, 0, path);
        add_input(filter, path);
    }
    if (GIVEN(arguments, SEALED))
        filter =
            making_sealed(filter, path, GIVEN(arguments, RATE) ? arguments->rate : DEFAULT_RATE);
    store_set_time(filter, path);
    store_save(filter, path, arguments->format);
    scalebloom_free(filter);
    return EXIT_SUCCESS;
}

static scalebloom *refuse_missing(const struct arguments *arguments)
{
    die("%s: no such filter; make one with 'scalebloom create'", arguments->operands[0]);
}

static scalebloom *start_changing(const struct arguments *arguments)
{
    const char *path = arguments->operands[0];
    feed_prepare(arguments, arguments->operands + 1, FEED_LISTS);
    if (feed_reads(path))
        die("%s: it is a filter, not lines; name it first, then the keys", path);
    scalebloom *filter = claim_filter(path, arguments, refuse_missing);
    feed_start(filter, 0, path);
    return filter;
}

int run_add(const struct arguments *arguments)
{
    add_input(start_changing(arguments), arguments->operands[0]);
    claim_sync();
    return EXIT_SUCCESS;
}

int run_remove(const struct arguments *arguments)
{
    const char *path = arguments->operands[0];
    scalebloom *filter = start_changing(arguments);
    if (!(store_info(filter).flags & SCALEBLOOM_REMOVABLE))
        die("%s: it cannot remove keys; make one that can with 'scalebloom create --removable'",
            path);
    uint64_t absent = 0;
    for (const struct batch *batch = NULL; (batch = feed_next());) {
        int status =
            scalebloom_remove_digests(filter, batch->digests, batch->count, batch->answers, NULL);
        if (status)
            store_refuse_add(filter, path, status);
        for (size_t i = 0; i < batch->count; i++)
            absent += !batch->answers[i];
    }
    /* The file is as it was until the sync. */
    if (absent && !GIVEN(arguments, FORCE))
        die("%s: %" PRIu64 " of the keys %s not in it, and removing such keys erases others; "
            "nothing was removed, and --force goes on",
            path, absent, absent == 1 ? "is" : "are");
    claim_sync();
    return EXIT_SUCCESS;
}

/* libscalebloom as a contender. */
#include "bench.h"

/* A batch as a program would hold one, with an answer for each key. */
enum {
    BATCH = 4096
};

static void *create(const struct setup *setup)
{
    scalebloom_options options = SCALEBLOOM_OPTIONS_INIT;
    options.kernel = setup->kernel;
    options.flags = setup->flags;
    scalebloom *filter = NULL;
    int status = (setup->fixed ? scalebloom_create_fixed : scalebloom_create)(
        &filter, setup->n, setup->epsilon, &options, NULL);
    must(status == SCALEBLOOM_ENOTSUP ? 0 : status);
    return filter;
}

static void add_singly(void *filter, const scalebloom_key *keys, size_t count)
{
    int statuses = 0;
    for (size_t i = 0; i < count; i++)
        statuses |= scalebloom_add(filter, keys[i].data, keys[i].size);
    must(statuses);
}

static size_t has_singly(void *filter, const scalebloom_key *keys, size_t count)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += scalebloom_has(filter, keys[i].data, keys[i].size);
    return found;
}

static void add_batches(void *filter, const scalebloom_key *keys, size_t count)
{
    bool is_new[BATCH];
    for (size_t at = 0; at < count; at += BATCH)
        must(scalebloom_add_many(filter, keys + at, count - at < BATCH ? count - at : BATCH, is_new,
                                 NULL));
}

static size_t has_batches(void *filter, const scalebloom_key *keys, size_t count)
{
    bool answers[BATCH];
    size_t found = 0;
    for (size_t at = 0; at < count; at += BATCH)
        found += scalebloom_has_many(filter, keys + at, count - at < BATCH ? count - at : BATCH,
                                     answers);
    return found;
}

static double bits(void *filter)
{
    return (double)scalebloom_bits(filter);
}

static void destroy(void *filter)
{
    scalebloom_free(filter);
}

const struct contender ours_single = {create, add_singly, has_singly, bits, destroy};
const struct contender ours_batch = {create, add_batches, has_batches, bits, destroy};

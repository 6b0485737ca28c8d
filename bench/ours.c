/* libscalebloom as a contender. */
#include "bench.h"

/* A batch as a program would hold one, with an answer for each key. */
enum {
    BATCH = 4096
};

static void *create(const struct setup *setup)
{
    scalebloom_options options = setup->options;
    options.size = sizeof options;
    scalebloom *filter = NULL;
    int status = (setup->fixed ? setup->library->create_fixed : setup->library->create)(
        &filter, setup->n, setup->epsilon, &options, NULL);
    must(status == SCALEBLOOM_ENOTSUP ? 0 : status);
    return filter;
}

static void add_singly(const struct setup *setup, void *filter, const scalebloom_key *keys,
                       size_t count)
{
    const struct library library = *setup->library;
    int statuses = 0;
    for (size_t i = 0; i < count; i++)
        statuses |= library.add(filter, keys[i].data, keys[i].size);
    must(statuses);
}

static size_t has_singly(const struct setup *setup, void *filter, const scalebloom_key *keys,
                         size_t count)
{
    const struct library library = *setup->library;
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += library.has(filter, keys[i].data, keys[i].size);
    return found;
}

static void add_batches(const struct setup *setup, void *filter, const scalebloom_key *keys,
                        size_t count)
{
    bool is_new[BATCH];
    for (size_t at = 0; at < count; at += BATCH)
        must(setup->library->add_many(filter, keys + at, count - at < BATCH ? count - at : BATCH,
                                      is_new, NULL));
}

static size_t has_batches(const struct setup *setup, void *filter, const scalebloom_key *keys,
                          size_t count)
{
    bool answers[BATCH];
    size_t found = 0;
    for (size_t at = 0; at < count; at += BATCH)
        found += setup->library->has_many(filter, keys + at,
                                          count - at < BATCH ? count - at : BATCH, answers);
    return found;
}

/* All its memory, not only the bits. */
static double bits(const struct setup *setup, void *filter)
{
    scalebloom_info info = {.size = sizeof info};
    must(setup->library->get_info(filter, &info));
    return 8 * (double)info.bytes;
}

static void destroy(const struct setup *setup, void *filter)
{
    setup->library->free(filter);
}

const struct contender ours_single = {create, add_singly, has_singly, bits, destroy};
const struct contender ours_batch = {create, add_batches, has_batches, bits, destroy};

struct setup growing(uint32_t scheme, double epsilon)
{
    return (struct setup){.library = &this_release,
                          .contender = &ours_batch,
                          .n = 1000,
                          .epsilon = epsilon,
                          .options.scheme = scheme};
}

scalebloom *filled(const struct setup *setup, struct keys keys)
{
    scalebloom *filter = must_have(create(setup));
    add_batches(setup, filter, keys.at, keys.count);
    return filter;
}

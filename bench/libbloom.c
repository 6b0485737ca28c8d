/* libbloom as a contender: one filter told the final size, or a chain with our capacities and
 * targets that asks its newest filter first. */
#include "bench.h"

#include <bloom.h>
#include <stdlib.h>

struct chain {
    struct bloom stages[32];
    int count;
    bool fixed;
    int capacity, room;
    double target;
};

static void open_stage(struct chain *chain)
{
    must(bloom_init(&chain->stages[chain->count++], chain->capacity, chain->target)
             ? SCALEBLOOM_ENOMEM
             : 0);
    chain->room = chain->capacity;
    chain->capacity *= 2;
    chain->target *= 0.85;
}

static void *create(const struct setup *setup)
{
    struct chain *chain = must_have(calloc(1, sizeof *chain));
    chain->fixed = setup->fixed;
    chain->capacity = (int)setup->n;
    chain->target = setup->fixed ? setup->epsilon : setup->epsilon * 0.15;
    open_stage(chain);
    return chain;
}

static bool in_first_stages(struct chain *chain, int count, scalebloom_key key)
{
    while (count--)
        if (bloom_check(&chain->stages[count], key.data, (int)key.size) == 1)
            return true;
    return false;
}

static void add(const struct setup *setup, void *filter, const scalebloom_key *keys, size_t count)
{
    (void)setup;
    struct chain *chain = filter;
    for (size_t i = 0; i < count; i++) {
        if (chain->room == 0 && !chain->fixed)
            open_stage(chain);
        /* bloom_add tests the last stage as it sets it. */
        if (!in_first_stages(chain, chain->count - 1, keys[i]))
            chain->room -=
                bloom_add(&chain->stages[chain->count - 1], keys[i].data, (int)keys[i].size) == 0;
    }
}

static size_t has(const struct setup *setup, void *filter, const scalebloom_key *keys, size_t count)
{
    (void)setup;
    struct chain *chain = filter;
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += in_first_stages(chain, chain->count, keys[i]);
    return found;
}

static double bits(const struct setup *setup, void *filter)
{
    (void)setup;
    const struct chain *chain = filter;
    double sum = 0;
    for (int i = 0; i < chain->count; i++)
        sum += chain->stages[i].bits;
    return sum;
}

static void destroy(const struct setup *setup, void *filter)
{
    (void)setup;
    struct chain *chain = filter;
    for (int i = 0; i < chain->count; i++)
        bloom_free(&chain->stages[i]);
    free(chain);
}

const struct contender libbloom_single = {create, add, has, bits, destroy};

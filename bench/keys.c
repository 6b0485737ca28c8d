/* The ways to hand keys over: of any length, as arrays, through a hasher, or as digests. */
#include "bench.h"

#include <stdlib.h>
#include <string.h>

enum {
    MILLION = 1000000,
    BATCH = 4096
};

enum way {
    SINGLE,
    STRUCTS,
    ARRAY,
    ONE_DIGEST,
    DIGESTS
};

static size_t hand_over(const struct setup *setup, scalebloom *filter, struct keys keys,
                        bool adding)
{
    const struct library *library = setup->library;
    const scalebloom_digest *digests = (const void *)keys.text;
    bool answers[BATCH];
    size_t found = 0, width = keys.at->size;
    for (size_t at = 0, count = 0; at < keys.count; at += count) {
        count = keys.count - at < BATCH ? keys.count - at : BATCH;
        const struct contender *plain = setup->variant == SINGLE ? &ours_single : &ours_batch;
        if (setup->variant <= STRUCTS && adding)
            plain->add(setup, filter, keys.at + at, count);
        else if (setup->variant <= STRUCTS)
            found += plain->has(setup, filter, keys.at + at, count);
        else if (setup->variant == ARRAY && adding)
            must(library->add_array(filter, keys.text + at * width, width, count, answers, NULL));
        else if (setup->variant == ARRAY)
            found += library->has_array(filter, keys.text + at * width, width, count, answers);
        else if (setup->variant == DIGESTS && adding)
            must(scalebloom_add_digests(filter, digests + at, count, answers, NULL));
        else if (setup->variant == DIGESTS)
            found += scalebloom_has_digests(filter, digests + at, count, answers);
        for (size_t i = at; setup->variant == ONE_DIGEST && i < at + count; i++)
            found += (size_t)(adding ? library->add_digest(filter, digests[i])
                                     : library->has_digest(filter, digests[i]));
    }
    return found;
}

/* `count` is the keys' length. */
static void measure(const struct setup *setup, double figures[MAX_COLUMNS])
{
    size_t count = setup->count <= 100 ? MILLION : 100 * MILLION / setup->count;
    struct keys keys = make_keys(0, count, setup->count, 0);
    scalebloom *filter = ours_batch.create(setup);
    double mark = seconds_now();
    hand_over(setup, filter, keys, true);
    figures[0] = lap(&mark, (double)count);
    must(hand_over(setup, filter, keys, false) == count ? 0 : SCALEBLOOM_EMISMATCH);
    figures[1] = lap(&mark, (double)count);
    setup->library->free(filter);
    free_keys(keys);
}

static void first_bytes(void *context, const void *key, size_t size, uint64_t seed,
                        scalebloom_digest *out)
{
    (void)context, (void)size, (void)seed;
    memcpy(out, key, sizeof *out);
}

static struct setup fixed_for(size_t length, enum way way)
{
    return (struct setup){
        .n = MILLION, .epsilon = 0.01, .fixed = true, .count = length, .variant = way};
}

void bench_keys(void)
{
    static struct race race;
    static const size_t lengths[] = {1, 4, 8, 14, 40, 100, 1000, MILLION};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        size_t length = lengths[i];
        enter_both(&race, measure, fixed_for(length, SINGLE), "%zu bytes, single", length);
        enter_both(&race, measure, fixed_for(length, STRUCTS), "%zu bytes, batch", length);
        if (length == 4 || length == 8)
            enter_both(&race, measure, fixed_for(length, ARRAY), "%zu bytes, array", length);
    }
    static const scalebloom_hasher hasher = {sizeof hasher, "first bytes", first_bytes, NULL, 0};
    for (enum way way = SINGLE; way <= STRUCTS; way++) {
        struct setup setup = fixed_for(sizeof(scalebloom_digest), way);
        setup.options.hasher = &hasher;
        enter_both(&race, measure, setup, "a hasher that copies, %s",
                   way == SINGLE ? "single" : "batch");
    }
    enter_both(&race, measure, fixed_for(sizeof(scalebloom_digest), ONE_DIGEST), "digests, single");
    enter(&race, measure, fixed_for(sizeof(scalebloom_digest), DIGESTS), "digests, batch");
    run_race(&race, 5, "add\thit", "Keys into a fixed filter for a million, in ns a key");
}

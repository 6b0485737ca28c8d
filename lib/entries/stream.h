/* The entries of one filter or of several, in digest order and a slice at a time. It is the one way
 * out of a table or a sealed filter, and what each of them is built from.
 *
 * An entry that is shorter than a slice is given in pieces, so no slice depends on another, and a
 * filter may change between two of them. */
#ifndef SBF_ENTRIES_STREAM_H
#define SBF_ENTRIES_STREAM_H

#include "core/clock.h"
#include "core/kind.h"
#include "entries/entry.h"

/* No count goes past this, so that whatever is made of filters that were read can be read too. */
#define SBF_MAX_KEYS (INT64_C(1) << 50)

static inline int64_t sbf_add_keys(int64_t a, int64_t b)
{
    return a + b > SBF_MAX_KEYS ? SBF_MAX_KEYS : a + b < -SBF_MAX_KEYS ? -SBF_MAX_KEYS : a + b;
}

/* The figures of a filter's entries, or of those that one is to be built from. */
struct sbf_summary {
    uint64_t entries;
    int64_t keys;
    uint32_t longest;          /* no entry has more bits */
    double covered, allowance; /* the share of all digests that they cover, and may come to */
    struct sbf_clock clock;
};

/* What a stream has given so far. */
struct sbf_survey {
    struct sbf_summary result; /* but for its allowance; its keys are its entries' copies */
    uint64_t offered, fresh;   /* the later filters' entries, and those that the first lacks */
};

struct sbf_stream {
    const scalebloom *const *inputs;
    size_t count;
    bool intersects;
    struct sbf_clock clock; /* by which entries have aged */
    /* What each age becomes, or NULL. An entry whose age becomes SBF_EXPIRED is dropped, and so are
     * all counts. */
    const uint8_t *new_ages;
    /* The caller takes entries in any order, which spares sorting a filter that has no repeats. */
    bool in_any_order;
    scalebloom_error *error;
    int status;

    /* The slice that sbf_stream_next has given, and how many entries the inputs had for all so far.
     */
    const struct sbf_entry *entries;
    size_t size;
    uint64_t read_of_first, read_of_later;
    struct sbf_survey *survey; /* which each slice is added to, or NULL */
    uint64_t skipped;          /* the slices that are passed over after each, for a sample */

    const scalebloom *const *originals; /* if `inputs` is a list of its own, with copies in it */
    uint32_t depth;
    uint64_t next_slice;
    struct sbf_buffer unsorted, sorted;
};

enum {
    SBF_EXPIRED = UINT8_MAX,
    /* No slice is larger than one range of this depth. */
    SBF_LEAST_SLICE_DEPTH = 6
};

/* What a kind that has entries offers. */
struct sbf_entry_calls {
    struct sbf_summary (*summarise)(const scalebloom *filter);
    /* Of its allowance. It is at least what a stream finds that its entries cover. */
    double (*spent)(const scalebloom *filter);
    /* Appends the entries that reach the range and have not expired, clipped to it, in any order.
     */
    int (*read)(const scalebloom *filter, struct sbf_range range, const struct sbf_clock *clock,
                struct sbf_buffer *list, const scalebloom_allocator *allocator,
                scalebloom_error *error);
    /* Fills a new handle from a stream, which it may go through more than once. */
    int (*build)(scalebloom *filter, struct sbf_stream *stream, const struct sbf_summary *plan);
    /* Goes through the stream once before that, by a plan that is a guess. `build` keeps what it
     * has made if the guess proves near enough. It may be NULL. */
    int (*draft)(scalebloom *filter, struct sbf_stream *stream, const struct sbf_summary *guess);
    /* What such a plan must leave of its allowance, however wide the codes are made. */
    double (*least_left)(const scalebloom *filter, const struct sbf_summary *plan);
};

static inline struct sbf_summary sbf_summary_of(const scalebloom *filter)
{
    return sbf_kind_of(filter)->entries->summarise(filter);
}

/* The depth of the ranges that have a slice's worth of this many entries, from `count` filters. */
uint32_t sbf_slice_depth(uint64_t entries, size_t count);

/* The union of the inputs, by the latest of their clocks. It takes the first one's allocator. */
struct sbf_stream sbf_stream_of(const scalebloom *const *inputs, size_t count,
                                scalebloom_error *error);

/* The same, for a caller whose second pass must meet what its first has counted. It reads a copy of
 * any input that other threads may be adding to. A failure sets `status`. */
struct sbf_stream sbf_steady_stream_of(const scalebloom *const *inputs, size_t count,
                                       scalebloom_error *error);

/* Returns false after the last slice, and then starts again, or on a failure, which sets `status`.
 */
bool sbf_stream_next(struct sbf_stream *stream);

/* Frees its memory. Returns `status`, or if that is 0 the stream's. */
int sbf_stream_close(struct sbf_stream *stream, int status);

#endif

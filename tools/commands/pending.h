/* The records that `dedup` has printed but not yet put in its filter: a queue of their digests that
 * can also be searched. */
#ifndef PENDING_H
#define PENDING_H

#include <scalebloom.h>

enum {
    PENDING_CHAINS = 1 << 14
};

/* Each digest has a serial number, from 1, and links to the one before it in its chain. A search
 * stops at the first that has left the queue, so nothing needs unlinking. */
struct pending {
    size_t count, capacity;
    uint64_t left; /* how many have left the queue */
    scalebloom_digest *digests;
    uint64_t *ends;  /* how much output must be delivered for each to count as seen */
    uint64_t *links; /* or under --time-key, when the queue is not searched, each one's time */
    uint64_t newest[PENDING_CHAINS];
};

/* Adds a digest, unless it is there. Returns whether it did. */
bool pending_push(struct pending *pending, scalebloom_digest digest, uint64_t end);

/* Adds a digest without looking, with its time. */
void pending_push_timed(struct pending *pending, scalebloom_digest digest, uint64_t end,
                        uint64_t time);

/* How many, from the oldest, end within `delivered` bytes. */
size_t pending_count_within(const struct pending *pending, uint64_t delivered);

void pending_drop(struct pending *pending, size_t count);

#endif

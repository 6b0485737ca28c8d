/* A run: the piece of a batch that a kind is given at one time. Its keys are hashed when the kind
 * asks, so that it can have some hashed while memory is being fetched for others. */
#ifndef SBF_CORE_RUN_H
#define SBF_CORE_RUN_H

#include "core/hash.h"

enum {
    SBF_RUN = 512
};

/* The caller's keys, in any of the layouts that the batch calls take. */
struct sbf_batch {
    enum sbf_layout {
        SBF_KEY_STRUCTS,
        SBF_OFFSETS_64,
        SBF_OFFSETS_32,
        SBF_FIXED_WIDTH,
        SBF_DIGESTS
    } layout;
    const void *index; /* the key structs, the offsets or the digests */
    const char *data;
    size_t width;
    size_t count;
};

struct sbf_run {
    const struct sbf_hash *hash;
    const struct sbf_batch *batch;
    size_t first;  /* the run's place in the batch */
    size_t count;  /* its keys, at most SBF_RUN */
    size_t hashed; /* how many of them have their digest */
    int status;    /* why the key after the last could not be hashed, or 0 */
    scalebloom_digest digests[SBF_RUN];
};

void sbf_run_start(struct sbf_run *run, const struct sbf_hash *hash, const struct sbf_batch *batch,
                   size_t first);

/* Hashes the keys up to `end`, or to the last if that comes sooner, and returns how many of the
 * run's have their digest. A key that cannot be hashed ends the run before it. */
size_t sbf_run_hash(struct sbf_run *run, size_t end);

/* A run of one digest, for the slow path of a single call. */
SBF_INLINE void sbf_run_of_one(struct sbf_run *run, scalebloom_digest digest)
{
    run->count = run->hashed = 1;
    run->digests[0] = digest;
}

#endif

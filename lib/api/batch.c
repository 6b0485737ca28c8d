/* The calls that take many keys. They cut a batch into runs, and hand those to the kind. */
#include "api/change.h"
#include "api/request.h"
#include "core/digest.h"
#include "core/rows.h"
#include "format/schemes.h"

static int change_batch(scalebloom *filter, enum sbf_change change, struct sbf_batch batch,
                        bool *changed, size_t *done)
{
    struct sbf_run run;
    bool unwanted[SBF_RUN];
    size_t at = 0;
    int status = sbf_check_change(filter, change);
    for (; !status && at < batch.count; at += run.count) {
        sbf_run_start(&run, &filter->hash, &batch, at);
        status = sbf_change_run(filter, change, &run, changed ? changed + at : unwanted);
        if (!status)
            status = run.status;
    }
    if (done)
        *done = at;
    return status;
}

static size_t has_batch(const scalebloom *filter, struct sbf_batch batch, bool *found)
{
    struct sbf_run run;
    bool unwanted[SBF_RUN];
    size_t hits = 0;
    for (size_t at = 0; at < batch.count;) {
        sbf_run_start(&run, &filter->hash, &batch, at);
        /* The keys to come are taken to be like those so far. Once a quarter are hits, the way that
         * suits hits is the faster. */
        bool expect_hits = hits > at / 4;
        hits +=
            sbf_kind_of(filter)->has_run(filter, &run, found ? found + at : unwanted, expect_hits);
        at += run.count;
        /* The key that could not be hashed gets the answer of scalebloom_has. */
        if (run.status) {
            bool answer = run.status == SCALEBLOOM_EMISMATCH;
            if (found)
                found[at] = answer;
            hits += answer;
            at++;
        }
    }
    return hits;
}

int scalebloom_add_many(scalebloom *filter, const scalebloom_key *keys, size_t count, bool *is_new,
                        size_t *done)
{
    return change_batch(filter, SBF_ADD, (struct sbf_batch){SBF_KEY_STRUCTS, keys, NULL, 0, count},
                        is_new, done);
}

size_t scalebloom_has_many(const scalebloom *filter, const scalebloom_key *keys, size_t count,
                           bool *found)
{
    return has_batch(filter, (struct sbf_batch){SBF_KEY_STRUCTS, keys, NULL, 0, count}, found);
}

int scalebloom_add_packed(scalebloom *filter, const void *data, const uint64_t *offsets,
                          size_t count, bool *is_new, size_t *done)
{
    return change_batch(filter, SBF_ADD,
                        (struct sbf_batch){SBF_OFFSETS_64, offsets, data, 0, count}, is_new, done);
}

size_t scalebloom_has_packed(const scalebloom *filter, const void *data, const uint64_t *offsets,
                             size_t count, bool *found)
{
    return has_batch(filter, (struct sbf_batch){SBF_OFFSETS_64, offsets, data, 0, count}, found);
}

int scalebloom_add_packed32(scalebloom *filter, const void *data, const uint32_t *offsets,
                            size_t count, bool *is_new, size_t *done)
{
    return change_batch(filter, SBF_ADD,
                        (struct sbf_batch){SBF_OFFSETS_32, offsets, data, 0, count}, is_new, done);
}

size_t scalebloom_has_packed32(const scalebloom *filter, const void *data, const uint32_t *offsets,
                               size_t count, bool *found)
{
    return has_batch(filter, (struct sbf_batch){SBF_OFFSETS_32, offsets, data, 0, count}, found);
}

int scalebloom_add_array(scalebloom *filter, const void *data, size_t width, size_t count,
                         bool *is_new, size_t *done)
{
    return change_batch(filter, SBF_ADD,
                        (struct sbf_batch){SBF_FIXED_WIDTH, NULL, data, width, count}, is_new,
                        done);
}

size_t scalebloom_has_array(const scalebloom *filter, const void *data, size_t width, size_t count,
                            bool *found)
{
    return has_batch(filter, (struct sbf_batch){SBF_FIXED_WIDTH, NULL, data, width, count}, found);
}

int scalebloom_add_digests(scalebloom *filter, const scalebloom_digest *digests, size_t count,
                           bool *is_new, size_t *done)
{
    return change_batch(filter, SBF_ADD, (struct sbf_batch){SBF_DIGESTS, digests, NULL, 0, count},
                        is_new, done);
}

size_t scalebloom_has_digests(const scalebloom *filter, const scalebloom_digest *digests,
                              size_t count, bool *found)
{
    return has_batch(filter, (struct sbf_batch){SBF_DIGESTS, digests, NULL, 0, count}, found);
}

int scalebloom_remove_many(scalebloom *filter, const scalebloom_key *keys, size_t count,
                           bool *removed, size_t *done)
{
    return change_batch(filter, SBF_REMOVE,
                        (struct sbf_batch){SBF_KEY_STRUCTS, keys, NULL, 0, count}, removed, done);
}

int scalebloom_remove_digests(scalebloom *filter, const scalebloom_digest *digests, size_t count,
                              bool *removed, size_t *done)
{
    return change_batch(filter, SBF_REMOVE,
                        (struct sbf_batch){SBF_DIGESTS, digests, NULL, 0, count}, removed, done);
}

/* Digests leave the library as they were before they were spread. */
static int hash_rows(const struct sbf_hash *hash, const scalebloom_key *fields, size_t width,
                     size_t count, scalebloom_digest *digests,
                     const scalebloom_allocator *allocator)
{
    int status = !width || (count && (!fields || !digests)) ? SCALEBLOOM_EINVAL : 0;
    for (size_t at = 0, piece = 0; !status && at < count; at += piece) {
        piece = sbf_at_most(count - at, SBF_RUN);
        status = sbf_hash_rows(hash, fields + at * width, width, &piece, digests + at, allocator);
        if (!hash->is_renamed_xxh3)
            sbf_spread_many(digests + at, digests + at, piece, hash->seed, true);
    }
    return status;
}

int scalebloom_hash_rows(const scalebloom *filter, const scalebloom_key *fields, size_t width,
                         size_t count, scalebloom_digest *digests)
{
    return filter
               ? hash_rows(&filter->hash, fields, width, count, digests, &filter->options.allocator)
               : SCALEBLOOM_EINVAL;
}

int scalebloom_hash_for(const scalebloom_options *options, const scalebloom_key *fields,
                        size_t width, size_t count, scalebloom_digest *digests)
{
    struct sbf_options ours;
    struct sbf_hash hash;
    const struct sbf_scheme *scheme = NULL;
    int status = sbf_options_read(&ours, options, NULL);
    if (!status)
        status = sbf_scheme_find(
            &scheme, ours.given.scheme ? ours.given.scheme : SCALEBLOOM_SCHEME_BLOCKED, NULL);
    if (!status)
        status = sbf_make_hash(&hash, scheme, &ours, NULL);
    return status ? status
                  : hash_rows(&hash, fields, width, count, digests, &ours.handle.allocator);
}

int scalebloom_hash_many(const scalebloom *filter, const scalebloom_key *keys, size_t count,
                         scalebloom_digest *digests)
{
    if (!filter || (count && !digests))
        return SCALEBLOOM_EINVAL;
    const struct sbf_batch batch = {SBF_KEY_STRUCTS, keys, NULL, 0, count};
    struct sbf_run run;
    run.status = 0;
    for (size_t at = 0; !run.status && at < count; at += run.count) {
        sbf_run_start(&run, &filter->hash, &batch, at);
        sbf_spread_many(digests + at, run.digests, sbf_run_hash(&run, SBF_RUN), filter->hash.seed,
                        true);
    }
    return run.status;
}

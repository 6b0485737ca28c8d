/* What a kind of filter does. The public calls check their arguments, hash the keys and call these.
 * A call that fails changes nothing. One that the kind lacks fails with ENOTSUP and says what to
 * use. */
#ifndef SBF_CORE_KIND_H
#define SBF_CORE_KIND_H

#include "core/filter.h"
#include "core/run.h"
#include "core/stored.h"

/* What a constructor was asked for. */
struct sbf_request {
    enum {
        SBF_GROWING,
        SBF_FIXED, /* for n keys at epsilon */
        SBF_SHAPED /* of `bits` and `hashes` */
    } form;
    uint64_t n;
    double epsilon;
    uint64_t bits;
    uint32_t hashes;
    const scalebloom_options *given;
};

struct sbf_totals {
    uint64_t count, capacity, bits;
    uint64_t bytes; /* that count against max_bytes */
    uint64_t time;
};

struct sbf_kind {
    size_t size;      /* of its struct, which starts with the handle */
    uint32_t version; /* of the native format that holds it */

    /* Checks the request, and completes the settings that all kinds have with the kind's own. */
    int (*settle)(struct sbf_settings *settings, const struct sbf_request *request,
                  scalebloom_error *error);
    int (*estimate_bytes)(const struct sbf_recipe *recipe, uint64_t keys, uint64_t *bytes,
                          scalebloom_error *error);

    /* For these the caller has `filter` to itself, and holds the lock of `from` as a reader. The
     * first two fill a new handle. */
    int (*create)(scalebloom *filter, const struct sbf_request *request, scalebloom_error *error);
    int (*copy)(scalebloom *filter, const scalebloom *from, scalebloom_error *error);
    int (*merge)(scalebloom *filter, const scalebloom *from, double limit, scalebloom_error *error);
    int (*overlay)(scalebloom *filter, const scalebloom *from, scalebloom_error *error);
    int (*clear)(scalebloom *filter);
    void (*release)(scalebloom *filter);

    /* These lock as they need to. An add that fails lowers the run's count to the keys that are in.
     * Each key gets an answer in the array. `expect_hits` is a guess, which affects only the speed.
     */
    int (*add_run)(scalebloom *filter, struct sbf_run *run, bool *is_new);
    size_t (*has_run)(const scalebloom *filter, struct sbf_run *run, bool *found, bool expect_hits);
    double (*rate)(const scalebloom *filter);
    /* Only a filter that is removable, or has a window, is asked for these two. The second tells
     * whether it changed anything. */
    int (*remove_run)(scalebloom *filter, struct sbf_run *run, bool *removed);
    int (*set_time)(scalebloom *filter, uint64_t now);
    void (*describe_stage)(const scalebloom *filter, size_t index, scalebloom_stage_info *info);
    size_t (*stage_count)(const scalebloom *filter);

    /* For these the caller holds the lock of each filter as a reader. Two filters have the same
     * scheme and hash. A `limit` on the rate is 0 only for two filters that have no epsilon. */
    struct sbf_totals (*totals)(const scalebloom *filter);
    double (*expected_rate)(const scalebloom *filter);
    int (*check_growth)(const scalebloom *filter, scalebloom_error *error);
    bool (*same_contents)(const scalebloom *a, const scalebloom *b);
    double (*union_rate)(const scalebloom *a, const scalebloom *b);
    int (*unite)(scalebloom **out, const scalebloom *a, const scalebloom *b, double limit,
                 scalebloom_error *error);
    int (*intersect)(scalebloom **out, const scalebloom *a, const scalebloom *b,
                     scalebloom_error *error);
    uint64_t (*native_size)(const scalebloom *filter);

    /* Its part of a native file. `write` locks as it needs to, so that adds go on meanwhile. */
    int (*write)(struct sbf_writer *writer, scalebloom_error *error);
    int (*read)(struct sbf_reader *reader);
};

/* Fails with ERATE, and names the rate that a union needs. */
int sbf_fail_rate(double needed, double limit, scalebloom_error *error);

#endif

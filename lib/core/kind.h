/* What a kind of filter does. The public calls check their arguments, hash the keys and call these,
 * which lock as they need to. A call that fails changes nothing. doc/architecture.md has a recipe
 * for adding a kind. */
#ifndef SBF_CORE_KIND_H
#define SBF_CORE_KIND_H

#include "core/clock.h"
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
    double fill, target; /* of a kind that is shown as one stage */
};

struct sbf_kind {
    const char *name;
    const char *advice; /* what to do instead of an operation that it leaves out */
    size_t size;        /* of its struct, which starts with the handle */

    /* Every kind has these. */

    /* Checks the request, and completes the settings that all kinds have with the kind's own. */
    int (*settle)(struct sbf_settings *settings, const struct sbf_request *request,
                  scalebloom_error *error);
    int (*estimate_bytes)(const struct sbf_recipe *recipe, uint64_t keys, uint64_t *bytes,
                          scalebloom_error *error);
    /* Fills a new handle. */
    int (*copy)(scalebloom *filter, const scalebloom *from, scalebloom_error *error);
    void (*release)(scalebloom *filter);
    /* Each key gets an answer in the array. `expect_hits` is a guess, which affects only the speed.
     */
    size_t (*has_run)(const scalebloom *filter, struct sbf_run *run, bool *found, bool expect_hits);
    struct sbf_totals (*totals)(const scalebloom *filter);
    double (*rate)(const scalebloom *filter);
    double (*expected_rate)(const scalebloom *filter);
    /* Its part of a native file. Adds go on while it is written. */
    uint64_t (*native_size)(const scalebloom *filter);
    int (*write)(struct sbf_writer *writer, scalebloom_error *error);
    int (*read)(struct sbf_reader *reader);
    /* The filters hash alike, and have one scheme or else all have entries. A `limit` on the rate
     * is 0 only for filters that have no epsilon. */
    bool (*same_contents)(const scalebloom *a, const scalebloom *b);
    double (*union_rate)(const scalebloom *a, const scalebloom *b);
    int (*unite)(scalebloom **out, const scalebloom *const *filters, size_t count, double limit,
                 scalebloom_error *error);
    int (*intersect)(scalebloom **out, const scalebloom *a, const scalebloom *b,
                     scalebloom_error *error);

    /* A kind that can change has all of these, and one that cannot has none. An add that fails
     * lowers the run's count to the keys that are in. */
    int (*create)(scalebloom *filter, const struct sbf_request *request, scalebloom_error *error);
    int (*add_run)(scalebloom *filter, struct sbf_run *run, bool *is_new);
    int (*check_growth)(const scalebloom *filter, scalebloom_error *error);
    uint64_t (*room)(const scalebloom *filter, double rate);
    int (*merge)(scalebloom *filter, const scalebloom *from, double limit, scalebloom_error *error);
    int (*clear)(scalebloom *filter);
    /* Gives it the contents and settings of one that was made like it, and frees that one. */
    void (*take)(scalebloom *filter, scalebloom *other);

    /* Any of these may be left out. The first two are asked only of a filter that is removable, and
     * the next four of one with a window. `put_clock` rebuilds nothing, so it can be undone.
     * `set_time` tells whether it changed anything. */
    void (*remove_run)(scalebloom *filter, struct sbf_run *run, bool *removed);
    int (*remove_alone)(scalebloom *filter, scalebloom_digest digest); /* if it is not concurrent */
    bool (*set_time)(scalebloom *filter, uint64_t now);
    struct sbf_clock (*clock)(const scalebloom *filter);
    void (*put_clock)(scalebloom *filter, struct sbf_clock clock);
    int (*set_window)(scalebloom *filter, uint64_t window, uint64_t now, scalebloom_error *error);
    int (*overlay)(scalebloom *filter, const scalebloom *from, scalebloom_error *error);
    /* Follows a read and its journal. It sets `improvised` if it changes what the file has. */
    int (*mend)(scalebloom *filter, scalebloom_error *error);
    /* Without these two it is shown as one stage. */
    size_t (*stage_count)(const scalebloom *filter);
    void (*describe_stage)(const scalebloom *filter, size_t index, scalebloom_stage_info *info);
    const struct sbf_entry_calls *entries; /* see entries/stream.h */
};

/* Users know a chain that does not grow as a kind of its own. */
static inline const char *sbf_kind_name(const struct sbf_kind *kind, bool grows)
{
    return grows || !kind->create ? kind->name : "fixed";
}

/* Fails with ENOTSUP unless `has_it`, and says what the kind cannot do and what to do instead. */
int sbf_kind_require(const struct sbf_kind *kind, bool has_it, const char *doing,
                     scalebloom_error *error);

/* Fails with ERATE, and names the rate that a union needs. */
int sbf_fail_rate(double needed, double limit, scalebloom_error *error);

#endif

/* The handle: what every kind of filter has. A kind's own struct starts with it, and one block
 * holds that struct, the hash's name and the lock. */
#ifndef SBF_CORE_FILTER_H
#define SBF_CORE_FILTER_H

#include "core/hash.h"
#include "core/lock.h"
#include "core/options.h"
#include "core/settings.h"

struct scalebloom {
    /* The calls for one key. The kind picks them for the CPU and the filter, so that a lookup makes
     * one indirect call. They lock as they need to; `add` returns as scalebloom_add does. */
    bool (*has)(const scalebloom *filter, scalebloom_digest digest);
    int (*add)(scalebloom *filter, scalebloom_digest digest);
    struct sbf_hash hash;
    struct sbf_lock *lock;      /* NULL without SCALEBLOOM_CONCURRENT */
    struct sbf_live_file *file; /* that it was opened on, or NULL */
    bool read_only;             /* a view, a kind that cannot change, or between turns */
    bool was_united; /* so its epsilon may be higher than the one that it was made with */
    /* The kind sets this after a change that replaying a journal would not repeat, such as one that
     * took an unusual course for lack of memory. */
    atomic_bool improvised;
    uint32_t format; /* that it was read from */
    /* The native bytes that its contents lie in, as far as it has no memory of its own for them. */
    const void *borrowed;
    size_t borrowed_size;
    /* The mapping of the file as it is stored, or NULL. If `borrowed` is another, that is a draft
     * which a journal has changed. Both are ours to unmap. */
    const void *mapping;
    uint64_t journal_bytes; /* in the file that it was read from, or last synced to */
    struct sbf_settings settings;
    struct sbf_handle_options options;
};

/* What a handle is made from. */
struct sbf_recipe {
    struct sbf_settings settings;
    struct sbf_hash hash;
    struct sbf_handle_options options;
};

SBF_INLINE const struct sbf_kind *sbf_kind_of(const scalebloom *filter)
{
    return filter->settings.scheme->kind;
}

SBF_INLINE bool sbf_is_borrowed(const scalebloom *filter, const void *bytes)
{
    return (uintptr_t)bytes - (uintptr_t)filter->borrowed < filter->borrowed_size;
}

/* Whether adding a key that it holds starts that key's time anew. */
SBF_INLINE bool sbf_renews(const scalebloom *filter)
{
    return filter->settings.window && !(filter->options.flags & SCALEBLOOM_NO_RENEWAL);
}

/* Gives a filter the limit of a union. */
static inline void sbf_filter_set_epsilon(scalebloom *filter, double epsilon)
{
    filter->was_united |= epsilon > filter->settings.epsilon;
    filter->settings.epsilon = epsilon;
}

/* A handle whose kind's part is all zeros. sbf_filter_free takes it in that state. */
int sbf_filter_new(scalebloom **out, const struct sbf_recipe *recipe, scalebloom_error *error);

/* The same with another filter's settings, hash, options and format. */
int sbf_filter_new_like(scalebloom **out, const scalebloom *model, scalebloom_error *error);

int sbf_filter_copy(scalebloom **out, const scalebloom *filter, scalebloom_error *error);

void sbf_filter_free(scalebloom *filter);

/* Hands a filter to the caller if `status` is 0, and frees it otherwise. */
int sbf_filter_finish(scalebloom **out, scalebloom *filter, int status);

/* The memory of the handle's block. */
size_t sbf_filter_handle_bytes(const struct sbf_kind *kind, const struct sbf_hash *hash);

/* Fails unless the filter is there and may be changed. */
int sbf_filter_check_writable(const scalebloom *filter, scalebloom_error *error);

#endif

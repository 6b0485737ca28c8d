/* The chain: a list of Bloom stages, and the memory that it takes. A fixed filter is a chain of
 * one. For the calls that change it, the caller holds the lock or has the filter to itself, and one
 * that fails changes nothing. */
#ifndef SBF_CHAIN_CHAIN_H
#define SBF_CHAIN_CHAIN_H

#include "base/buffer.h"
#include "chain/budget.h"
#include "chain/scheme/bloom.h"
#include "core/kind.h"

/* The stages, oldest first. Lookups read a list with no lock, so one that has been outgrown is
 * kept until the filter is freed, and a stage is complete before `count` takes it in. */
struct sbf_stage_list {
    struct sbf_stage_list *outgrown;
    uint32_t capacity;
    atomic_uint count;
    struct sbf_buffer attachment; /* what a fixed filter's file had after the bits */
    struct sbf_stage stages[];
};

/* The lock is held to change anything, and to read anything but the stages' geometry and, through
 * the probes, their bits. */
struct sbf_chain {
    scalebloom handle;
    _Atomic(struct sbf_stage_list *) list;
    /* The stage that new keys go to. Those before it will not change. */
    atomic_size_t open;
    /* The count at which a fixed filter next asks whether it is full. It starts at 0. */
    uint64_t fixed_limit;
    const struct sbf_probes *probes;
    struct sbf_budget budget;
};

enum {
    SBF_MAX_ATTACHMENT = 64 << 20
};

/* Like strchr, it leaves `const` to the caller. */
SBF_INLINE struct sbf_chain *sbf_chain_of(const scalebloom *filter)
{
    return (struct sbf_chain *)filter;
}

SBF_INLINE struct sbf_stages sbf_stages_of(const scalebloom *filter)
{
    struct sbf_stage_list *list =
        atomic_load_explicit(&sbf_chain_of(filter)->list, memory_order_acquire);
    return (struct sbf_stages){list->stages,
                               atomic_load_explicit(&list->count, memory_order_acquire)};
}

SBF_INLINE size_t sbf_open_index(const scalebloom *filter)
{
    return atomic_load_explicit(&sbf_chain_of(filter)->open, memory_order_acquire);
}

SBF_INLINE struct sbf_buffer *sbf_attachment_of(const scalebloom *filter)
{
    return &atomic_load_explicit(&sbf_chain_of(filter)->list, memory_order_acquire)->attachment;
}

SBF_INLINE bool sbf_has_half_lines(const scalebloom *filter)
{
    return sbf_bloom_of(filter->settings.scheme)->has_half_lines;
}

SBF_INLINE bool sbf_has_distinct_keys(const scalebloom *filter)
{
    return filter->options.flags & SCALEBLOOM_DISTINCT_KEYS;
}

/* Makes a new handle into a chain with no stages yet. */
int sbf_chain_start(scalebloom *filter, scalebloom_error *error);

/* The memory of a chain's lists, outgrown ones included, once it has had this many stages. */
uint64_t sbf_chain_list_bytes(size_t stage_count);

/* The memory that counts against max_bytes. */
uint64_t sbf_chain_bytes(const scalebloom *filter);

/* Fails with ELIMIT unless that many more stages, with that much data between them, would fit. */
int sbf_chain_check_room(const scalebloom *filter, size_t stage_count, uint64_t bytes,
                         scalebloom_error *error);

/* Appends copies of the models that `wanted` picks, or of all if it is NULL. A model with no data
 * gives an empty stage. */
int sbf_chain_append(scalebloom *filter, struct sbf_stages models, const bool *wanted,
                     scalebloom_error *error);

/* Appends a stage with the data that it has, which is then the filter's, or on failure is freed. */
int sbf_chain_adopt(scalebloom *filter, const struct sbf_stage *stage, scalebloom_error *error);

/* Appends to the attachment what a source has, up to `most` bytes. */
int sbf_chain_attach(scalebloom *filter, struct sbf_source *source, uint64_t most,
                     scalebloom_error *error);

/* Frees the first stage of several. The caller has the filter to itself. */
void sbf_chain_drop_first(scalebloom *filter);

/* Plans the next stage, and checks that it would fit. */
int sbf_chain_plan(const scalebloom *filter, struct sbf_stage *stage, scalebloom_error *error);
int sbf_chain_grow(scalebloom *filter, scalebloom_error *error);

const struct sbf_schedule *sbf_chain_schedule(const scalebloom *filter);

/* Finds the open stage anew, after stages or counts have changed other than by adding keys. */
void sbf_chain_reopen(scalebloom *filter);

/* As in struct sbf_kind. */
int sbf_chain_copy(scalebloom *filter, const scalebloom *from, scalebloom_error *error);
int sbf_chain_clear(scalebloom *filter);
void sbf_chain_take(scalebloom *filter, scalebloom *other);
void sbf_chain_release(scalebloom *filter);

#endif

/* The handle: what is in it, and its lifetime. */
#ifndef SBF_FILTER_H
#define SBF_FILTER_H

#include "chain/plan.h"
#include "core/options.h"

#include <pthread.h>
#include <stdatomic.h>

/* The stages, oldest first. Lookups read a table with no lock, so one that has been outgrown is
 * kept until the filter is freed, and a stage is complete before `count` takes it in. */
struct sbf_table {
    struct sbf_table *outgrown;
    size_t slots;
    atomic_size_t count;
    struct sbf_stage stages[];
};

struct scalebloom {
    _Atomic(struct sbf_table *) table;
    const struct sbf_probes *probes;
    /* Where new keys go. The stages before it will not change. */
    atomic_size_t open;
    /* With SCALEBLOOM_CONCURRENT, held to change anything and to read anything but the stages'
     * geometry and, through the probes, their bits. It has a cache line to itself. */
    pthread_mutex_t *lock;
    bool read_only; /* a view, whose stages' data is borrowed */
    uint32_t format;
    struct sbf_hash hash;
    struct sbf_settings settings;
    struct sbf_budget budget;
    struct sbf_handle_options options;
    /* The native bytes that a view stands on, and whether it is to unmap them. */
    const void *viewed;
    size_t viewed_size;
    bool mapped;
    char hash_name[];
};

struct sbf_stages {
    struct sbf_stage *at;
    size_t count;
};

SBF_INLINE struct sbf_stages sbf_stages_of(const scalebloom *filter)
{
    struct sbf_table *table = atomic_load_explicit(&filter->table, memory_order_acquire);
    return (struct sbf_stages){table->stages,
                               atomic_load_explicit(&table->count, memory_order_acquire)};
}

static inline size_t sbf_table_size(size_t slots)
{
    return sizeof(struct sbf_table) + slots * sizeof(struct sbf_stage);
}

/* Tables come in sizes of 1, 4, 16 and so on. */
size_t sbf_table_slots(size_t stage_count);

/* A handle with no stages yet. sbf_filter_free takes it in that state. */
int sbf_filter_new(scalebloom **out, const struct sbf_settings *settings,
                   const struct sbf_hash *hash, const struct sbf_handle_options *options,
                   scalebloom_error *error);

void sbf_filter_free(scalebloom *filter);

/* Makes a handle with no stages yet into a view. */
void sbf_filter_make_view(scalebloom *filter);

/* Hands a filter to the caller if `status` is 0, and frees it otherwise. */
int sbf_filter_finish(scalebloom **out, scalebloom *filter, int status);

/* What a filter of this many stages keeps beside their bits, outgrown tables included. */
uint64_t sbf_filter_overhead(const struct sbf_hash *hash, uint32_t flags, size_t stage_count);

/* Fails unless the filter is there and is not a view. */
int sbf_filter_check_writable(const scalebloom *filter, scalebloom_error *error);

#endif

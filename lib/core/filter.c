#include "core/filter.h"

#include "base/error.h"
#include "chain/kernel/kernel.h"

#include <sys/mman.h>

enum {
    TABLE_GROWTH = 4
};

static size_t handle_size(const struct sbf_hash *hash)
{
    return sizeof(scalebloom) + strlen(hash->name) + 1;
}

size_t sbf_table_slots(size_t stage_count)
{
    size_t slots = 1;
    while (slots < stage_count)
        slots *= TABLE_GROWTH;
    return slots;
}

uint64_t sbf_filter_overhead(const struct sbf_hash *hash, uint32_t flags, size_t stage_count)
{
    uint64_t bytes = sbf_round_up(handle_size(hash), SBF_LINE);
    if (flags & SCALEBLOOM_CONCURRENT)
        bytes += sbf_round_up(sizeof(pthread_mutex_t), SBF_LINE);
    for (size_t slots = sbf_table_slots(stage_count); slots; slots /= TABLE_GROWTH)
        bytes += sbf_round_up(sbf_table_size(slots), SBF_LINE);
    return bytes;
}

static int add_lock(scalebloom *filter, scalebloom_error *error)
{
    void *block = NULL;
    int status =
        sbf_allocate(&filter->options.allocator, sizeof(pthread_mutex_t), false, &block, error);
    if (!status && pthread_mutex_init(block, NULL) != 0) {
        sbf_release(&filter->options.allocator, block, sizeof(pthread_mutex_t));
        return SBF_FAIL(error, SCALEBLOOM_ENOMEM, "out of resources for a lock");
    }
    filter->lock = block;
    return status;
}

static int add_first_table(scalebloom *filter, scalebloom_error *error)
{
    void *block = NULL;
    int status = sbf_allocate(&filter->options.allocator, sbf_table_size(1), true, &block, error);
    if (status)
        return status;
    struct sbf_table *table = block;
    table->slots = 1;
    atomic_init(&filter->table, table);
    return 0;
}

static const struct sbf_probes *probes_for(const scalebloom *filter, bool shared)
{
    const struct sbf_probes *own = filter->settings.scheme->probes;
    return own ? own : sbf_kernel_probes(filter->options.kernel, shared);
}

int sbf_filter_new(scalebloom **out, const struct sbf_settings *settings,
                   const struct sbf_hash *hash, const struct sbf_handle_options *options,
                   scalebloom_error *error)
{
    void *block = NULL;
    int status = sbf_allocate(&options->allocator, handle_size(hash), true, &block, error);
    if (status)
        return status;
    scalebloom *filter = block;
    bool concurrent = options->flags & SCALEBLOOM_CONCURRENT;
    filter->settings = *settings;
    filter->budget = sbf_budget_start(settings);
    filter->options = *options;
    filter->hash = *hash;
    filter->hash.name = memcpy(filter->hash_name, hash->name, strlen(hash->name) + 1);
    if (settings->scheme->probes)
        filter->options.kernel = SCALEBLOOM_KERNEL_PORTABLE;
    filter->probes = probes_for(filter, concurrent);

    status = add_first_table(filter, error);
    if (!status && concurrent)
        status = add_lock(filter, error);
    return sbf_filter_finish(out, filter, status);
}

void sbf_filter_make_view(scalebloom *filter)
{
    filter->read_only = true;
    /* Nothing writes to a view, and its lines may not be aligned for atomic loads. */
    filter->probes = probes_for(filter, false);
}

int sbf_filter_finish(scalebloom **out, scalebloom *filter, int status)
{
    if (status)
        sbf_filter_free(filter);
    *out = status ? NULL : filter;
    return status;
}

void sbf_filter_free(scalebloom *filter)
{
    if (!filter)
        return;
    scalebloom_allocator allocator = filter->options.allocator;
    struct sbf_table *table = filter->table;
    if (table && !filter->read_only)
        for (size_t i = 0; i < table->count; i++)
            sbf_release(&allocator, table->stages[i].data, (size_t)table->stages[i].size);
    while (table) {
        struct sbf_table *outgrown = table->outgrown;
        sbf_release(&allocator, table, sbf_table_size(table->slots));
        table = outgrown;
    }
    if (filter->lock)
        pthread_mutex_destroy(filter->lock);
    sbf_release(&allocator, filter->lock, sizeof(pthread_mutex_t));
    if (filter->mapped)
        munmap((void *)filter->viewed, filter->viewed_size);
    sbf_release(&allocator, filter, handle_size(&filter->hash));
}

int sbf_filter_check_writable(const scalebloom *filter, scalebloom_error *error)
{
    if (!filter)
        return SBF_FAIL_NULL(error, "the filter");
    if (filter->read_only)
        return SBF_FAIL(error, SCALEBLOOM_EREADONLY,
                        "the filter is a read-only view; change a copy of it");
    return 0;
}

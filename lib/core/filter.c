#include "core/filter.h"

#include "base/alloc.h"
#include "base/error.h"
#include "core/kind.h"

#include <string.h>
#include <sys/mman.h>

/* A built-in hash's name is not copied. */
static size_t name_size(const struct sbf_hash *hash)
{
    return hash->builtin && hash->name == hash->builtin->name ? 0 : strlen(hash->name) + 1;
}

/* The lock comes last, as far as it can be from the fields that every lookup reads. */
static size_t handle_size(const struct sbf_kind *kind, const struct sbf_hash *hash, bool has_lock)
{
    return (size_t)sbf_round_up(kind->size + name_size(hash), sizeof(uint64_t)) +
           (has_lock ? sizeof(struct sbf_lock) : 0);
}

size_t sbf_filter_handle_bytes(const struct sbf_kind *kind, const struct sbf_hash *hash)
{
    return (size_t)sbf_round_up(handle_size(kind, hash, true), SBF_LINE);
}

int sbf_filter_new(scalebloom **out, const struct sbf_recipe *recipe, scalebloom_error *error)
{
    const struct sbf_kind *kind = recipe->settings.scheme->kind;
    bool has_lock = recipe->options.flags & SCALEBLOOM_CONCURRENT;
    size_t size = handle_size(kind, &recipe->hash, has_lock);
    void *block = NULL;
    int status = sbf_allocate(&recipe->options.allocator, size, true, &block, error);
    scalebloom *filter = *out = block;
    if (status)
        return status;
    filter->settings = recipe->settings;
    filter->options = recipe->options;
    filter->read_only = !kind->add_run;
    filter->hash = recipe->hash;
    if (name_size(&recipe->hash))
        filter->hash.name =
            memcpy((char *)block + kind->size, recipe->hash.name, name_size(&recipe->hash));
    if (has_lock)
        filter->lock = (void *)((char *)block + size - sizeof(struct sbf_lock));
    return 0;
}

int sbf_filter_new_like(scalebloom **out, const scalebloom *model, scalebloom_error *error)
{
    int status = sbf_filter_new(
        out, &(struct sbf_recipe){model->settings, model->hash, model->options}, error);
    if (!status) {
        (*out)->format = model->format;
        (*out)->was_united = model->was_united;
    }
    return status;
}

int sbf_filter_copy(scalebloom **out, const scalebloom *filter, scalebloom_error *error)
{
    scalebloom *copy = NULL;
    int status = sbf_filter_new_like(&copy, filter, error);
    if (!status)
        status = sbf_kind_of(filter)->copy(copy, filter, error);
    return sbf_filter_finish(out, copy, status);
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
    sbf_kind_of(filter)->release(filter);
    if (filter->mapping && filter->borrowed != filter->mapping)
        munmap((void *)filter->borrowed, filter->borrowed_size);
    if (filter->mapping)
        munmap((void *)filter->mapping, filter->borrowed_size);
    scalebloom_allocator allocator = filter->options.allocator;
    sbf_release(&allocator, filter, handle_size(sbf_kind_of(filter), &filter->hash, filter->lock));
}

int sbf_filter_check_writable(const scalebloom *filter, scalebloom_error *error)
{
    if (!filter)
        return SBF_FAIL_NULL(error, "the filter");
    if (filter->read_only && filter->file)
        return SBF_FAIL(error, SCALEBLOOM_EREADONLY,
                        "it is between turns at its file; call scalebloom_begin first");
    bool can_change = sbf_kind_of(filter)->add_run;
    if (filter->read_only)
        return SBF_FAIL(error, SCALEBLOOM_EREADONLY, "the filter is %s; %s",
                        can_change ? "a read-only view" : sbf_kind_of(filter)->name,
                        can_change ? "change a copy of it" : sbf_kind_of(filter)->advice);
    return 0;
}

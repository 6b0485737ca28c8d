#include "chain/chain.h"

#include "base/error.h"
#include "chain/plan.h"

/* Lists have 1, 4, 16 stages and so on. */
enum {
    LIST_GROWTH = 4
};

static size_t list_size(size_t capacity)
{
    return sizeof(struct sbf_stage_list) + capacity * sizeof(struct sbf_stage);
}

static size_t capacity_for(size_t stage_count)
{
    size_t capacity = 1;
    while (capacity < stage_count)
        capacity *= LIST_GROWTH;
    return capacity;
}

uint64_t sbf_chain_list_bytes(size_t stage_count)
{
    uint64_t bytes = 0;
    for (size_t capacity = capacity_for(stage_count); capacity; capacity /= LIST_GROWTH)
        bytes += sbf_round_up(list_size(capacity), SBF_LINE);
    return bytes;
}

int sbf_chain_start(scalebloom *filter, scalebloom_error *error)
{
    struct sbf_chain *chain = sbf_chain_of(filter);
    const struct sbf_probe_sets *sets =
        sbf_bloom_of(filter->settings.scheme)->probes(filter->options.kernel);
    /* No other thread writes to borrowed bits, and they may not be aligned for atomic loads. */
    chain->probes = filter->lock && !filter->borrowed ? &sets->shared : &sets->alone;
    filter->has = filter->settings.growing ? chain->probes->has : chain->probes->fixed_has;
    filter->add = sbf_has_distinct_keys(filter) ? chain->probes->add_distinct : chain->probes->add;
    filter->options.kernel = sets->kernel;
    chain->budget = sbf_budget_start(&filter->settings);

    void *block = NULL;
    int status = sbf_allocate(&filter->options.allocator, list_size(1), true, &block, error);
    if (!status)
        ((struct sbf_stage_list *)block)->capacity = 1;
    atomic_init(&chain->list, block);
    return status;
}

static uint64_t bytes_with(const scalebloom *filter, size_t more_stages, uint64_t more_bytes)
{
    const struct sbf_stage_list *list = sbf_chain_of(filter)->list;
    size_t count = list->count;
    /* A cleared filter keeps its lists. */
    size_t capacity = count + more_stages > list->capacity ? count + more_stages : list->capacity;
    uint64_t data = more_bytes + sbf_round_up(sbf_attachment_of(filter)->capacity, SBF_LINE);
    for (size_t i = 0; i < count; i++)
        data += sbf_is_borrowed(filter, list->stages[i].data) ? 0 : list->stages[i].size;
    return sbf_filter_handle_bytes(sbf_kind_of(filter), &filter->hash) +
           sbf_chain_list_bytes(capacity) + data;
}

uint64_t sbf_chain_bytes(const scalebloom *filter)
{
    return bytes_with(filter, 0, 0);
}

int sbf_chain_check_room(const scalebloom *filter, size_t stage_count, uint64_t bytes,
                         scalebloom_error *error)
{
    size_t total = sbf_stages_of(filter).count + stage_count;
    if (total > SCALEBLOOM_MAX_STAGES)
        return SBF_FAIL(error, SCALEBLOOM_ELIMIT, "%zu stages are past the limit of %d", total,
                        SCALEBLOOM_MAX_STAGES);
    if (!filter->options.max_bytes)
        return 0;
    return sbf_options_check_bytes(&filter->options, bytes_with(filter, stage_count, bytes), error);
}

/* Gives the chain's list if it has room for that many, else a larger copy that no one sees yet.
 */
static int reserve(const scalebloom *filter, size_t more, uint64_t bytes,
                   struct sbf_stage_list **out, scalebloom_error *error)
{
    struct sbf_stage_list *current = *out = sbf_chain_of(filter)->list;
    size_t count = current->count;
    int status = sbf_chain_check_room(filter, more, bytes, error);
    if (status || count + more <= current->capacity)
        return status;
    size_t capacity = capacity_for(count + more);
    void *block = NULL;
    status = sbf_allocate(&filter->options.allocator, list_size(capacity), false, &block, error);
    if (status)
        return status;
    *out = block;
    (*out)->outgrown = current;
    (*out)->capacity = (uint32_t)capacity;
    (*out)->attachment = current->attachment;
    atomic_init(&(*out)->count, (unsigned)count);
    memcpy((*out)->stages, current->stages, count * sizeof(struct sbf_stage));
    return 0;
}

/* Lets lookups see the list, with its first `count` stages. */
static void publish(scalebloom *filter, struct sbf_stage_list *list, size_t count)
{
    for (size_t i = list->count; i < count; i++) {
        struct sbf_stage *stage = &list->stages[i];
        uint32_t before = i ? stage[-1].most_hashes : 0;
        stage->most_hashes = stage->hashes > before ? stage->hashes : before;
    }
    atomic_store_explicit(&list->count, (unsigned)count, memory_order_release);
    atomic_store_explicit(&sbf_chain_of(filter)->list, list, memory_order_release);
}

static void release_stages(const scalebloom *filter, const struct sbf_stage *stages, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!sbf_is_borrowed(filter, stages[i].data))
            sbf_release(&filter->options.allocator, stages[i].data, (size_t)stages[i].size);
}

int sbf_chain_append(scalebloom *filter, struct sbf_stages models, const bool *wanted,
                     scalebloom_error *error)
{
    size_t more = 0;
    uint64_t bytes = 0;
    for (size_t i = 0; i < models.count; i++) {
        if (!wanted || wanted[i]) {
            more++;
            bytes += models.at[i].size;
        }
    }
    struct sbf_stage_list *list = NULL;
    int status = reserve(filter, more, bytes, &list, error);
    if (status)
        return status;

    size_t end = list->count;
    for (size_t i = 0; i < models.count; i++) {
        const struct sbf_stage *model = &models.at[i];
        if (wanted && !wanted[i])
            continue;
        void *data = NULL;
        status = sbf_allocate(&filter->options.allocator, model->size, !model->data, &data, error);
        if (status) {
            release_stages(filter, list->stages + list->count, end - list->count);
            if (list != sbf_chain_of(filter)->list)
                sbf_release(&filter->options.allocator, list, list_size(list->capacity));
            return status;
        }
        if (model->data)
            memcpy(data, model->data, (size_t)model->size);
        list->stages[end] = *model;
        list->stages[end++].data = data;
    }
    publish(filter, list, end);
    return 0;
}

int sbf_chain_adopt(scalebloom *filter, const struct sbf_stage *stage, scalebloom_error *error)
{
    struct sbf_stage_list *list = NULL;
    int status =
        reserve(filter, 1, sbf_is_borrowed(filter, stage->data) ? 0 : stage->size, &list, error);
    if (status) {
        release_stages(filter, stage, 1);
        return status;
    }
    list->stages[list->count] = *stage;
    publish(filter, list, list->count + 1);
    return 0;
}

int sbf_chain_attach(scalebloom *filter, struct sbf_source *source, uint64_t most,
                     scalebloom_error *error)
{
    struct sbf_buffer *attachment = sbf_attachment_of(filter);
    unsigned char piece[4096];
    for (size_t got = 0; most; most -= got) {
        int status = sbf_source_some(source, piece, sbf_at_most(most, sizeof piece), &got, error);
        if (status || !got)
            return status;
        if (attachment->size + got > SBF_MAX_ATTACHMENT)
            return SBF_FAIL(error, SCALEBLOOM_ELIMIT,
                            "the data after its bits is past the limit of %d MiB",
                            SBF_MAX_ATTACHMENT >> 20);
        status = sbf_buffer_reserve(attachment, &filter->options.allocator, got, error);
        if (!status)
            status = sbf_chain_check_room(filter, 0, 0, error);
        if (status)
            return status;
        memcpy(attachment->bytes + attachment->size, piece, got);
        attachment->size += got;
    }
    return 0;
}

void sbf_chain_drop_first(scalebloom *filter)
{
    struct sbf_stage_list *list = sbf_chain_of(filter)->list;
    size_t rest = list->count - 1;
    release_stages(filter, list->stages, 1);
    memmove(list->stages, list->stages + 1, rest * sizeof(struct sbf_stage));
    list->count = 0;
    publish(filter, list, rest);
}

const struct sbf_schedule *sbf_chain_schedule(const scalebloom *filter)
{
    return sbf_schedule_of(&filter->settings, sbf_chain_of(filter)->budget, sbf_stages_of(filter));
}

int sbf_chain_plan(const scalebloom *filter, struct sbf_stage *stage, scalebloom_error *error)
{
    int status = sbf_plan_stage(stage, &filter->settings, &filter->hash, sbf_chain_schedule(filter),
                                sbf_chain_of(filter)->budget, sbf_stages_of(filter).count, error);
    return status ? status : sbf_chain_check_room(filter, 1, stage->size, error);
}

int sbf_chain_grow(scalebloom *filter, scalebloom_error *error)
{
    struct sbf_stage stage;
    int status = sbf_chain_plan(filter, &stage, error);
    if (!status)
        status = sbf_chain_append(filter, (struct sbf_stages){&stage, 1}, NULL, error);
    if (!status)
        sbf_budget_spend(&filter->settings, &sbf_chain_of(filter)->budget, stage.target);
    return status;
}

void sbf_chain_reopen(scalebloom *filter)
{
    struct sbf_stages stages = sbf_stages_of(filter);
    size_t open = sbf_chain_schedule(filter)->fills_only_last ? stages.count - 1 : 0;
    while (open + 1 < stages.count && stages.at[open].count >= stages.at[open].capacity)
        open++;
    sbf_chain_of(filter)->open = open;
    sbf_chain_of(filter)->fixed_limit = 0;
}

int sbf_chain_copy(scalebloom *filter, const scalebloom *from, scalebloom_error *error)
{
    int status = sbf_chain_start(filter, error);
    sbf_lock_shared(from->lock);
    if (!status)
        status = sbf_chain_append(filter, sbf_stages_of(from), NULL, error);
    sbf_chain_of(filter)->budget = sbf_chain_of(from)->budget;
    sbf_unlock_shared(from->lock);
    if (status)
        return status;
    sbf_chain_reopen(filter);
    const struct sbf_buffer *attachment = sbf_attachment_of(from);
    struct sbf_source source = sbf_source_of_bytes(attachment->bytes, attachment->size);
    return sbf_chain_attach(filter, &source, attachment->size, error);
}

int sbf_chain_clear(scalebloom *filter)
{
    struct sbf_chain *chain = sbf_chain_of(filter);
    struct sbf_stage_list *list = chain->list;
    struct sbf_stage *first = &list->stages[0];
    release_stages(filter, first + 1, list->count - 1);
    list->count = 1;
    memset(first->data, 0, (size_t)first->size);
    first->count = 0;
    first->measured.rate = 0;
    chain->budget = sbf_budget_start(&filter->settings);
    sbf_budget_spend(&filter->settings, &chain->budget, first->target);
    chain->open = 0;
    return 0;
}

void sbf_chain_take(scalebloom *filter, scalebloom *other)
{
    struct sbf_chain *chain = sbf_chain_of(filter), *from = sbf_chain_of(other);
    chain->list = atomic_exchange(&from->list, chain->list);
    chain->budget = from->budget;
    filter->settings = other->settings;
    filter->was_united = other->was_united;
    sbf_chain_reopen(filter);
    sbf_filter_free(other);
}

void sbf_chain_release(scalebloom *filter)
{
    struct sbf_stage_list *list = sbf_chain_of(filter)->list;
    if (list) {
        sbf_buffer_release(&list->attachment, &filter->options.allocator);
        release_stages(filter, list->stages, list->count);
    }
    while (list) {
        struct sbf_stage_list *outgrown = list->outgrown;
        sbf_release(&filter->options.allocator, list, list_size(list->capacity));
        list = outgrown;
    }
}

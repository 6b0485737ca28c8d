#include "chain/chain.h"

#include "base/error.h"

static uint64_t bytes_with(const scalebloom *filter, size_t more_stages, uint64_t more_bytes)
{
    const struct sbf_table *table = filter->table;
    size_t count = table->count;
    /* A cleared filter keeps its tables. */
    size_t slots = count + more_stages > table->slots ? count + more_stages : table->slots;
    uint64_t data = more_bytes;
    for (size_t i = 0; i < count; i++)
        data += table->stages[i].size;
    return sbf_filter_overhead(&filter->hash, filter->options.flags, slots) +
           (filter->read_only ? 0 : data);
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

/* The filter's table if it has that many free slots, else a larger copy that no one sees yet. */
static int reserve(const scalebloom *filter, size_t more, struct sbf_table **out,
                   scalebloom_error *error)
{
    struct sbf_table *current = filter->table;
    size_t count = current->count;
    *out = current;
    if (count + more <= current->slots)
        return 0;
    size_t slots = sbf_table_slots(count + more);
    void *block = NULL;
    int status =
        sbf_allocate(&filter->options.allocator, sbf_table_size(slots), false, &block, error);
    if (status)
        return status;
    *out = block;
    (*out)->outgrown = current;
    (*out)->slots = slots;
    atomic_init(&(*out)->count, count);
    memcpy((*out)->stages, current->stages, count * sizeof(struct sbf_stage));
    return 0;
}

static void publish(scalebloom *filter, struct sbf_table *table, size_t count)
{
    for (size_t i = table->count; i < count; i++) {
        struct sbf_stage *stage = &table->stages[i];
        uint32_t before = i ? stage[-1].most_hashes : 0;
        stage->most_hashes = stage->hashes > before ? stage->hashes : before;
    }
    atomic_store_explicit(&table->count, count, memory_order_release);
    atomic_store_explicit(&filter->table, table, memory_order_release);
}

/* Frees the stages from the table's count up to `end`, and the table too if it is not in use. */
static void abandon(const scalebloom *filter, struct sbf_table *table, size_t end)
{
    const scalebloom_allocator *allocator = &filter->options.allocator;
    for (size_t i = table->count; i < end; i++)
        sbf_release(allocator, table->stages[i].data, (size_t)table->stages[i].size);
    if (table != filter->table)
        sbf_release(allocator, table, sbf_table_size(table->slots));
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
    struct sbf_table *table = NULL;
    int status = sbf_chain_check_room(filter, more, bytes, error);
    if (!status)
        status = reserve(filter, more, &table, error);
    if (status)
        return status;

    size_t end = table->count;
    for (size_t i = 0; i < models.count; i++) {
        const struct sbf_stage *model = &models.at[i];
        if (wanted && !wanted[i])
            continue;
        void *data = NULL;
        status = sbf_allocate(&filter->options.allocator, model->size, !model->data, &data, error);
        if (status) {
            abandon(filter, table, end);
            return status;
        }
        if (model->data)
            memcpy(data, model->data, (size_t)model->size);
        table->stages[end] = *model;
        table->stages[end++].data = data;
    }
    publish(filter, table, end);
    return 0;
}

int sbf_chain_adopt(scalebloom *filter, const struct sbf_stage *stage, scalebloom_error *error)
{
    struct sbf_table *table = NULL;
    int status = sbf_chain_check_room(filter, 1, stage->size, error);
    if (!status)
        status = reserve(filter, 1, &table, error);
    if (status)
        return status;
    table->stages[table->count] = *stage;
    publish(filter, table, table->count + 1);
    return 0;
}

void sbf_chain_drop_first(scalebloom *filter)
{
    struct sbf_table *table = filter->table;
    size_t rest = table->count - 1;
    sbf_release(&filter->options.allocator, table->stages[0].data, (size_t)table->stages[0].size);
    memmove(table->stages, table->stages + 1, rest * sizeof(struct sbf_stage));
    table->count = 0;
    publish(filter, table, rest);
}

bool sbf_chain_on_schedule(const scalebloom *filter)
{
    struct sbf_stages stages = sbf_stages_of(filter);
    return sbf_plan_on_schedule(&filter->settings, filter->budget, stages.at, stages.count);
}

int sbf_chain_plan(const scalebloom *filter, struct sbf_stage *stage, scalebloom_error *error)
{
    int status = sbf_plan_stage(stage, &filter->settings, &filter->hash, filter->budget,
                                sbf_stages_of(filter).count, sbf_chain_on_schedule(filter), error);
    return status ? status : sbf_chain_check_room(filter, 1, stage->size, error);
}

int sbf_chain_grow(scalebloom *filter, scalebloom_error *error)
{
    struct sbf_stage stage;
    int status = sbf_chain_plan(filter, &stage, error);
    if (!status)
        status = sbf_chain_append(filter, (struct sbf_stages){&stage, 1}, NULL, error);
    if (!status)
        sbf_budget_spend(&filter->settings, &filter->budget, stage.target);
    return status;
}

void sbf_chain_reopen(scalebloom *filter)
{
    struct sbf_stages stages = sbf_stages_of(filter);
    /* A foreign program on its schedule fills only its last stage. */
    size_t open = sbf_chain_on_schedule(filter) ? stages.count - 1 : 0;
    while (open + 1 < stages.count && stages.at[open].count >= stages.at[open].capacity)
        open++;
    filter->open = open;
}

int sbf_chain_copy(scalebloom **out, const scalebloom *filter, scalebloom_error *error)
{
    scalebloom *copy = NULL;
    int status = sbf_filter_new(&copy, &filter->settings, &filter->hash, &filter->options, error);
    if (!status)
        status = sbf_chain_append(copy, sbf_stages_of(filter), NULL, error);
    if (!status) {
        copy->budget = filter->budget;
        copy->format = filter->format;
        sbf_chain_reopen(copy);
    }
    return sbf_filter_finish(out, copy, status);
}

void sbf_chain_clear(scalebloom *filter)
{
    struct sbf_table *table = filter->table;
    struct sbf_stage *first = &table->stages[0];
    size_t end = table->count;
    table->count = 1;
    abandon(filter, table, end);
    memset(first->data, 0, (size_t)first->size);
    first->count = 0;
    first->measured.rate = 0;
    filter->budget = sbf_budget_start(&filter->settings);
    sbf_budget_spend(&filter->settings, &filter->budget, first->target);
    filter->open = 0;
}

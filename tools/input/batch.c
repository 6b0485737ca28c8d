#include "input/batch.h"

#include <stdlib.h>

void batch_reset(struct batch *batch)
{
    buffer_reset(&batch->text);
    batch->heading.size = batch->first_row.width = batch->begin = 0;
    batch->count = batch->keyless_count = batch->hits = 0;
    batch->lines = batch->opening_lines = 0;
    batch->owns_layout = batch->ends_file = batch->ends_input = false;
    batch->state = BATCH_SOUND;
}

void batch_grow(struct batch *batch)
{
    size_t capacity = 2 * batch->capacity + 256;
    batch->records = resize_array(batch->records, capacity, sizeof *batch->records);
    batch->digests = resize_array(batch->digests, capacity, sizeof *batch->digests);
    batch->times = resize_array(batch->times, capacity, sizeof *batch->times);
    batch->answers = resize_array(batch->answers, capacity, sizeof *batch->answers);
    batch->capacity = capacity;
}

void batch_add_keyless(struct batch *batch, struct record record)
{
    if (batch->keyless_count == batch->keyless_capacity) {
        batch->keyless_capacity = 2 * batch->keyless_capacity + 16;
        batch->keyless =
            resize_array(batch->keyless, batch->keyless_capacity, sizeof *batch->keyless);
    }
    batch->keyless[batch->keyless_count++] = (struct keyless){record, batch->count};
}

static int compare_starts(const void *a, const void *b)
{
    uint32_t first = ((const struct keyless *)a)->record.start,
             second = ((const struct keyless *)b)->record.start;
    return (first > second) - (first < second);
}

void batch_sort_keyless(struct batch *batch)
{
    qsort(batch->keyless, batch->keyless_count, sizeof *batch->keyless, compare_starts);
    for (size_t i = 0, before = 0; i < batch->keyless_count; batch->keyless[i++].before = before)
        while (before < batch->count &&
               batch->records[before].start < batch->keyless[i].record.start)
            before++;
}

bool batch_refuse_padding(struct fault *fault)
{
    return FAIL(fault, "some rows end with more empty fields than the header has, and others do "
                       "not, so a delimiter has shifted them; quote it, or pass --as-is");
}

size_t batch_keyless_from(const struct batch *batch, size_t before)
{
    size_t index = 0;
    while (index < batch->keyless_count && batch->keyless[index].before < before)
        index++;
    return index;
}

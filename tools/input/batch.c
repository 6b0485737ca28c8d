#include "input/batch.h"

void batch_reset(struct batch *batch)
{
    buffer_reset(&batch->text);
    batch->heading.size = batch->tall_rows.size = batch->begin = 0;
    batch->count = batch->keyless_count = batch->hits = 0;
    batch->lines = 0;
    batch->owns_layout = batch->ends_file = batch->ends_input = false;
    batch->state = BATCH_SOUND;
}

void batch_grow(struct batch *batch)
{
    size_t capacity = 2 * batch->capacity + 256;
    batch->records = resize_array(batch->records, capacity, sizeof *batch->records);
    batch->digests = resize_array(batch->digests, capacity, sizeof *batch->digests);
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

size_t batch_keyless_from(const struct batch *batch, size_t before)
{
    size_t index = 0;
    while (index < batch->keyless_count && batch->keyless[index].before < before)
        index++;
    return index;
}

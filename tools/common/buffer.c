#include "common/buffer.h"

#include "common/report.h"

#include <stdint.h>
#include <stdlib.h>

static _Thread_local void (*on_no_memory)(void);

void buffer_on_no_memory(void (*give_up)(void))
{
    on_no_memory = give_up;
}

void *resize_array(void *array, size_t count, size_t width)
{
    void *resized = reallocarray(array, count, width);
    if (!resized && on_no_memory)
        on_no_memory();
    if (!resized)
        die("out of memory");
    return resized;
}

void buffer_grow(struct buffer *buffer, size_t more)
{
    size_t half = buffer->size / 2 + more / 2 + 1;
    buffer->bytes = resize_array(buffer->bytes, half, 4);
    buffer->capacity = 4 * half;
}

void buffer_reset(struct buffer *buffer)
{
    buffer->size = 0;
    if (buffer->capacity <= KEPT_BYTES)
        return;
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}

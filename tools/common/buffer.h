/* Memory that grows. A lack of it ends the program. */
#ifndef BUFFER_H
#define BUFFER_H

#include <stddef.h>
#include <string.h>

enum {
    /* Memory past this is given back after use, so that it does not add up over threads. */
    KEPT_BYTES = 1 << 20
};

struct buffer {
    char *bytes;
    size_t size, capacity;
};

/* Has this thread call `give_up`, which does not return, instead. */
void buffer_on_no_memory(void (*give_up)(void));

/* As realloc, for an array. */
void *resize_array(void *array, size_t count, size_t width);

void buffer_grow(struct buffer *buffer, size_t more);

/* Makes room for `more` bytes past the size, and gives where they go. */
static inline char *buffer_room(struct buffer *buffer, size_t more)
{
    if (buffer->capacity - buffer->size <= more)
        buffer_grow(buffer, more);
    return buffer->bytes + buffer->size;
}

static inline void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    memcpy(buffer_room(buffer, size), data, size);
    buffer->size += size;
}

/* Empties it, and gives back the memory that an unusually long record took. */
void buffer_reset(struct buffer *buffer);

#endif

#include "base/buffer.h"

#include "base/compiler.h"

int sbf_buffer_reserve(struct sbf_buffer *buffer, const scalebloom_allocator *allocator,
                       uint64_t more, scalebloom_error *error)
{
    if (more <= buffer->capacity - buffer->size)
        return 0;
    uint64_t capacity = more + 2 * (uint64_t)buffer->size;
    unsigned char *bytes = NULL;
    int status = sbf_duplicate(allocator, buffer->bytes, buffer->size,
                               sbf_at_most(capacity, SIZE_MAX), &bytes, error);
    if (status)
        return status;
    sbf_release(allocator, buffer->bytes, buffer->capacity);
    buffer->bytes = bytes;
    buffer->capacity = (size_t)capacity;
    return 0;
}

void sbf_buffer_release(struct sbf_buffer *buffer, const scalebloom_allocator *allocator)
{
    sbf_release(allocator, buffer->bytes, buffer->capacity);
    *buffer = (struct sbf_buffer){0};
}

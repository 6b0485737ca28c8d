/* Bytes that grow at their end. */
#ifndef SBF_BUFFER_H
#define SBF_BUFFER_H

#include "base/alloc.h"

struct sbf_buffer {
    unsigned char *bytes;
    size_t size, capacity;
};

/* Makes room for `more` bytes after the last. A failure leaves the buffer as it was. */
int sbf_buffer_reserve(struct sbf_buffer *buffer, const scalebloom_allocator *allocator,
                       uint64_t more, scalebloom_error *error);

/* Leaves it empty, and ready for use. */
void sbf_buffer_release(struct sbf_buffer *buffer, const scalebloom_allocator *allocator);

#endif

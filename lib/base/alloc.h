/* Allocation, through the caller's allocator or the default one. */
#ifndef SBF_ALLOC_H
#define SBF_ALLOC_H

#include "scalebloom.h"

/* A cache line. Every block is aligned to it and rounded up to it. */
enum {
    SBF_LINE = 64
};

/* An allocator whose functions are NULL is the default one. */
int sbf_allocate(const scalebloom_allocator *allocator, uint64_t size, bool zeroed, void **block,
                 scalebloom_error *error);

/* Copies `size` bytes to the start of a new block of `capacity`, which if that is 0 is NULL. */
int sbf_duplicate(const scalebloom_allocator *allocator, const void *bytes, size_t size,
                  size_t capacity, unsigned char **copy, scalebloom_error *error);

/* Makes a block larger, and may move it. The new bytes are not zeroed. Failure changes nothing. */
int sbf_enlarge(const scalebloom_allocator *allocator, unsigned char **block, size_t old_size,
                size_t size, scalebloom_error *error);

void sbf_release(const scalebloom_allocator *allocator, void *block, size_t size);

#endif

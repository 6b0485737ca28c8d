#include "io/source.h"

#include "base/alloc.h"
#include "base/error.h"

#include <inttypes.h>
#include <string.h>

enum {
    BLOCK_GROWTH = 8,
    FIRST_BLOCK = 64 << 10
};

struct sbf_source sbf_source_of_bytes(const void *bytes, size_t size)
{
    struct sbf_source source = {.bytes = bytes, .sized = true, .size = size};
    source.head_size = sbf_at_most(size, SBF_HEAD_SIZE);
    if (size)
        memcpy(source.head, bytes, source.head_size);
    return source;
}

static int call_back(const struct sbf_source *source, void *buffer, size_t capacity, size_t *got,
                     scalebloom_error *error)
{
    *got = 0;
    int failure = source->read(source->context, buffer, capacity, got);
    if (failure)
        return SBF_FAIL_SYSTEM(error, "read", failure);
    if (*got > capacity)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "the callback gave %zu bytes for %zu", *got,
                        capacity);
    return 0;
}

int sbf_source_peek(struct sbf_source *source, scalebloom_error *error)
{
    if (!source->read)
        return 0;
    for (size_t got = 1; got && source->head_size < SBF_HEAD_SIZE; source->head_size += got) {
        int status = call_back(source, source->head + source->head_size,
                               SBF_HEAD_SIZE - source->head_size, &got, error);
        if (status)
            return status;
    }
    return 0;
}

bool sbf_source_starts_with(const struct sbf_source *source, const char *magic)
{
    return memcmp(source->head, magic, sbf_at_most(strlen(magic), source->head_size)) == 0;
}

int sbf_source_some(struct sbf_source *source, void *buffer, size_t capacity, size_t *got,
                    scalebloom_error *error)
{
    if (!source->read) {
        *got = sbf_at_most(source->size - source->offset, capacity);
        memcpy(buffer, sbf_source_borrow(source, *got), *got);
        return 0;
    }
    int status = 0;
    if (source->offset < source->head_size) {
        *got = sbf_at_most(source->head_size - source->offset, capacity);
        memcpy(buffer, source->head + source->offset, *got);
    } else {
        status = call_back(source, buffer, capacity, got, error);
    }
    if (!status)
        source->offset += *got;
    return status;
}

int sbf_source_read(struct sbf_source *source, void *buffer, size_t size, scalebloom_error *error)
{
    for (size_t at = 0, got = 0; at < size; at += got) {
        int status = sbf_source_some(source, (unsigned char *)buffer + at, size - at, &got, error);
        if (status)
            return status;
        if (!got)
            return SBF_FAIL(error, SCALEBLOOM_ETRUNCATED,
                            "truncated: it ends after %" PRIu64 " bytes", source->offset);
    }
    return 0;
}

const unsigned char *sbf_source_borrow(struct sbf_source *source, size_t size)
{
    source->offset += size;
    source->bytes += size;
    return source->bytes - size;
}

static int fail_size(const struct sbf_source *source, uint64_t total, scalebloom_error *error)
{
    return SBF_FAIL(error, SCALEBLOOM_ETRUNCATED,
                    "%s: it has %" PRIu64 " bytes and describes %" PRIu64,
                    source->size < total ? "truncated" : "too long", source->size, total);
}

int sbf_source_need(const struct sbf_source *source, uint64_t more, scalebloom_error *error)
{
    uint64_t total = sbf_saturating_add(source->offset, more);
    return source->sized && source->size < total ? fail_size(source, total, error) : 0;
}

int sbf_source_expect(const struct sbf_source *source, uint64_t total, scalebloom_error *error)
{
    return source->sized && source->size != total && !source->open_ended
               ? fail_size(source, total, error)
               : 0;
}

int sbf_source_expect_end(struct sbf_source *source, scalebloom_error *error)
{
    unsigned char extra = 0;
    size_t got = 0;
    int status = source->open_ended ? 0 : sbf_source_some(source, &extra, 1, &got, error);
    if (!status && got)
        return SBF_FAIL(error, SCALEBLOOM_ETRUNCATED,
                        "too long: more follows the filter's %" PRIu64 " bytes",
                        source->offset - 1);
    return status;
}

/* The sizes are total / 8^i, so that the last copy is of only an eighth. */
static int enlarge(struct sbf_block *block, bool trusted, scalebloom_error *error)
{
    uint64_t capacity = block->total;
    while (!trusted && capacity > FIRST_BLOCK && capacity / BLOCK_GROWTH > block->capacity)
        capacity /= BLOCK_GROWTH;
    void *data = NULL;
    int status = sbf_allocate(block->allocator, capacity, false, &data, error);
    if (status)
        return status;
    if (block->filled)
        memcpy(data, block->data, block->filled);
    sbf_block_release(block);
    block->data = data;
    block->capacity = (size_t)capacity;
    return 0;
}

int sbf_source_fill(struct sbf_source *source, struct sbf_block *block, uint64_t end,
                    scalebloom_error *error)
{
    while (block->filled < end) {
        int status = block->filled == block->capacity ? enlarge(block, source->sized, error) : 0;
        size_t reach = sbf_at_most(end, block->capacity);
        if (!status)
            status =
                sbf_source_read(source, block->data + block->filled, reach - block->filled, error);
        if (status)
            return status;
        block->filled = reach;
    }
    return 0;
}

void sbf_block_release(struct sbf_block *block)
{
    sbf_release(block->allocator, block->data, block->capacity);
    block->data = NULL;
}

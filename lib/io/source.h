/* Where a format's bytes come from: memory, or a callback. */
#ifndef SBF_SOURCE_H
#define SBF_SOURCE_H

#include "scalebloom.h"

/* Enough to tell the formats apart, and less than any filter takes. */
enum {
    SBF_HEAD_SIZE = 8
};

struct sbf_source {
    const unsigned char *bytes; /* the next byte, if it is in memory */
    scalebloom_read_fn read;    /* otherwise */
    void *context;
    bool sized;      /* whether `size` is known */
    bool open_ended; /* the format has found that bytes past its end mean nothing */
    uint64_t size;
    uint64_t offset;
    /* The first bytes, which the reads still give. sbf_source_peek gets them from a callback. */
    unsigned char head[SBF_HEAD_SIZE];
    size_t head_size;
};

struct sbf_source sbf_source_of_bytes(const void *bytes, size_t size);

int sbf_source_peek(struct sbf_source *source, scalebloom_error *error);

/* Whether the head is `magic`, as far as both go. */
bool sbf_source_starts_with(const struct sbf_source *source, const char *magic);

/* Reads what is at hand, which is nothing only at the end. */
int sbf_source_some(struct sbf_source *source, void *buffer, size_t capacity, size_t *got,
                    scalebloom_error *error);

/* Reads exactly `size` bytes, or fails with ETRUNCATED. */
int sbf_source_read(struct sbf_source *source, void *buffer, size_t size, scalebloom_error *error);

/* Steps over bytes in memory, after sbf_source_need has vouched for them. */
const unsigned char *sbf_source_borrow(struct sbf_source *source, size_t size);

/* Fails with ETRUNCATED if the source is known not to have that many more bytes. */
int sbf_source_need(const struct sbf_source *source, uint64_t more, scalebloom_error *error);

/* Fails with ETRUNCATED if the source's size is known and is not `total`. */
int sbf_source_expect(const struct sbf_source *source, uint64_t total, scalebloom_error *error);

/* Fails with ETRUNCATED if more bytes follow. */
int sbf_source_expect_end(struct sbf_source *source, scalebloom_error *error);

/* Memory that will come to `total` bytes, of which `filled` have been read. */
struct sbf_block {
    const scalebloom_allocator *allocator;
    uint64_t total;
    unsigned char *data;
    size_t capacity, filled;
};

/* Reads on until the block has `end` bytes. Where the source's size is unknown the block grows as
 * bytes arrive, so a false claim costs at most eight times the bytes that back it. */
int sbf_source_fill(struct sbf_source *source, struct sbf_block *block, uint64_t end,
                    scalebloom_error *error);
void sbf_block_release(struct sbf_block *block);

#endif

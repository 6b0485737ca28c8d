/* Other programs' filters. Each program has one file here, with its scheme and its format, and
 * doc/interop.md has what they compute. A build without them has only their names. */
#ifndef SBF_FOREIGN_FOREIGN_H
#define SBF_FOREIGN_FOREIGN_H

#include "chain/chain.h"
#include "core/format.h"

extern const struct sbf_bloom sbf_bloom_distillate, sbf_bloom_bloomj, sbf_bloom_parquet,
    sbf_bloom_guava, sbf_bloom_spark1, sbf_bloom_spark2, sbf_bloom_dcso;
extern const struct sbf_format sbf_format_dstl, sbf_format_bloomj, sbf_format_parquet,
    sbf_format_guava, sbf_format_spark, sbf_format_dcso;

/* What a header says of the fixed filter whose bits follow it. */
struct sbf_foreign_header {
    const struct sbf_bloom *bloom;
    uint64_t bits, hashes, seed;
    uint32_t word_size; /* the bits are stored in whole words of this many bytes */
    bool is_big_endian; /* those words, which then have eight */
    /* Most formats leave these 0, and the first two are then estimated. */
    uint64_t capacity, count;
    double epsilon;
};

/* Checks the header against the source's size and the limits, and only then reads the bits. */
int sbf_foreign_read(scalebloom **out, const struct sbf_foreign_header *header,
                     struct sbf_source *source, const struct sbf_options *options,
                     scalebloom_error *error);

/* Fails with EMISMATCH unless the filter's scheme has the same format as this one. */
int sbf_foreign_check_scheme(const scalebloom *filter, const struct sbf_bloom *bloom,
                             scalebloom_error *error);

/* The same, and gives the size of a header and of the bits in words of this size. */
int sbf_foreign_measure(const scalebloom *filter, const struct sbf_bloom *bloom, size_t header_size,
                        uint32_t word_size, uint64_t *size, scalebloom_error *error);

/* Writes a filter's one stage as Java writes an array of longs. */
void sbf_foreign_put_longs(const scalebloom *filter, struct sbf_sink *sink);

/* The shape that Guava and Spark give: the textbook's bits rounded down, in whole longs. */
struct sbf_shape sbf_java_shape(double keys, double target);

static inline uint32_t sbf_big_endian_at(const unsigned char *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return be32toh(word);
}

#endif

#include "sealed/native.h"

#include "base/error.h"

#include <inttypes.h>

enum {
    TRAILER = 2 * SBF_CHECKSUM
};

uint64_t sbf_sealed_native_size(const scalebloom *filter)
{
    return SBF_HEADER + sbf_name_section_size(strlen(filter->hash.name)) +
           sbf_sealed_layout_of(&sbf_sealed_of(filter)->shape).size + TRAILER;
}

int sbf_sealed_write(struct sbf_writer *writer, scalebloom_error *error)
{
    (void)error;
    const struct sbf_sealed *sealed = sbf_sealed_of(writer->filter);
    unsigned char trailer[TRAILER], *at = writer->header + SBF_HEADER_OWN_COUNT;
    sbf_put(&at, 1, sealed->shape.home_bits);
    sbf_put(&at, 1, sealed->shape.code_bits);
    sbf_put(&at, 1, sealed->shape.long_segments);
    sbf_put(&at, 1, sealed->shape.has_marks);
    at = writer->header + SBF_HEADER_OWN_FIELDS;
    sbf_put(&at, 8, sealed->shape.entries);
    sbf_put(&at, 8, sealed->shape.long_entries);
    sbf_put(&at, 8, sealed->keys);
    sbf_put_double(&at, sealed->covered);
    sbf_write_header_and_name(writer);
    at = trailer;
    size_t size = (size_t)sbf_sealed_layout_of(&sealed->shape).size;
    sbf_put(&at, SBF_CHECKSUM, sbf_write_bits(writer, sealed->body, size, writer->sum));
    sbf_write_section(writer, trailer, sizeof trailer);
    return 0;
}

static int parse_header(struct sbf_reader *reader, struct sbf_sealed_shape *shape)
{
    struct sbf_sealed *sealed = sbf_sealed_of(reader->filter);
    const struct sbf_settings *settings = &reader->filter->settings;
    const unsigned char *own = reader->header + SBF_HEADER_OWN_COUNT;
    const unsigned char *at = reader->header + SBF_HEADER_OWN_FIELDS;
    *shape = (struct sbf_sealed_shape){own[0], own[1], own[2], own[3] != 0, 0, 0};
    shape->entries = sbf_take(&at, 8);
    shape->long_entries = sbf_take(&at, 8);
    sealed->keys = sbf_take(&at, 8);
    sealed->covered = sbf_take_double(&at);
    if (settings->growing || settings->shards != 1 || settings->epsilon == 0)
        return SBF_FAIL_CORRUPT(reader->error,
                                "a sealed filter has an epsilon, never grows and has no shards");
    if (shape->home_bits < SBF_BLOCK_BITS || shape->home_bits > SBF_MAX_SEALED_HOME_BITS ||
        shape->code_bits >= SBF_MAX_CODE_BITS || shape->code_bits < own[3] || own[3] > 1 ||
        shape->long_segments >= SBF_SEGMENTS || shape->entries >> (SBF_MAX_SEALED_HOME_BITS + 1) ||
        shape->long_entries > shape->entries)
        return SBF_FAIL_CORRUPT(
            reader->error, "it has %" PRIu64 " entries of %" PRIu32 " bits in 2^%" PRIu32 " homes",
            shape->entries, shape->code_bits, shape->home_bits);
    if (sealed->keys > SBF_MAX_KEYS)
        return SBF_FAIL_CORRUPT(reader->error, "it counts %" PRIu64 " keys, and the limit is 2^50",
                                sealed->keys);
    if (!(sealed->covered >= 0 && sealed->covered <= settings->epsilon))
        return SBF_FAIL_CORRUPT(reader->error, "its rate of %g does not fit in epsilon %g",
                                sealed->covered, settings->epsilon);
    return 0;
}

int sbf_sealed_read(struct sbf_reader *reader)
{
    struct sbf_sealed_shape shape;
    int status = sbf_read_name(reader);
    if (!status)
        status = parse_header(reader, &shape);
    if (status)
        return status;
    struct sbf_sealed *sealed = sbf_sealed_of(reader->filter);
    uint64_t size = sbf_sealed_layout_of(&shape).size, sum = reader->sum;
    unsigned char trailer[TRAILER], *body = NULL;
    status = sbf_source_need(reader->source, size + TRAILER, reader->error);
    if (!status)
        status = sbf_sealed_check_room(reader->filter, reader->borrow ? 0 : size, reader->error);
    if (!status)
        status = sbf_read_bits(reader, size, &body, &sum);
    if (status)
        return status;
    sbf_sealed_adopt(sealed, shape, body, reader->borrow ? 0 : (size_t)size);
    status = sbf_read_section(reader, trailer, sizeof trailer, "trailer");
    if (status || !reader->verify)
        return status;
    if (le64toh(sbf_word_at(trailer)) != sum)
        return sbf_fail_damaged(reader, "bits");
    if (!sbf_sealed_is_consistent(sealed) || sbf_sealed_measure(reader->filter) != sealed->covered)
        return SBF_FAIL_CORRUPT(reader->error, "its index, its counts and its entries disagree");
    return 0;
}

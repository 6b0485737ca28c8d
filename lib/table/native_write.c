#include "base/buffer.h"
#include "table/measure.h"
#include "table/native.h"
#include "table/sharing.h"
#include "table/spill.h"

#include <math.h>

double sbf_storable_allowance(scalebloom *filter, double allowance, double covered)
{
    bool looks_first = fabs(allowance / sbf_first_allowance(&filter->settings) - 1) <= 1e-9;
    filter->was_united |= !looks_first;
    return filter->was_united && looks_first ? allowance - (allowance - covered) / 1024 : allowance;
}

uint64_t sbf_table_native_size(const scalebloom *filter)
{
    uint64_t size =
        SBF_HEADER + sbf_name_section_size(strlen(filter->hash.name)) + SBF_TABLE_TRAILER;
    SBF_READ_EACH_PART (part, sbf_table_of(filter))
        size += SBF_PART_HEADER + sbf_block_size(part->geometry) + sbf_spill_size(part);
    return size;
}

void sbf_describe_part(const struct sbf_part *part, unsigned char header[SBF_PART_HEADER])
{
    unsigned char *at = memset(header, 0, SBF_PART_HEADER);
    sbf_put(&at, 1, part->geometry.depth);
    sbf_put(&at, 1, part->geometry.home_bits);
    sbf_put(&at, 1, part->geometry.slots);
    sbf_put(&at, 1, part->geometry.width);
    sbf_put(&at, 4, part->spill.capacity);
    sbf_put(&at, 8, part->entries);
    sbf_put(&at, 8, (uint64_t)part->keys);
    sbf_put_double(&at, part->allowance);
    sbf_put_double(&at, part->surplus);
    sbf_put(&at, 8, part->swept_at);
    for (size_t age = 0; age < SBF_AGES; age++)
        sbf_put(&at, 4, part->by_age[age]);
}

static void put_start(struct sbf_writer *writer)
{
    const scalebloom *filter = writer->filter;
    unsigned char *at = writer->header + SBF_HEADER_OWN_COUNT;
    sbf_put(&at, 4, filter->settings.flags);
    at = writer->header + SBF_HEADER_OWN_FIELDS;
    sbf_put(&at, 8, filter->settings.window);
    sbf_write_header_and_name(writer);
}

/* Beside other threads, a part is written from a copy, so that they wait only while that is made.
 */
static int snapshot(const struct sbf_table *table, uint64_t start, struct sbf_part *part,
                    struct sbf_buffer *copy, scalebloom_error *error)
{
    const struct sbf_part *listed = sbf_read_begin(table, start);
    bool is_shared = table->seats;
    *part = *listed;
    size_t block_size = sbf_block_size(part->geometry), spill_size = sbf_spill_size(part);
    int status = is_shared ? sbf_buffer_reserve(copy, sbf_allocator_of(table),
                                                block_size + spill_size, error)
                           : 0;
    if (is_shared && !status) {
        part->heads = memcpy(copy->bytes, part->heads, block_size);
        if (spill_size)
            part->spill.cells = memcpy(copy->bytes + block_size, part->spill.cells, spill_size);
    }
    sbf_read_end(table, listed);
    return status;
}

static void put_trailer(struct sbf_writer *writer, uint64_t bits_sum)
{
    unsigned char trailer[SBF_TABLE_TRAILER], *at = trailer;
    struct sbf_clock clock = sbf_table_clock(writer->filter);
    sbf_put(&at, 8, clock.is_set);
    sbf_put(&at, 8, clock.time);
    sbf_put(&at, SBF_CHECKSUM, bits_sum);
    sbf_write_section(writer, trailer, sizeof trailer);
}

int sbf_table_write(struct sbf_writer *writer, scalebloom_error *error)
{
    const struct sbf_table *table = sbf_table_of(writer->filter);
    put_start(writer);
    struct sbf_buffer copy = {0};
    uint64_t start = 0, bits_sum = writer->sum;
    int status = 0;
    do {
        struct sbf_part part;
        unsigned char header[SBF_PART_HEADER];
        status = snapshot(table, start, &part, &copy, error);
        if (status)
            break;
        sbf_describe_part(&part, header);
        sbf_write_section(writer, header, sizeof header);
        bits_sum = sbf_write_bits(writer, part.heads, sbf_block_size(part.geometry), bits_sum);
        bits_sum = sbf_write_bits(writer, part.spill.cells, sbf_spill_size(&part), bits_sum);
        start = sbf_part_end(&part);
    } while (start);
    sbf_buffer_release(&copy, sbf_allocator_of(table));
    if (!status)
        put_trailer(writer, bits_sum);
    return status;
}

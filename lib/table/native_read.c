/* The slots are not checked one by one. Whatever they hold, no call reads or writes outside their
 * block, so a file that lies about them spoils only its own answers. */
#include "base/buffer.h"
#include "base/error.h"
#include "table/build.h"
#include "table/calls.h"
#include "table/measure.h"
#include "table/native.h"
#include "table/spill.h"

#include <inttypes.h>
#include <math.h>

/* The parts that have been read. They are not listed until it is known how deep that would go. */
struct parts {
    struct sbf_buffer list;
    size_t count;
    uint32_t depth;
    uint64_t bytes, bits_sum;
};

static struct sbf_part *list_of(const struct parts *parts)
{
    return (void *)parts->list.bytes;
}

static int read_start(struct sbf_reader *reader)
{
    struct sbf_settings *settings = &reader->stored.settings;
    const unsigned char *at = reader->header + SBF_HEADER_OWN_COUNT;
    uint64_t flags = sbf_take(&at, 4);
    settings->flags = flags & SBF_STORED_FLAGS;
    at = reader->header + SBF_HEADER_OWN_FIELDS;
    settings->window = sbf_take(&at, 8);
    if (flags != settings->flags ||
        !sbf_all_zero(at, reader->header + SBF_HEADER_OWN_FIELDS + SBF_HEADER_OWN_SIZE))
        return sbf_fail_reserved(reader);
    int status = sbf_blame_file(sbf_table_check_settings(settings, reader->error), reader->error);
    if (!status)
        status = sbf_read_name(reader);
    return status ? status
                  : sbf_table_start(sbf_table_of(reader->filter), sbf_clock_unset(), reader->error);
}

static bool is_possible(struct sbf_geometry geometry, uint64_t start, uint32_t spill)
{
    return geometry.depth <= SBF_MAX_DEPTH && !(start & UINT64_MAX >> geometry.depth) &&
           geometry.home_bits >= SBF_MIN_HOME_BITS && geometry.home_bits <= SBF_MAX_HOME_BITS &&
           geometry.slots >= SBF_MIN_SLOTS && geometry.slots <= SBF_MAX_SLOTS &&
           geometry.width >= SBF_HEAD_BITS && geometry.width <= SBF_MAX_WIDTH &&
           (!spill || (spill >= SBF_MIN_SPILL && spill <= SBF_MAX_SPILL && !(spill & (spill - 1))));
}

static int parse_totals(struct sbf_reader *reader, struct sbf_part *part, const unsigned char *at,
                        const unsigned char *end)
{
    /* Far above any real figure, and low enough for a sum over all parts. */
    const double most_rate = 0x1p40;
    uint64_t entries = sbf_take(&at, 8), aged = 0;
    part->entries = (uint32_t)entries;
    part->keys = (int64_t)sbf_take(&at, 8);
    part->allowance = sbf_take_double(&at);
    part->surplus = sbf_take_double(&at);
    part->swept_at = sbf_take(&at, 8);
    for (size_t age = 0; age < SBF_AGES; age++)
        aged += part->by_age[age] = (uint32_t)sbf_take(&at, 4);
    if (!sbf_all_zero(at, end))
        return sbf_fail_reserved(reader);
    uint64_t room = (sbf_homes(part->geometry) + 1) * part->geometry.slots + part->spill.capacity;
    if (entries > room || aged != (part->geometry.age_bits ? entries : 0) ||
        part->keys > SBF_MAX_KEYS || part->keys < -SBF_MAX_KEYS)
        return SBF_FAIL_CORRUPT(reader->error, "a part's counts do not fit its %" PRIu64 " places",
                                room);
    if (!(fabs(part->allowance) <= most_rate && fabs(part->surplus) <= most_rate))
        return SBF_FAIL_CORRUPT(reader->error, "a part's rates are %g and %g", part->allowance,
                                part->surplus);
    return 0;
}

/* All that the header claims is checked before any memory is taken for it. */
static int check_claim(struct sbf_reader *reader, struct parts *parts, struct sbf_geometry geometry,
                       uint32_t spill)
{
    struct sbf_table *table = sbf_table_of(reader->filter);
    uint64_t contents = sbf_block_size(geometry) + (uint64_t)spill * sbf_cell_size(geometry);
    parts->bytes += sbf_listing_bytes() + (reader->borrow ? 0 : contents);
    int status = sbf_source_need(reader->source, contents, reader->error);
    if (!status)
        status = sbf_table_check_room(table, NULL, parts->bytes, reader->error);
    return status ? status
                  : sbf_buffer_reserve(&parts->list, sbf_allocator_of(table),
                                       sizeof(struct sbf_part), reader->error);
}

static int read_part(struct sbf_reader *reader, struct parts *parts, uint64_t *start)
{
    unsigned char header[SBF_PART_HEADER], *block = NULL;
    int status = sbf_read_section(reader, header, sizeof header, "parts");
    if (status)
        return status;
    struct sbf_geometry geometry = {header[0], header[1], header[2], header[3],
                                    reader->filter->settings.window ? SBF_AGE_BITS : 0};
    const unsigned char *at = header + 4;
    uint32_t spill = (uint32_t)sbf_take(&at, 4);
    if (!is_possible(geometry, *start, spill))
        return SBF_FAIL_CORRUPT(reader->error,
                                "a part has depth %d, %d home bits, %d slots of %d bits and a "
                                "spill of %" PRIu32,
                                geometry.depth, geometry.home_bits, geometry.slots, geometry.width,
                                spill);
    status = check_claim(reader, parts, geometry, spill);
    if (!status)
        status = sbf_read_bits(reader, sbf_block_size(geometry), &block, &parts->bits_sum);
    if (status)
        return status;

    struct sbf_part *part = &list_of(parts)[parts->count++];
    parts->list.size += sizeof *part;
    *part = sbf_table_prototype(sbf_table_of(reader->filter), 0);
    sbf_part_lay_out(part, geometry, block);
    part->start = *start;
    part->is_borrowed = part->spill.is_borrowed = reader->borrow;
    part->spill.capacity = spill;
    parts->depth = geometry.depth > parts->depth ? geometry.depth : parts->depth;
    *start = sbf_part_end(part);
    status = parse_totals(reader, part, at, header + sizeof header - SBF_CHECKSUM);
    return status
               ? status
               : sbf_read_bits(reader, sbf_spill_size(part), &part->spill.cells, &parts->bits_sum);
}

/* The parts become the table's, or are released. */
static int list_parts(struct sbf_reader *reader, struct parts *parts, int status)
{
    struct sbf_table *table = sbf_table_of(reader->filter);
    if (!status && sbf_table_check_depth(parts->depth, parts->count, NULL) != 0)
        status = SBF_FAIL_CORRUPT(reader->error, "its %zu parts go %" PRIu32 " deep", parts->count,
                                  parts->depth);
    for (size_t i = 0; i < parts->count; i++) {
        if (status)
            sbf_part_release(&list_of(parts)[i], sbf_allocator_of(table));
        else
            status = sbf_table_adopt(table, &list_of(parts)[i], reader->error);
    }
    sbf_buffer_release(&parts->list, sbf_allocator_of(table));
    return status;
}

/* In 1.1 and 1.2 only the sum of the parts' accounts was right. A part could come to have nothing
 * left, and never grew again. Where parts also shrank or emptied, the allowances could pass
 * epsilon. This follows the journal, whose widths were chosen by the accounts as they are stored.
 */
int sbf_table_mend(scalebloom *filter, scalebloom_error *error)
{
    const double rounding = 1 + 1e-9, epsilon = filter->settings.epsilon;
    struct sbf_table *table = sbf_table_of(filter);
    struct sbf_summary summary = sbf_table_summarise(filter);
    bool is_stuck = false, is_past_epsilon = summary.allowance > epsilon * rounding;
    if (is_past_epsilon && (table->part_count == 1 || !sbf_counts_repeats(&filter->settings)))
        return SBF_FAIL_CORRUPT(error, "its parts' rates do not fit in epsilon %g", epsilon);
    SBF_EACH_PART (part, table)
        is_stuck |= part->geometry.depth && sbf_part_covered(part) >= part->allowance;
    if (is_stuck || is_past_epsilon) {
        SBF_EACH_PART (part, table)
            sbf_part_set_covered(part, sbf_part_measure(part, 0));
        summary.allowance = fmin(summary.allowance, epsilon);
        sbf_table_share_allowance(table, summary.allowance);
        filter->improvised = true;
    }
    filter->was_united |=
        fabs(summary.allowance / sbf_first_allowance(&filter->settings) - 1) > 1e-9;
    return 0;
}

static int read_trailer(struct sbf_reader *reader, uint64_t bits_sum)
{
    struct sbf_table *table = sbf_table_of(reader->filter);
    const struct sbf_settings *settings = &table->handle.settings;
    unsigned char trailer[SBF_TABLE_TRAILER];
    int status = sbf_read_section(reader, trailer, sizeof trailer, "time");
    if (status)
        return status;
    const unsigned char *at = trailer;
    uint64_t has_time = sbf_take(&at, 8), time = sbf_take(&at, 8);
    if (reader->verify && sbf_take(&at, SBF_CHECKSUM) != bits_sum)
        return sbf_fail_damaged(reader, "bits");
    if (has_time > (settings->window != 0) || (time && !has_time))
        return SBF_FAIL_CORRUPT(reader->error, "it has a time that it cannot have");
    table->clock = has_time ? sbf_clock_at(time, settings->window) : sbf_clock_unset();
    SBF_EACH_PART (part, table) {
        sbf_part_follow(part, &table->clock);
        if ((reader->verify || reader->has_journal) && !sbf_spill_recount(part))
            return SBF_FAIL_CORRUPT(reader->error, "a spill has an impossible cell");
    }
    return 0;
}

int sbf_table_read(struct sbf_reader *reader)
{
    int status = read_start(reader);
    if (status)
        return status;
    struct parts parts = {.bits_sum = reader->sum};
    uint64_t start = 0;
    do
        status = read_part(reader, &parts, &start);
    while (!status && start);
    status = list_parts(reader, &parts, status);
    return status ? status : read_trailer(reader, parts.bits_sum);
}

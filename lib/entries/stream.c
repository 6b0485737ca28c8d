#include "entries/stream.h"

#include "base/limits.h"
#include "entries/slice.h"

static const scalebloom_allocator *allocator_of(const struct sbf_stream *stream)
{
    return &stream->inputs[0]->options.allocator;
}

uint32_t sbf_slice_depth(uint64_t entries, size_t count)
{
    /* Every filter is asked for every slice, so each should have a fair number of entries in it. */
    const uint64_t filters_a_slice = 8;
    uint64_t wanted = sbf_limits.slice_entries * (1 + count / filters_a_slice);
    uint32_t depth = 0;
    while (entries >> depth > wanted)
        depth++;
    return depth;
}

struct sbf_stream sbf_stream_of(const scalebloom *const *inputs, size_t count,
                                scalebloom_error *error)
{
    struct sbf_stream stream = {inputs, count, .clock = sbf_clock_unset(), .error = error};
    uint64_t entries = 0;
    for (size_t i = 0; i < count; i++) {
        struct sbf_summary summary = sbf_summary_of(inputs[i]);
        stream.clock = sbf_later_clock(stream.clock, summary.clock);
        entries += summary.entries;
    }
    stream.depth = sbf_slice_depth(entries, count);
    if (stream.depth < SBF_LEAST_SLICE_DEPTH)
        stream.depth = SBF_LEAST_SLICE_DEPTH;
    return stream;
}

static int read_slice(struct sbf_stream *stream, struct sbf_range range)
{
    struct sbf_buffer *list = &stream->unsorted;
    size_t of_first = list->size = 0;
    for (size_t i = 0; i < stream->count; i++) {
        const scalebloom *input = stream->inputs[i];
        int status = sbf_kind_of(input)->entries->read(input, range, &stream->clock, list,
                                                       allocator_of(stream), stream->error);
        if (status)
            return status;
        of_first = i ? of_first : sbf_entries_size(list);
    }
    struct sbf_entry *entries = sbf_entries_in(list);
    for (size_t i = of_first, size = sbf_entries_size(list); i < size; i++)
        entries[i].low |= SBF_ENTRY_IS_LATER;
    stream->read_of_first += of_first;
    stream->read_of_later += sbf_entries_size(list) - of_first;
    return 0;
}

static size_t change_ages(struct sbf_entry *entries, size_t count, const uint8_t *new_ages)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint8_t age = new_ages[sbf_entry_ticks_old(entries[i])];
        entries[kept] = sbf_entry_with(entries[i], age & SBF_MAX_TICKS_OLD, 1);
        kept += age != SBF_EXPIRED;
    }
    return kept;
}

static int combine_slice(struct sbf_stream *stream)
{
    const struct sbf_settings *settings = &stream->inputs[0]->settings;
    struct sbf_entry *entries = sbf_entries_in(&stream->unsorted);
    size_t size = sbf_entries_size(&stream->unsorted);
    if (stream->new_ages)
        size = change_ages(entries, size, stream->new_ages);
    bool may_overlap = stream->count > 1 || sbf_counts_repeats(settings);
    if (may_overlap || !stream->in_any_order) {
        int status = sbf_buffer_reserve(&stream->sorted, allocator_of(stream),
                                        sbf_slice_sort_bytes(size), stream->error);
        if (status)
            return status;
        sbf_slice_sort(stream->sorted.bytes, entries, size, stream->depth);
        entries = sbf_entries_in(&stream->sorted);
    }
    bool counts = settings->flags & SCALEBLOOM_REMOVABLE && !stream->new_ages;
    if (stream->intersects)
        size = sbf_slice_intersect(entries, size, counts);
    if (may_overlap)
        size = (counts ? sbf_slice_add_counts : sbf_slice_unite)(entries, size);
    stream->entries = entries;
    stream->size = size;
    return 0;
}

static void survey_slice(struct sbf_survey *into, const struct sbf_entry *entries, size_t count)
{
    struct sbf_survey survey = *into;
    struct sbf_summary *result = &survey.result;
    for (size_t i = 0; i < count; i++) {
        uint32_t length = sbf_entry_length(entries[i]);
        int places = sbf_entry_places(entries[i]);
        result->entries += (uint64_t)places;
        result->keys += sbf_entry_count(entries[i]);
        result->covered += sbf_share_of(length) * places;
        result->longest = length > result->longest ? length : result->longest;
        survey.fresh += sbf_entry_is_later(entries[i]);
    }
    *into = survey;
}

bool sbf_stream_next(struct sbf_stream *stream)
{
    if (stream->status || stream->next_slice >> stream->depth) {
        stream->next_slice = 0;
        return false;
    }
    struct sbf_range range = {stream->next_slice++ << (64 - stream->depth), stream->depth};
    stream->status = read_slice(stream, range);
    if (!stream->status)
        stream->status = combine_slice(stream);
    if (!stream->status && stream->survey)
        survey_slice(stream->survey, stream->entries, stream->size);
    stream->next_slice += stream->skipped;
    return !stream->status;
}

struct sbf_stream sbf_steady_stream_of(const scalebloom *const *inputs, size_t count,
                                       scalebloom_error *error)
{
    void *block = NULL;
    int status = sbf_allocate(&inputs[0]->options.allocator, (uint64_t)count * sizeof(scalebloom *),
                              false, &block, error);
    const scalebloom **steady = block;
    for (size_t i = 0; steady && i < count; i++) {
        scalebloom *copy = NULL;
        if (!status && inputs[i]->lock && !inputs[i]->read_only)
            status = sbf_filter_copy(&copy, inputs[i], error);
        steady[i] = copy ? copy : inputs[i];
    }
    struct sbf_stream stream = sbf_stream_of(steady ? steady : inputs, count, error);
    stream.originals = steady ? inputs : NULL;
    stream.status = status;
    return stream;
}

int sbf_stream_close(struct sbf_stream *stream, int status)
{
    sbf_buffer_release(&stream->unsorted, allocator_of(stream));
    sbf_buffer_release(&stream->sorted, allocator_of(stream));
    for (size_t i = 0; stream->originals && i < stream->count; i++)
        if (stream->inputs[i] != stream->originals[i])
            sbf_filter_free((scalebloom *)stream->inputs[i]);
    if (stream->originals)
        sbf_release(&stream->originals[0]->options.allocator, (void *)stream->inputs,
                    stream->count * sizeof(scalebloom *));
    return status ? status : stream->status;
}

#include "entries/combine.h"

#include <math.h>

/* Goes through a stream once. The result's count is the sum of the copies of its entries. */
static struct sbf_survey survey_stream(struct sbf_stream *stream)
{
    struct sbf_survey survey = {.result.clock = stream->clock};
    struct sbf_summary *result = &survey.result;
    while (sbf_stream_next(stream)) {
        for (size_t i = 0; i < stream->size; i++) {
            struct sbf_entry entry = stream->entries[i];
            uint32_t length = sbf_entry_length(entry);
            int places = sbf_entry_places(entry);
            result->entries += (uint64_t)places;
            result->keys += sbf_entry_count(entry);
            result->covered += sbf_share_of(length) * places;
            result->longest = length > result->longest ? length : result->longest;
            survey.fresh += sbf_entry_is_later(entry);
        }
    }
    result->covered += sbf_hash_floor(&stream->inputs[0]->hash, (double)result->entries);
    survey.offered = stream->read_of_later;
    return survey;
}

/* One key's entry may lie in several homes, so a union's count is the inputs' less what they share.
 */
static struct sbf_survey survey_union(struct sbf_stream *stream)
{
    struct sbf_survey survey = survey_stream(stream);
    int64_t keys = 0, most = 0;
    for (size_t i = 0; i < stream->count; i++) {
        int64_t own = sbf_summary_of(stream->inputs[i]).keys;
        keys = sbf_add_keys(keys, own);
        most = own > most ? own : most;
    }
    if (stream->inputs[0]->settings.flags & SCALEBLOOM_REMOVABLE)
        survey.offered = survey.fresh;
    else
        keys -= (int64_t)(stream->read_of_first + stream->read_of_later) - survey.result.keys;
    survey.result.keys = keys > most ? keys : most;
    return survey;
}

static double left_of(const scalebloom *filter)
{
    return fmax(sbf_summary_of(filter).allowance - sbf_kind_of(filter)->entries->spent(filter), 0);
}

double sbf_survey_needed(const struct sbf_survey *survey, const scalebloom *const *filters,
                         size_t count)
{
    double least_left = INFINITY, all_left = 0, covered = survey->result.covered;
    for (size_t i = 0; i < count; i++) {
        double left = left_of(filters[i]);
        least_left = fmin(least_left, left);
        all_left += left;
    }
    /* A much tighter filter's share alone would be lost in rounding. */
    double left = fmax(least_left, fmin(covered / 256, all_left)) / 4;
    double for_codes = sbf_kind_of(filters[0])->entries->least_left(filters[0], &survey->result);
    return fmax(covered + left, nextafter(covered + for_codes, INFINITY));
}

int sbf_survey_allow(struct sbf_survey *survey, const scalebloom *const *filters, size_t count,
                     double limit, scalebloom_error *error)
{
    double needed = sbf_survey_needed(survey, filters, count), covered = survey->result.covered;
    if (needed > limit)
        return sbf_fail_rate(needed, limit, error);

    /* A filter that cannot grow may spend its allowance on shorter codes, but not all of the limit,
     * of which something must be left for the next union. */
    if (!filters[0]->settings.growing) {
        survey->result.allowance =
            covered + fmin(fmax(covered, needed - covered), (limit - covered) * 15 / 16);
        return 0;
    }

    /* Shards pool what they have. A filter that brings nothing new adds nothing to that, so merging
     * one twice does not take the share of another that is still to come. */
    double share = survey->fresh ? (double)survey->fresh / (double)survey->offered : 0;
    double allowance = 0, left = 0;
    for (size_t i = 0; i < count; i++) {
        allowance += sbf_summary_of(filters[i]).allowance * (i ? share : 1);
        left += left_of(filters[i]) * (i ? share : 1);
    }
    survey->result.allowance = fmin(fmax(fmax(allowance, needed), covered + left), limit);
    return 0;
}

static int build(scalebloom **out, struct sbf_stream *stream, const struct sbf_summary *plan,
                 double epsilon)
{
    scalebloom *result = NULL;
    int status = stream->status;
    if (!status)
        status = sbf_filter_new_like(&result, stream->inputs[0], stream->error);
    if (!status) {
        sbf_filter_set_epsilon(result, epsilon);
        status = sbf_kind_of(result)->entries->build(result, stream, plan);
    }
    return sbf_filter_finish(out, result, sbf_stream_close(stream, status));
}

int sbf_entries_rebuild(scalebloom **out, struct sbf_stream *stream, struct sbf_clock clock)
{
    struct sbf_summary plan = survey_stream(stream).result, was = sbf_summary_of(stream->inputs[0]);
    plan.keys = was.keys;
    plan.allowance = was.allowance;
    plan.clock = clock;
    return build(out, stream, &plan, stream->inputs[0]->settings.epsilon);
}

double sbf_entries_union_rate(const scalebloom *a, const scalebloom *b)
{
    const scalebloom *filters[] = {a, b};
    struct sbf_stream stream = sbf_stream_of(filters, 2, NULL);
    struct sbf_survey survey = survey_stream(&stream);
    /* Without the memory to look, the sum is a rate that passes. */
    return sbf_stream_close(&stream, 0) ? a->settings.epsilon + b->settings.epsilon
                                        : sbf_survey_needed(&survey, filters, 2);
}

int sbf_entries_unite(scalebloom **out, const scalebloom *const *filters, size_t count,
                      double limit, scalebloom_error *error)
{
    struct sbf_stream stream = sbf_steady_stream_of(filters, count, error);
    struct sbf_survey survey = survey_union(&stream);
    if (!stream.status)
        stream.status = sbf_survey_allow(&survey, stream.inputs, count, limit, error);
    if (stream.status || survey.fresh || limit < filters[0]->settings.epsilon)
        return build(out, &stream, &survey.result, limit);

    /* The others bring nothing new, so the result has the first one's very bytes. */
    int status = sbf_stream_close(&stream, sbf_filter_copy(out, stream.inputs[0], error));
    if (status)
        return status;
    sbf_filter_set_epsilon(*out, limit);
    struct sbf_clock own = sbf_summary_of(*out).clock;
    if (stream.clock.is_set && (!own.is_set || stream.clock.time > own.time))
        sbf_kind_of(*out)->set_time(*out, stream.clock.time);
    return 0;
}

int sbf_entries_intersect(scalebloom **out, const scalebloom *a, const scalebloom *b,
                          scalebloom_error *error)
{
    const scalebloom *filters[] = {a, b};
    struct sbf_stream stream = sbf_steady_stream_of(filters, 2, error);
    stream.intersects = true;
    struct sbf_summary plan = survey_stream(&stream).result;
    struct sbf_summary ours = sbf_summary_of(stream.inputs[0]),
                       theirs = sbf_summary_of(stream.inputs[1]);
    int64_t fewer = ours.keys < theirs.keys ? ours.keys : theirs.keys;
    plan.keys = fewer >= 0 && fewer < plan.keys ? fewer : plan.keys;
    plan.allowance = fmax(ours.allowance, theirs.allowance);
    return build(out, &stream, &plan, fmax(a->settings.epsilon, b->settings.epsilon));
}

#include "entries/combine.h"

#include <math.h>

enum {
    /* A sample is one slice in 16, and has from 16 to 256 of them. */
    SAMPLE_SHARE_BITS = 4,
    LEAST_SAMPLE_BITS = 4,
    MOST_SAMPLE_BITS = 8
};

static void start_survey(struct sbf_stream *stream, struct sbf_survey *survey)
{
    *survey = (struct sbf_survey){.result.clock = stream->clock};
    stream->survey = survey;
    stream->read_of_first = stream->read_of_later = stream->next_slice = 0;
}

/* A sample's figures are scaled up to the whole. */
static void end_survey(struct sbf_stream *stream)
{
    struct sbf_survey *survey = stream->survey;
    const uint64_t scale = stream->skipped + 1;
    survey->result.entries *= scale;
    survey->result.covered =
        survey->result.covered * (double)scale +
        sbf_hash_floor(&stream->inputs[0]->hash, (double)survey->result.entries);
    survey->offered = stream->read_of_later;
    stream->survey = NULL;
    stream->skipped = 0;
}

static struct sbf_survey survey_stream(struct sbf_stream *stream)
{
    struct sbf_survey survey;
    start_survey(stream, &survey);
    while (sbf_stream_next(stream))
        continue;
    end_survey(stream);
    return survey;
}

/* One key's entry may lie in several homes, so a union's count is the inputs' less what they share.
 */
static void count_union(const struct sbf_stream *stream, struct sbf_survey *survey)
{
    int64_t keys = 0, most = 0;
    for (size_t i = 0; i < stream->count; i++) {
        int64_t own = sbf_summary_of(stream->inputs[i]).keys;
        keys = sbf_add_keys(keys, own);
        most = own > most ? own : most;
    }
    if (stream->inputs[0]->settings.flags & SCALEBLOOM_REMOVABLE)
        survey->offered = survey->fresh;
    else
        keys -= (int64_t)(stream->read_of_first + stream->read_of_later) - survey->result.keys;
    survey->result.keys = keys > most ? keys : most;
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
    /* The result keeps a quarter of what the poorest input had left. Beside a much looser input
     * that would be lost in rounding, so it is raised towards a 256th of what is covered. */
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

/* A result in the making. */
struct job {
    struct sbf_stream *stream;
    /* Makes the survey's result a plan, or fails. */
    int (*plan)(const struct job *job, struct sbf_survey *survey, scalebloom_error *error);
    double epsilon;
    struct sbf_clock clock; /* of a rebuild */
    bool may_be_first;      /* it is a copy of the first input if the others bring nothing new */
};

/* Surveys the stream, and if a sample allows it, drafts the result meanwhile. */
static struct sbf_survey survey_and_draft(const struct job *job, scalebloom *result)
{
    struct sbf_stream *stream = job->stream;
    const struct sbf_entry_calls *calls = sbf_kind_of(result)->entries;
    if (!calls->draft || stream->depth < SAMPLE_SHARE_BITS + LEAST_SAMPLE_BITS)
        return survey_stream(stream);
    uint64_t sample_bits = sbf_at_most(stream->depth - SAMPLE_SHARE_BITS, MOST_SAMPLE_BITS);
    stream->skipped = (UINT64_C(1) << (stream->depth - sample_bits)) - 1;
    struct sbf_survey guess = survey_stream(stream), survey;
    if (stream->status || (job->may_be_first && !guess.fresh) || job->plan(job, &guess, NULL))
        return survey_stream(stream);
    start_survey(stream, &survey);
    int status = calls->draft(result, stream, &guess.result);
    end_survey(stream);
    return status ? survey_stream(stream) : survey;
}

static int copy_first(scalebloom **out, const struct job *job)
{
    const struct sbf_stream *stream = job->stream;
    int status = sbf_filter_copy(out, stream->inputs[0], stream->error);
    if (status)
        return status;
    sbf_filter_set_epsilon(*out, job->epsilon);
    struct sbf_clock own = sbf_summary_of(*out).clock;
    if (stream->clock.is_set && (!own.is_set || stream->clock.time > own.time))
        sbf_kind_of(*out)->set_time(*out, stream->clock.time);
    return 0;
}

static int build(scalebloom **out, const struct job *job)
{
    struct sbf_stream *stream = job->stream;
    scalebloom *result = NULL;
    int status = stream->status;
    if (!status)
        status = sbf_filter_new_like(&result, stream->inputs[0], stream->error);
    if (status)
        return sbf_filter_finish(out, NULL, sbf_stream_close(stream, status));
    sbf_filter_set_epsilon(result, job->epsilon);
    struct sbf_survey survey = survey_and_draft(job, result);
    status = stream->status ? stream->status : job->plan(job, &survey, stream->error);
    if (!status && job->may_be_first && !survey.fresh) {
        sbf_filter_free(result);
        result = NULL;
        status = copy_first(&result, job);
    } else if (!status) {
        status = sbf_kind_of(result)->entries->build(result, stream, &survey.result);
    }
    return sbf_filter_finish(out, result, sbf_stream_close(stream, status));
}

static int plan_rebuild(const struct job *job, struct sbf_survey *survey, scalebloom_error *error)
{
    (void)error;
    struct sbf_summary was = sbf_summary_of(job->stream->inputs[0]);
    survey->result.keys = was.keys;
    survey->result.allowance = was.allowance;
    survey->result.clock = job->clock;
    return 0;
}

int sbf_entries_rebuild(scalebloom **out, struct sbf_stream *stream, struct sbf_clock clock)
{
    return build(out, &(struct job){stream, plan_rebuild, stream->inputs[0]->settings.epsilon,
                                    .clock = clock});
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

static int plan_union(const struct job *job, struct sbf_survey *survey, scalebloom_error *error)
{
    count_union(job->stream, survey);
    return sbf_survey_allow(survey, job->stream->inputs, job->stream->count, job->epsilon, error);
}

int sbf_entries_unite(scalebloom **out, const scalebloom *const *filters, size_t count,
                      double limit, scalebloom_error *error)
{
    struct sbf_stream stream = sbf_steady_stream_of(filters, count, error);
    return build(out, &(struct job){&stream, plan_union, limit,
                                    .may_be_first = limit >= filters[0]->settings.epsilon});
}

static int plan_intersection(const struct job *job, struct sbf_survey *survey,
                             scalebloom_error *error)
{
    (void)error;
    struct sbf_summary *plan = &survey->result, ours = sbf_summary_of(job->stream->inputs[0]),
                       theirs = sbf_summary_of(job->stream->inputs[1]);
    int64_t fewer = ours.keys < theirs.keys ? ours.keys : theirs.keys;
    plan->keys = fewer >= 0 && fewer < plan->keys ? fewer : plan->keys;
    plan->allowance = fmax(ours.allowance, theirs.allowance);
    return 0;
}

int sbf_entries_intersect(scalebloom **out, const scalebloom *a, const scalebloom *b,
                          scalebloom_error *error)
{
    const scalebloom *filters[] = {a, b};
    struct sbf_stream stream = sbf_steady_stream_of(filters, 2, error);
    stream.intersects = true;
    return build(out, &(struct job){&stream, plan_intersection,
                                    .epsilon = fmax(a->settings.epsilon, b->settings.epsilon)});
}

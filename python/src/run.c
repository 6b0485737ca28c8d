#include "run.h"

int run_put_other_number(struct run *run, int key_type, size_t at, uint64_t number,
                         bool is_negative, scalebloom_error *error)
{
    uint64_t size = is_negative ? -number : number;
    if (key_type == KEYS_UNKNOWN)
        return refuse(error, "this scheme's files do not say how wide an integer is; pass "
                             "key_type=\"int32\" or \"int64\", as its column or funnel has it");
    if (key_type == SCALEBLOOM_KEYS_INT32) {
        run->numbers[at] = htole64(number);
        run->fields[at] = (scalebloom_key){&run->numbers[at], sizeof(uint32_t)};
        return size <= (is_negative ? UINT32_MAX / 2 + 1 : UINT32_MAX)
                   ? 0
                   : refuse(error, "%s%llu does not fit the filter's key_type, int32",
                            is_negative ? "-" : "", (unsigned long long)size);
    }
    char *end = run->digits[at] + MAX_DIGITS, *start = end;
    do
        *--start = (char)('0' + size % 10);
    while (size /= 10);
    if (is_negative)
        *--start = '-';
    run->fields[at] = (scalebloom_key){start, (size_t)(end - start)};
    return 0;
}

int explain(const scalebloom *filter, int status, scalebloom_error *error)
{
    scalebloom_info info = {.size = sizeof info};
    if (status < 0 && scalebloom_explain(filter, status, error) == SCALEBLOOM_ELIMIT &&
        scalebloom_get_info(filter, &info) == 0 && !info.growing)
        strncat(error->message, "; pass overfill=True to let its rate rise",
                sizeof error->message - strlen(error->message) - 1);
    return status;
}

/* Moves the rows that have a key to the front, and notes where each was. */
static size_t drop_null_rows(struct run *run, uint16_t places[RUN_ROWS])
{
    size_t kept = 0, width = run->width;
    for (size_t row = 0; row < run->count; row++) {
        bool has_key = false;
        for (size_t i = 0; i < width; i++) {
            run->fields[kept * width + i] = run->fields[row * width + i];
            has_key |= run->fields[row * width + i].size != SCALEBLOOM_NULL_FIELD;
        }
        places[kept] = (uint16_t)row;
        kept += has_key;
    }
    return kept;
}

int act_on_digests(scalebloom *filter, enum action action, const scalebloom_digest *digests,
                   size_t *count, bool *answers)
{
    if (action == ADD || action == REMOVE)
        return (action == ADD ? scalebloom_add_digests
                              : scalebloom_remove_digests)(filter, digests, *count, answers, count);
    if (action == ASK)
        scalebloom_has_digests(filter, digests, *count, answers);
    else if (answers)
        memset(answers, true, *count);
    return 0;
}

static int act_on_fields(scalebloom *filter, enum action action, const struct run *run, size_t at,
                         size_t *count, bool *answers)
{
    const scalebloom_key *keys = run->fields + at;
    const uint64_t *words = run->words == run->count ? run->numbers + at : NULL;
    if (action == REMOVE)
        return scalebloom_remove_many(filter, keys, *count, answers, count);
    if (action == ADD)
        return words ? scalebloom_add_array(filter, words, sizeof *words, *count, answers, count)
                     : scalebloom_add_many(filter, keys, *count, answers, count);
    (void)(words ? scalebloom_has_array(filter, words, sizeof *words, *count, answers)
                 : scalebloom_has_many(filter, keys, *count, answers));
    return 0;
}

int run_act(struct run *run, struct batch *batch, scalebloom *filter, scalebloom_error *error)
{
    uint16_t places[RUN_ROWS];
    uint64_t times[RUN_ROWS];
    scalebloom_digest hashed[RUN_ROWS];
    bool packed[RUN_ROWS], *answers = batch->answers ? batch->answers + batch->done : NULL;
    const bool is_placed = run->nulls || batch->times;
    const size_t kept = is_placed ? drop_null_rows(run, places) : run->count;
    if (batch->times && batch->done + run->count > batch->time_count)
        return refuse(error, "there are more keys than the %zu times", batch->time_count);
    for (size_t i = 0; batch->times && i < kept; i++)
        times[i] = batch->times[batch->done + places[i]];
    scalebloom_digest *digests = batch->action == HASH                    ? batch->digests
                                 : run->width > 1 || batch->handle->folds ? hashed
                                                                          : NULL;
    int status = digests ? scalebloom_hash_rows(filter, run->fields, run->width, kept, digests) : 0;
    size_t at = 0;
    bool is_late = false;
    for (size_t count = 0; !status && !is_late && at < kept; at += count) {
        count = batch->times ? scalebloom_follow_events(filter, times + at, kept - at) : kept;
        is_late = !count;
        bool *own = is_placed ? packed + at : answers;
        status = digests ? act_on_digests(filter, batch->action, digests + at, &count, own)
                         : act_on_fields(filter, batch->action, run, at, &count, own);
    }
    if (batch->action == HASH)
        batch->digests += at;
    size_t rows = at == kept ? run->count : is_placed ? places[at] : at;
    if (answers && is_placed) {
        /* A row with no key repeats nothing, and is not held. */
        memset(answers, batch->action == ADD, rows);
        for (size_t i = 0; i < Py_MIN(at, kept); i++)
            answers[places[i]] = packed[i];
    }
    batch->done += rows;
    return is_late ? refuse(error,
                            "the time of row %zu is late by more than the window; sort the rows "
                            "by time, or lengthen the window",
                            batch->done)
                   : explain(filter, status, error);
}

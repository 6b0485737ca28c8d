#include "input/feed.h"

#include "common/ending.h"
#include "common/numbers.h"
#include "common/paths.h"
#include "common/report.h"
#include "input/pipeline.h"

#include <errno.h>
#include <inttypes.h>
#include <time.h>
#include <unistd.h>

static struct cutter cutter;
static unsigned uses;
static uint64_t total_size, lines_read;
static struct tally tally;
static struct batch *current;
static size_t file_width;
static uint64_t window, latest, untimely; /* under --time-key */
static bool asks_key_type;

static void check_input(const char *path)
{
    struct stat status;
    if (!stat_input(path, &status) || (!is_standard(path) && access(path, R_OK) != 0))
        die("%s: %s", source_name(path), strerror(errno));
    if (S_ISDIR(status.st_mode))
        die("%s: %s", source_name(path), strerror(EISDIR));
    if (is_standard_output(path))
        die("%s: it is also the output", source_name(path));
    if (total_size != UINT64_MAX)
        total_size = S_ISREG(status.st_mode) ? total_size + (uint64_t)status.st_size : UINT64_MAX;
}

void feed_prepare(const struct arguments *arguments, char *const *given, unsigned use)
{
    static char dash[] = "-";
    static char *const standard[] = {dash, NULL};
    struct layout *layout = layout_new(arguments);
#ifndef WITH_SIMDJSON
    if (arguments->json_key_count)
        refuse_unbuilt("--json-key", "--without-simdjson");
#endif
    cutter = (struct cutter){
        .arguments = arguments,
        .paths = *given ? given : standard,
        .prints_mark = use & FEED_KEEPS_MARK,
        .allows_other_headers =
            !(use & FEED_PRINTS) && layout->columns.named == layout->columns.count,
    };
    layout_free(layout);
    uses = use;
    for (char *const *path = cutter.paths; *path; path++)
        check_input(*path);
}

uint64_t feed_size(void)
{
    return total_size;
}

bool feed_reads(const char *path)
{
    return is_among(path, cutter.paths);
}

static void check_filter(const scalebloom *filter, const scalebloom_info *info, const char *path)
{
    const struct arguments *arguments = cutter.arguments;
    scalebloom_options asked = {.size = sizeof asked, .key_type = arguments->settings.key_type};
    asked.flags = arguments->settings.flags & (SCALEBLOOM_IGNORE_CASE | SCALEBLOOM_TRIM);
    scalebloom_error error;
    int status = scalebloom_hash(filter, "", 0, &(scalebloom_digest){0});
    if (status ? scalebloom_explain(filter, status, &error)
               : scalebloom_match(filter, 0, 0, &asked, &error))
        die("%s: %s", path, error.message);
    bool follows_events = info->window && !(info->flags & SCALEBLOOM_UNIX_TIME);
    if (arguments->time_key && !follows_events)
        die("%s: %s", path,
            info->window ? "its window follows the clock, not --time-key"
                         : "--time-key needs a filter with a --window");
    if (!arguments->time_key && follows_events && !(uses & FEED_LOOKS_UP))
        die("%s: its window follows the time of its events; name that with --time-key", path);
}

void feed_start(const scalebloom *filter, uint32_t scheme, const char *path)
{
    scalebloom_options settings = cutter.arguments->settings;
    scalebloom_info info = {.size = sizeof info, .scheme = scheme, .flags = settings.flags};
    if (filter) {
        scalebloom_get_info(filter, &info);
        check_filter(filter, &info, path);
    }
    window = info.window;
    latest = info.time;
    settings.scheme = info.scheme;
    settings.key_type = info.key_type ? info.key_type : settings.key_type;
    asks_key_type = !settings.key_type && info.scheme >= SCALEBLOOM_SCHEME_PARQUET &&
                    info.scheme <= SCALEBLOOM_SCHEME_SPARK2;
    struct parser parser = {
        .looks_up = (uses & FEED_LOOKS_UP) && !info.window,
        .keys = {filter, settings, (uses & FEED_LISTS) && !GIVEN(cutter.arguments, ZERO),
                 .trims = info.flags & SCALEBLOOM_TRIM},
    };
    pipeline_start(cutter, &parser, cutter.arguments->threads);
    ending_add_task(pipeline_stop);
}

void feed_stop(void)
{
    pipeline_stop();
}

struct tally feed_tally(void)
{
    return tally;
}

static void show_progress(const struct batch *batch)
{
    if (batch->fraction_read >= 0)
        progress_show("%.0f%%, %" PRIu64 " lines of %s", 100 * batch->fraction_read, lines_read,
                      batch->name);
    else if (batch->name != source_name("-") || !isatty(STDIN_FILENO))
        progress_show("%" PRIu64 " lines of %s", lines_read, batch->name);
}

static _Noreturn void report_fault(const struct batch *batch)
{
    const char *message = batch->fault.message;
    if (batch->state == BATCH_BAD_FILE)
        die("%s: %s", batch->name, message);
    /* "line 7: it has no field 2" reads better as "line 7 has no field 2". */
    if (strncmp(message, "it ", 3) == 0)
        die("%s: line %" PRIu64 " %s", batch->name, lines_read + 1, message + 3);
    die("%s: line %" PRIu64 ": %s", batch->name, lines_read + 1, message);
}

static void report_keyless(void)
{
    if (!tally.keyless)
        return;
    if (!tally.keyed && is_lenient(cutter.arguments))
        die("none of the %" PRIu64 " rows had a key; leave out --lenient to see why",
            tally.keyless);
    if (!GIVEN(cutter.arguments, STATS))
        report_warning("%" PRIu64 " %s no key", tally.keyless,
                       tally.keyless == 1 ? "row had" : "rows had");
    if (untimely)
        report_warning("%" PRIu64 " of them came too late or too early; the latest time was %s",
                       untimely, time_text(latest).text);
}

/* Ends the batch with a fault in the line after these. */
static void cut_short(struct batch *batch, size_t count, size_t keyless, uint64_t lines)
{
    batch->count = count;
    batch->keyless_count = keyless;
    batch->lines = batch->opening_lines + lines;
    batch->hits = 0;
    batch->state = BATCH_BAD_LINE;
    batch->ends_file = false;
}

static void refuse_time(struct batch *batch, size_t index)
{
    uint64_t lines = 0;
    for (size_t at = batch->begin; at < batch->records[index].start; at++)
        lines += batch->text.bytes[at] == batch->layout->dialect.terminator;
    if (batch->times[index] > latest)
        fault_note(&batch->fault,
                   "its time, %s, is over a year from now; mend it, or pass --lenient, or --as-is "
                   "if it is right",
                   time_text(batch->times[index]).text);
    else
        fault_note(&batch->fault,
                   "its time, %s, is more than the window before the latest, %s; sort the rows, or "
                   "pass --lenient, with --keyless drop if an earlier run has seen them",
                   time_text(batch->times[index]).text, time_text(latest).text);
    cut_short(batch, index, batch_keyless_from(batch, index + 1), lines);
}

/* A row that is late by more than the window may repeat one that has been forgotten. One from the
 * far future would empty the window, and make every other row late for good. */
static void take_times(struct batch *batch)
{
    size_t kept = 0, keyless = batch->keyless_count;
    uint64_t horizon =
        GIVEN(cutter.arguments, AS_IS) ? UINT64_MAX : (uint64_t)time(NULL) + 366 * 86400;
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->times[i] + window >= latest &&
            (batch->times[i] <= horizon || batch->times[i] <= latest)) {
            latest = batch->times[i] > latest ? batch->times[i] : latest;
            batch->records[kept] = batch->records[i];
            batch->digests[kept] = batch->digests[i];
            batch->times[kept++] = batch->times[i];
        } else if (is_lenient(cutter.arguments)) {
            batch_add_keyless(batch, batch->records[i]);
            untimely++;
        } else {
            refuse_time(batch, i);
        }
    }
    batch->count = kept;
    if (batch->keyless_count > keyless)
        batch_sort_keyless(batch);
}

/* These checks need to know what came before the batch. */
static void check_in_order(struct batch *batch)
{
    if (asks_key_type && batch->count && batch->starts_with_number)
        die("%s: its first key is a whole number, and the filter's format cannot say how that is "
            "hashed; pass --key-type int32, int64 or text",
            batch->name);
    asks_key_type &= !batch->count;
    struct first_row first = batch->first_row;
    if (first.width && file_width && first.width != file_width &&
        !batch_refuse_padding(&batch->fault))
        cut_short(batch, 0, first.keyless, first.lines);
    file_width = batch->ends_file ? 0 : first.width ? first.width : file_width;
    if (cutter.arguments->time_key)
        take_times(batch);
}

struct batch *feed_next(void)
{
    ending_check();
    if (current && current->state)
        report_fault(current);
    if (current && current->owns_layout)
        layout_free(current->layout);
    if (current && current->ends_input) {
        report_keyless();
        return NULL;
    }
    if (current && current->ends_file)
        lines_read = 0;
    current = pipeline_next();
    check_in_order(current);
    lines_read += current->lines;
    tally.keyed += current->count;
    tally.keyless += current->keyless_count;
    if (cutter.arguments->keyless == KEYLESS_DROP)
        current->keyless_count = 0;
    if ((current->count || current->fraction_read >= 0) && progress_due())
        show_progress(current);
    return current;
}

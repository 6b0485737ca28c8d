#include "input/feed.h"

#include "common/ending.h"
#include "common/paths.h"
#include "common/report.h"
#include "input/folding.h"
#include "input/pipeline.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

static struct cutter cutter;
static unsigned uses;
static uint64_t total_size, lines_read;
static struct tally tally;
static struct batch *current;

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

void feed_start(const scalebloom *filter, const char *path)
{
    scalebloom_info info = {.size = sizeof info};
    scalebloom_get_info(filter, &info);
    struct parser parser = {
        .filter = filter,
        .looks_up = (uses & FEED_LOOKS_UP) && !info.window,
        .keys = {.folding = folding_of(filter, path, cutter.arguments),
                 .skips_empty = (uses & FEED_LISTS) && !GIVEN(cutter.arguments, ZERO)},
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
    lines_read += current->lines;
    tally.keyed += current->count;
    tally.keyless += current->keyless_count;
    if (cutter.arguments->keyless == KEYLESS_DROP)
        current->keyless_count = 0;
    if ((current->count || current->fraction_read >= 0) && progress_due())
        show_progress(current);
    return current;
}

/* dedup: each line, the first time only. */
#include "commands.h"
#include "history.h"
#include "output.h"
#include "report.h"
#include "signals.h"
#include "store.h"

#include <stdlib.h>

/* A false positive costs a line. */
static const double default_rate = 1e-12;
enum {
    DEFAULT_KEYS = 1000000
};

static struct batch batch;

/* With no file, what the filter holds after a failed write does not matter, so one pass both
 * finds the new lines and adds them. */
static void dedup_once(scalebloom *filter, struct lines *lines)
{
    bool is_new[BATCH];
    while (lines_next(lines, &batch)) {
        size_t done = 0;
        int status = scalebloom_add_many(filter, batch.keys, batch.count, is_new, &done);
        output_lines(&batch, done, is_new, true, NULL);
        output_check();
        if (status)
            store_refuse_add(filter, lines->name, status);
    }
}

static void dedup_remembering(struct history *history, struct lines *lines)
{
    while (!signals_pending() && lines_next(lines, &batch))
        history_print_new(history, &batch);
}

int run_dedup(const struct arguments *arguments)
{
    bool remembers = GIVEN(arguments, FILTER);
    if (!remembers && (GIVEN(arguments, CHECKPOINT) || GIVEN(arguments, FORMAT)))
        die("--%s needs -f FILTER", GIVEN(arguments, FORMAT) ? "format" : "checkpoint");
    char *const *paths = lines_inputs(arguments->operands);
    struct history history = {0};
    if (remembers)
        history = history_open(arguments, DEFAULT_KEYS, default_rate);
    scalebloom *filter =
        remembers ? history.filter : store_create(arguments, DEFAULT_KEYS, default_rate);

    for (; *paths && !signals_pending(); paths++) {
        struct lines lines = lines_open(*paths, GIVEN(arguments, ZERO), false);
        if (remembers)
            dedup_remembering(&history, &lines);
        else
            dedup_once(filter, &lines);
        lines_close(&lines);
    }
    if (remembers)
        history_save(&history);
    scalebloom_free(filter);
    if (signals_pending())
        signals_exit(signals_pending());
    return EXIT_SUCCESS;
}

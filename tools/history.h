/* The filter file of `dedup -f`. It holds a line only once that line's write has been accepted, so
 * however a run ends, the next may repeat a line but never drops one that was not printed. */
#ifndef HISTORY_H
#define HISTORY_H

#include "arguments.h"
#include "lines.h"

struct history {
    scalebloom *filter;
    const char *path;
    int format;
    uint64_t room; /* the lines that it can still take within the rate */
    bool unsaved;
    double checkpoint, saved_at;
};

/* Takes the file's turn, and loads it or starts a new filter. Stop signals are deferred after it.
 */
struct history history_open(const struct arguments *arguments, uint64_t default_keys,
                            double default_rate);

/* Prints the lines that are new, records them, and saves if a checkpoint is due. */
void history_print_new(struct history *history, const struct batch *batch);

void history_save(struct history *history);

#endif

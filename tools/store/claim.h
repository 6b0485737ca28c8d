/* The one file that a command changes. Its turn is held until the program ends, and stop signals
 * are deferred meanwhile. A failure ends the program. */
#ifndef CLAIM_H
#define CLAIM_H

#include "common/arguments.h"

/* Takes the turn to replace `path`, and tells whether there is something there to lose. */
bool claim_output(const char *path, const struct arguments *arguments);

/* Takes the turn at the filter in `path` and reads it; it is freed when the program ends. If there
 * is none, `make` gives a new one for the file, or ends the program. */
scalebloom *claim_filter(const char *path, const struct arguments *arguments,
                         scalebloom *(*make)(const struct arguments *arguments));

/* Makes that filter's changes last: in the journal of a native file, or by replacing any other. */
void claim_sync(void);

#endif

/* What -i and --trim do to a key. A filter remembers them as the name of its hash, so a program
 * that does not fold its keys alike is refused by the library. */
#ifndef FOLDING_H
#define FOLDING_H

#include "common/arguments.h"
#include "common/buffer.h"

enum folding {
    FOLD_CASE = 1,
    FOLD_SPACES = 2
};

/* The folding that the options ask for. */
unsigned folding_asked(const struct arguments *arguments);

/* The folding of the filter at `path`. It ends the program if the options ask for more, or the hash
 * is a program's own. */
unsigned folding_of(const scalebloom *filter, const char *path, const struct arguments *arguments);

/* The hasher for keys that have been folded so, or NULL if they are left alone. */
const scalebloom_hasher *folding_hasher(unsigned folding);

/* Folds the key, in `room` if it must be copied. Returns false if its case is to be folded and it
 * is not UTF-8: in another encoding the bytes of capitals may be halves of other characters. */
bool fold(scalebloom_key *key, unsigned folding, struct buffer *room);

#endif

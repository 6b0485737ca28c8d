/* What a file is, by its first bytes. */
#ifndef INPUT_SNIFF_H
#define INPUT_SNIFF_H

#include "input/fault.h"
#include "input/unpack.h"

/* Gives the codec of a file that starts so, or NULL. If more bytes could still make it one,
 * `*is_too_short` is set. */
const struct codec *sniff_codec(const char *start, size_t size, bool *is_too_short);

/* Fails, and says what to do instead, if it is not text. Read as lines, such a file would give keys
 * that nobody meant, and no sign of it. */
bool sniff_text(const char *start, size_t size, struct fault *fault);

#endif

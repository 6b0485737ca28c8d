/* Makes the checksums of altered bytes right again, so that a reader's other checks are reached.
 * It follows the specifications in doc/ and shares no code with the library. */
#ifndef RESEAL_H
#define RESEAL_H

#include <stddef.h>
#include <stdint.h>

/* Takes native or DSTL bytes, however malformed, and seals as much as lies within them. */
void reseal(unsigned char *data, size_t size);

/* Stores a little-endian field. */
void poke(unsigned char *at, size_t width, uint64_t value);

#endif

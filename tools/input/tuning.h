/* The sizes that the input is read in. The tests link smaller ones, to cut records everywhere. */
#ifndef INPUT_TUNING_H
#define INPUT_TUNING_H

#include <stddef.h>

extern const size_t chunk_size;

#endif

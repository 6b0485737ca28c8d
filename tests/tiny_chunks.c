/* Takes the place of tools/input/tuning.c in a second build of the command. */
#include "input/tuning.h"

const size_t chunk_size = 61;

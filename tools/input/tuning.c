#include "input/tuning.h"

/* Small enough to stay in cache until its records are hashed and printed. */
const size_t chunk_size = 128 << 10;

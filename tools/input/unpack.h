/* The compressed formats that the command reads, each through its own library. */
#ifndef INPUT_UNPACK_H
#define INPUT_UNPACK_H

#include <stdbool.h>
#include <stddef.h>

/* A step takes from the one and fills the other, and moves both on. */
struct flow {
    unsigned char *in, *out;
    size_t in_size, out_size;
};

enum step {
    STEP_GOES_ON,
    STEP_ENDS_STREAM,
    STEP_DAMAGED,
    STEP_NEEDS_DICTIONARY,
    STEP_NEEDS_MEMORY
};

enum {
    /* The most that a stream may ask for its window. It is the most that zstd writes on such a CPU.
     */
    UNPACK_WINDOW_BITS = sizeof(size_t) > 4 ? 31 : 30
};

struct codec {
    const char *name, *library; /* the second as ./configure calls it */
    /* These are NULL if the build left the library out. `start` gives NULL without memory. */
    void *(*start)(void);
    enum step (*step)(void *state, struct flow *flow);
    void (*finish)(void *state);
};

extern const struct codec codec_gzip, codec_zstd, codec_xz, codec_bzip2;

#endif

/* Where a format's bytes go. The first failure sticks, so a writer need not check each put. */
#ifndef SBF_SINK_H
#define SBF_SINK_H

#include "scalebloom.h"

struct sbf_sink {
    scalebloom_write_fn write;
    void *context;
    int failure;
};

static inline void sbf_sink_put(struct sbf_sink *sink, const void *data, size_t size)
{
    if (!sink->failure && size)
        sink->failure = sink->write(sink->context, data, size);
}

#endif

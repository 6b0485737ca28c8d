/* The native format's envelope: the header that every kind of filter has. What follows it is the
 * kind's own. */
#ifndef SBF_FORMAT_NATIVE_H
#define SBF_FORMAT_NATIVE_H

#include "format/format.h"

/* As the format's `read`, but the bits stay where they lie in the source's memory. */
int sbf_native_view(scalebloom **out, struct sbf_source *source, const struct sbf_options *options,
                    scalebloom_error *error);

#endif

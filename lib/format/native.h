/* The native format's envelope: the header that every kind of filter has. What follows it is the
 * kind's own. */
#ifndef SBF_FORMAT_NATIVE_H
#define SBF_FORMAT_NATIVE_H

#include "core/format.h"

extern const struct sbf_format sbf_format_native, sbf_format_json;

/* As the format's `read`, but the bits stay where they lie in the source's memory. A journal
 * changes them there if that is a draft, and otherwise they are copied. */
int sbf_native_view(scalebloom **out, struct sbf_source *source, bool is_draft,
                    const struct sbf_options *options, scalebloom_error *error);

bool sbf_native_has_journal(const unsigned char *bytes, size_t size);

/* Checks the bits of a view that was opened without that. Whatever copies a filter's bits calls
 * this first, or damage would come out under a fresh checksum. */
int sbf_native_verify(const scalebloom *filter, scalebloom_error *error);

#endif

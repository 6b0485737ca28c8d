/* Building a sealed filter from a stream of entries. */
#ifndef SBF_SEALED_SEAL_H
#define SBF_SEALED_SEAL_H

#include "sealed/sealed.h"

/* As in struct sbf_entry_calls. */
int sbf_sealed_build(scalebloom *filter, struct sbf_stream *stream, const struct sbf_summary *plan);

/* `from` has entries. */
int sbf_seal(scalebloom **out, const scalebloom *from, double epsilon, scalebloom_error *error);

#endif

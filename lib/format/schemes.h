/* Every scheme, by the number that options and files give it. */
#ifndef SBF_FORMAT_SCHEMES_H
#define SBF_FORMAT_SCHEMES_H

#include "core/scheme.h"

int sbf_scheme_find(const struct sbf_scheme **scheme, uint32_t id, scalebloom_error *error);

/* NULL for a number that is no scheme's. */
const char *sbf_scheme_name(int id);

#endif

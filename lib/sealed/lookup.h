/* A sealed filter's lookups. Nothing changes it, so they take no lock. */
#ifndef SBF_SEALED_LOOKUP_H
#define SBF_SEALED_LOOKUP_H

#include "sealed/sealed.h"

/* Sets the calls for its shape and its kernel. */
void sbf_sealed_choose_calls(struct sbf_sealed *sealed);

#endif

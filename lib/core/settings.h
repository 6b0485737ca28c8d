/* Checking the settings that a filter stores, whether a caller or a file gives them. */
#ifndef SBF_SETTINGS_H
#define SBF_SETTINGS_H

#include "chain/scheme/scheme.h"

/* Fails with EINVAL and the name of the first setting that is out of range. */
int sbf_settings_check(const struct sbf_settings *settings, bool growing, scalebloom_error *error);

/* The same, for a rate that must lie strictly between 0 and 1. */
int sbf_check_fraction(const char *name, double value, scalebloom_error *error);

#endif

/* The public structs that start with their size, which may be older or newer than ours. */
#ifndef SBF_STRUCT_SIZE_H
#define SBF_STRUCT_SIZE_H

#include "scalebloom.h"

bool sbf_struct_size_plausible(size_t size);

/* Copies the caller's struct, which may be NULL, into ours. What it lacks becomes zero. */
int sbf_struct_read(void *ours, size_t our_size, const void *theirs, const char *name,
                    scalebloom_error *error);

/* Copies ours into the caller's, keeping its size. What ours lacks becomes zero. */
int sbf_struct_write(void *theirs, const void *ours, size_t our_size);

#endif

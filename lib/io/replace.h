/* Writes a file so that its name leads to the old contents or the new, whole. */
#ifndef SBF_REPLACE_H
#define SBF_REPLACE_H

#include "base/alloc.h"
#include "io/place.h"
#include "io/sink.h"

struct sbf_replacement {
    struct sbf_sink sink; /* takes the new contents */
    const struct sbf_place *place;
    int file;
    char temporary[32]; /* empty when the target is a stream, and is written directly */
};

/* Also removes what killed saves have left in the folder. */
int sbf_replacement_begin(struct sbf_replacement *replacement, const struct sbf_place *place,
                          const scalebloom_allocator *allocator, scalebloom_error *error);

/* Puts the new file in place if `status` is 0, and removes it otherwise. */
int sbf_replacement_end(struct sbf_replacement *replacement, int status, scalebloom_error *error);

/* Fails unless the place has a regular file or nothing. Only those are ever replaced. */
int sbf_replacement_check_kind(const struct sbf_place *place, scalebloom_error *error);

/* For such a place, fails if a replacement would be refused, and changes nothing. */
int sbf_replacement_try(const struct sbf_place *place, const scalebloom_allocator *allocator,
                        scalebloom_error *error);

#endif

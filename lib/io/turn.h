/* The writers' turns at a file. Every release takes them in the same way, so that they exclude each
 * other. */
#ifndef SBF_IO_TURN_H
#define SBF_IO_TURN_H

#include "io/place.h"

#include <sys/types.h>

struct sbf_turn {
    struct sbf_place place;
    int lock;
    pid_t owner;
};

/* Finds the file, which need not exist, and takes its turn. Without `wait` it fails with EBUSY if
 * another has that. It refuses a file that a save could not replace. */
int sbf_turn_take(struct sbf_turn *turn, const char *path, bool wait,
                  const scalebloom_allocator *allocator, scalebloom_error *error);

void sbf_turn_leave(struct sbf_turn *turn);

#endif

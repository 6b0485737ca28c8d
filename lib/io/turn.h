/* The writers' turns at a file. Every release takes them in the same way, so that they exclude each
 * other. */
#ifndef SBF_IO_TURN_H
#define SBF_IO_TURN_H

#include "io/place.h"

#include <sys/types.h>

struct sbf_turn {
    struct sbf_place place;
    /* These are open only during a turn, so a child that is forked between turns shares no lock. */
    int lock, sign;
    pid_t owner; /* or 0 between turns */
};

/* Finds the file, which need not exist, and takes its turn. Of the `flags` it heeds
 * SCALEBLOOM_NO_WAIT and SCALEBLOOM_INTERRUPTIBLE. It refuses a file that a save could not replace.
 */
int sbf_turn_open(struct sbf_turn *turn, const char *path, uint32_t flags,
                  const scalebloom_allocator *allocator, scalebloom_error *error);

/* A forked child does not have its parent's turn. */
bool sbf_turn_is_ours(const struct sbf_turn *turn);

/* These create and remove nothing while the hidden file stays. In a forked child the second only
 * lets go of its share in the parent's turn. */
int sbf_turn_begin(struct sbf_turn *turn, uint32_t flags, scalebloom_error *error);
void sbf_turn_end(struct sbf_turn *turn);

/* Ends any turn, and removes the hidden file unless another writer has it. */
void sbf_turn_close(struct sbf_turn *turn);

#endif

/* Gives a new file the access that the one it replaces had. */
#ifndef SBF_ACCESS_H
#define SBF_ACCESS_H

#include "base/alloc.h"

/* Copies the owner, group, mode, access list and extended attributes. Where the owner or the group
 * cannot be kept, the access list names them instead, so that the same people have access. */
int sbf_inherit_access(int file, int old, const scalebloom_allocator *allocator,
                       scalebloom_error *error);

#endif

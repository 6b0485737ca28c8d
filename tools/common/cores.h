/* How many CPUs the process may really use. */
#ifndef CORES_H
#define CORES_H

#include <stddef.h>

/* The least of its affinity and its cgroups' quotas. `root` is "/", except in a test. */
size_t cores_usable(const char *root);

#endif

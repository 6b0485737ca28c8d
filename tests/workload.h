/* A seeded run of changes and syncs, which a filter in a file and its twin in memory can both take.
 */
#ifndef WORKLOAD_H
#define WORKLOAD_H

#include "files.h"

/* A chain, and plain, removable and windowed tables. */
enum {
    WORKLOADS = 4
};

const scalebloom_options *workload_options(int workload);
scalebloom *workload_open(int workload, const char *path);
scalebloom *workload_twin(int workload);

/* The changes that come before sync number `round`, counted from 1. Most are a few keys, and now
 * and then one makes the file be written whole. It asserts nothing, so a child process may call it.
 */
void workload_round(scalebloom *filter, int workload, uint64_t round);

#endif

#include "workload.h"

#include <endian.h>

const scalebloom_options *workload_options(int workload)
{
    static const scalebloom_options all[WORKLOADS] = {
        {.size = sizeof *all},
        {.size = sizeof *all, .scheme = SCALEBLOOM_SCHEME_TABLE},
        {.size = sizeof *all, .flags = SCALEBLOOM_REMOVABLE},
        {.size = sizeof *all, .window = 20},
    };
    return &all[workload];
}

scalebloom *workload_open(int workload, const char *path)
{
    scalebloom *filter = NULL;
    assert_ok(scalebloom_open(&filter, path, 150, 1e-4, workload_options(workload), &error));
    return filter;
}

scalebloom *workload_twin(int workload)
{
    return growing(150, 1e-4, workload_options(workload));
}

void workload_round(scalebloom *filter, int workload, uint64_t round)
{
    uint64_t random = round, keys[40];
    size_t count = 1 + (next_random(&random) + next_random(&random)) % LENGTH(keys);
    for (size_t i = 0; i < count; i++)
        keys[i] = htole64(round * 30 + i);
    if (round % 7 == 0)
        scalebloom_clear(filter);
    if (workload_options(workload)->window)
        scalebloom_set_time(filter, round * 6);
    scalebloom_add_array(filter, keys, sizeof *keys, count, NULL, NULL);
    add_number(filter, ABSENT - round);
    for (size_t i = 0; workload_options(workload)->flags && i < count; i += 2)
        scalebloom_remove(filter, &keys[i], sizeof *keys);
}

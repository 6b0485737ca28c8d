#define _GNU_SOURCE /* sched_getaffinity */
#include "common/cores.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Gives the numbers that a file starts with. They are 0 for "max", or if there is no file. */
static void read_numbers(const char *folder, const char *name, double *first, double *second)
{
    char path[2 * PATH_MAX + 64], text[64] = "", *rest = NULL;
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (file && !fgets(text, sizeof text, file))
        *text = '\0';
    if (file)
        (void)fclose(file);
    *first = strtod(text, &rest);
    *second = strtod(rest, NULL);
}

/* A group's quota binds the groups below it too, so each one up to the top is asked. */
static double least_quota(const char *root, const char *group, int version)
{
    char folder[2 * PATH_MAX];
    int top =
        snprintf(folder, sizeof folder, "%ssys/fs/cgroup%s", root, version == 1 ? "/cpu" : "");
    (void)snprintf(folder + top, sizeof folder - (size_t)top, "%s", group);
    double least = INFINITY;
    for (char *end = strchr(folder, '\0'); end && end >= folder + top; end = strrchr(folder, '/')) {
        *end = '\0';
        double quota = 0, period = 0;
        read_numbers(folder, version == 1 ? "cpu.cfs_quota_us" : "cpu.max", &quota, &period);
        if (version == 1)
            read_numbers(folder, "cpu.cfs_period_us", &period, &(double){0});
        if (quota > 0 && period > 0)
            least = fmin(least, ceil(quota / period));
    }
    return least;
}

size_t cores_usable(const char *root)
{
    cpu_set_t set;
    double cores = sched_getaffinity(0, sizeof set, &set) ? CPU_SETSIZE : CPU_COUNT(&set);
    char line[PATH_MAX];
    (void)snprintf(line, sizeof line, "%sproc/self/cgroup", root);
    FILE *groups = fopen(line, "re");
    /* A line is "0::/path" in version 2, and one such as "3:cpu,cpuacct:/path" in version 1. */
    while (groups && fgets(line, sizeof line, groups)) {
        line[strcspn(line, "\n")] = '\0';
        const char *group = strstr(line, ":/");
        int version =
            strncmp(line, "0::", 3) == 0 ? 2 : strstr(line, "cpu:") || strstr(line, "cpu,");
        if (group && version)
            cores = fmin(cores, least_quota(root, group + 1, version));
    }
    if (groups)
        (void)fclose(groups);
    return (size_t)cores;
}

/* The commands. Each returns the exit status. */
#ifndef COMMANDS_H
#define COMMANDS_H

#include "common/arguments.h"

int run_dedup(const struct arguments *given);
int run_create(const struct arguments *arguments);
int run_add(const struct arguments *arguments);
int run_remove(const struct arguments *arguments);
int run_check(const struct arguments *arguments);
int run_union(const struct arguments *arguments);
int run_intersect(const struct arguments *arguments);
int run_seal(const struct arguments *arguments);
int run_convert(const struct arguments *arguments);
int run_info(const struct arguments *arguments);
int run_estimate(const struct arguments *arguments);

#endif

#include "bench.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ADDRESS(name) scalebloom_##name,
const struct library this_release = {EACH_CALL(ADDRESS)};

static void find(void *handle, const char *name, void *member)
{
    void *address = handle ? dlsym(handle, name) : NULL;
    if (!address) {
        (void)fprintf(stderr, "bench: %s\n", dlerror());
        exit(EXIT_FAILURE);
    }
    memcpy(member, &address, sizeof address);
}

struct library load_library(const char *path)
{
    struct library library;
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
#define FIND(name) find(handle, "scalebloom_" #name, &library.name);
    EACH_CALL(FIND)
    return library;
}

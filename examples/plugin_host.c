/* A host that is not linked to the library. It loads it, gives it its own allocator and hasher,
 * and unloads it. The header supplies only types.
 * Usage: plugin_host [LIBRARY] */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <scalebloom.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct {
    __typeof__(scalebloom_create) *create;
    __typeof__(scalebloom_add) *add;
    __typeof__(scalebloom_has) *has;
    __typeof__(scalebloom_free) *free;
} api;

/* Asking for a version gets the behaviour that this host was written for, in any later release. */
static bool look_up(void *library, const char *name, void *function_pointer)
{
    void *symbol = dlvsym(library, name, "SCALEBLOOM_1.0");
    memcpy(function_pointer, &symbol, sizeof symbol);
    return symbol != NULL;
}

static void *host_allocate(void *bytes_lent, size_t size, size_t alignment)
{
    void *block = aligned_alloc(alignment, size);
    *(size_t *)bytes_lent += block ? size : 0;
    return block;
}

static void host_release(void *bytes_lent, void *block, size_t size)
{
    *(size_t *)bytes_lent -= size;
    free(block);
}

/* The host's objects have unique ids already, and the library spreads them. */
static void hash_id(void *context, const void *key, size_t size, uint64_t seed,
                    scalebloom_digest *out)
{
    (void)context, (void)size, (void)seed;
    out->low = *(const uint64_t *)key;
}

static int use_library(void)
{
    size_t bytes_lent = 0;
    const scalebloom_allocator allocator = {.size = sizeof allocator,
                                            .allocate = host_allocate,
                                            .release = host_release,
                                            .context = &bytes_lent};
    const scalebloom_hasher hasher = {sizeof hasher, "object-id", hash_id, NULL, 64};
    scalebloom_options options = SCALEBLOOM_OPTIONS_INIT;
    options.allocator = &allocator;
    options.hasher = &hasher;
    options.max_bytes = 1 << 20;

    scalebloom *filter;
    scalebloom_error error;
    if (api.create(&filter, 100, 0.001, &options, &error) != 0) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    int held = 0;
    for (uint64_t id = 0; id < 10000; id++)
        held += api.add(filter, &id, sizeof id) >= 0 && api.has(filter, &id, sizeof id);
    printf("%d ids held in %zu KiB of the host's memory\n", held, bytes_lent / 1024);
    api.free(filter);
    printf("%zu bytes still lent\n", bytes_lent);
    return 0;
}

int main(int argc, char **argv)
{
    void *library = dlopen(argc > 1 ? argv[1] : "libscalebloom.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library || !look_up(library, "scalebloom_create", &api.create) ||
        !look_up(library, "scalebloom_add", &api.add) ||
        !look_up(library, "scalebloom_has", &api.has) ||
        !look_up(library, "scalebloom_free", &api.free)) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    int status = use_library();
    /* Every filter has been freed, so nothing of the library's is left to run. */
    return dlclose(library) != 0 || status;
}

/* A hash of our own, over structs that hold pointers and so cannot be hashed as bytes. */
#include <ctype.h>
#include <scalebloom.h>
#include <stdio.h>

struct endpoint {
    const char *host;
    unsigned port;
};

/* FNV-1a over the host without regard to case, then the port. The library remixes the result. */
static void hash_endpoint(void *context, const void *key, size_t size, uint64_t seed,
                          scalebloom_digest *out)
{
    const uint64_t prime = UINT64_C(0x100000001b3);
    const struct endpoint *endpoint = key;
    uint64_t hash = UINT64_C(0xcbf29ce484222325) ^ seed;
    for (const char *c = endpoint->host; *c; c++)
        hash = (hash ^ (uint64_t)tolower((unsigned char)*c)) * prime;
    out->low = (hash * prime) ^ endpoint->port;
    (void)context, (void)size;
}

int main(void)
{
    const scalebloom_hasher hasher = {
        .size = sizeof hasher, .name = "endpoint-fnv1a", .hash = hash_endpoint, .bits = 64};
    scalebloom_options options = SCALEBLOOM_OPTIONS_INIT;
    options.hasher = &hasher;
    scalebloom *seen;
    scalebloom_error error;
    if (scalebloom_create(&seen, 100, 1e-6, &options, &error) != 0) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }

    const struct endpoint visits[] = {
        {"example.org", 443}, {"example.org", 80}, {"EXAMPLE.org", 443}};
    for (size_t i = 0; i < sizeof visits / sizeof *visits; i++) {
        int added = scalebloom_add(seen, &visits[i], sizeof visits[i]);
        printf("%s:%u %s\n", visits[i].host, visits[i].port,
               added < 0 ? scalebloom_strerror(added)
               : added   ? "is new"
                         : "was seen");
    }
    scalebloom_free(seen);
    return 0;
}

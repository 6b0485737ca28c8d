#include "options.h"

#include "error.h"
#include "hash.h"
#include "kernel/kernel.h"
#include "sized.h"

#include <inttypes.h>
#include <math.h>

enum {
    KNOWN_FLAGS = SCALEBLOOM_FIRST_STAGE_RATE | SCALEBLOOM_CONCURRENT | SCALEBLOOM_NO_VERIFY |
                  SCALEBLOOM_WITHOUT_HASHER
};

int scalebloom_options_init(scalebloom_options *options, size_t size)
{
    if (!options || !sbf_sized_plausible(size))
        return SCALEBLOOM_EINVAL;
    memset(options, 0, size);
    memcpy(options, &size, sizeof size);
    return 0;
}

static int read_hasher(scalebloom_hasher *hasher, const scalebloom_hasher *theirs,
                       scalebloom_error *error)
{
    int status = sbf_sized_read(hasher, sizeof *hasher, theirs, "hasher", error);
    if (status || !theirs)
        return status;
    if (!hasher->name || !hasher->hash)
        return SBF_FAIL_NULL(error, hasher->name ? "hasher.hash" : "hasher.name");
    if (!hasher->bits)
        hasher->bits = SBF_DIGEST_BITS;
    return 0;
}

static int read_allocator(scalebloom_allocator *allocator, const scalebloom_allocator *theirs,
                          scalebloom_error *error)
{
    int status = sbf_sized_read(allocator, sizeof *allocator, theirs, "allocator", error);
    if (!status && !allocator->allocate != !allocator->release)
        return SBF_FAIL_NULL(error,
                             allocator->allocate ? "allocator.release" : "allocator.allocate");
    return status;
}

int sbf_options_read(struct sbf_options *options, const scalebloom_options *theirs,
                     scalebloom_error *error)
{
    scalebloom_options *given = &options->given;
    int status = sbf_sized_read(given, sizeof *given, theirs, "options", error);
    if (status)
        return status;
    if (given->flags & ~(uint32_t)KNOWN_FLAGS)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "flags has the unknown bits 0x%" PRIx32,
                        given->flags & ~(uint32_t)KNOWN_FLAGS);
    options->handle.max_bytes = given->max_bytes;
    options->handle.kernel = given->kernel;
    options->handle.flags = given->flags;
    status = sbf_kernel_choose(&options->handle.kernel, error);
    if (!status)
        status = read_allocator(&options->handle.allocator, given->allocator, error);
    if (!status)
        status = read_hasher(&options->hasher, given->hasher, error);
    return status;
}

int sbf_check_fraction(const char *name, double value, scalebloom_error *error)
{
    if (value > 0 && value < 1)
        return 0;
    return SBF_FAIL(error, SCALEBLOOM_EINVAL, "%s is %.15g; it must lie between 0 and 1", name,
                    value);
}

int sbf_settings_check(const struct sbf_settings *settings, bool growing, scalebloom_error *error)
{
    if (settings->n == 0)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "n is 0; it must be at least 1");
    if (settings->shards == 0)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "shards is 0; it must be at least 1");
    if (growing && settings->scheme->fixed_only)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "scheme %s has only fixed filters",
                        settings->scheme->name);
    if (growing && !(settings->growth > 1 && isfinite(settings->growth)))
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "growth is %.15g; it must be finite and above 1",
                        settings->growth);
    int status = growing ? sbf_check_fraction("tightening", settings->tightening, error) : 0;
    /* A stored epsilon may pass 1, by way of the first-stage flag or a union. */
    if (!status && (!isfinite(settings->epsilon) || signbit(settings->epsilon) ||
                    (growing && settings->epsilon == 0)))
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "epsilon is %.15g, which is no rate",
                        settings->epsilon);
    return status;
}

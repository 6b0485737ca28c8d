#include "core/options.h"

#include "base/cpu.h"
#include "base/error.h"
#include "core/folding.h"
#include "core/hash.h"
#include "core/settings.h"
#include "core/struct_size.h"

#include <inttypes.h>
#include <string.h>

enum {
    KNOWN_FLAGS = SCALEBLOOM_FIRST_STAGE_RATE | SCALEBLOOM_CONCURRENT | SCALEBLOOM_NO_VERIFY |
                  SCALEBLOOM_WITHOUT_HASHER | SBF_STORED_FLAGS | SCALEBLOOM_NO_WAIT |
                  SCALEBLOOM_DISTINCT_KEYS | SBF_FOLDING_FLAGS | SCALEBLOOM_NO_RENEWAL |
                  SCALEBLOOM_NO_OVERFILL | SCALEBLOOM_INTERRUPTIBLE
};

static int read_hasher(scalebloom_hasher *hasher, const scalebloom_hasher *theirs,
                       scalebloom_error *error)
{
    int status = sbf_struct_read(hasher, sizeof *hasher, theirs, "hasher", error);
    if (status || !theirs)
        return status;
    if (!hasher->name)
        return SBF_FAIL_NULL(error, "hasher.name");
    if (!hasher->bits)
        hasher->bits = SBF_DIGEST_BITS;
    return 0;
}

static int read_allocator(scalebloom_allocator *allocator, const scalebloom_allocator *theirs,
                          scalebloom_error *error)
{
    int status = sbf_struct_read(allocator, sizeof *allocator, theirs, "allocator", error);
    if (!status && !allocator->allocate != !allocator->release)
        return SBF_FAIL_NULL(error,
                             allocator->allocate ? "allocator.release" : "allocator.allocate");
    if (!status && !allocator->plain_malloc != !allocator->plain_free)
        return SBF_FAIL_NULL(error, allocator->plain_malloc ? "allocator.plain_free"
                                                            : "allocator.plain_malloc");
    if (!status && allocator->plain_calloc && !allocator->plain_malloc)
        return SBF_FAIL_NULL(error, "allocator.plain_malloc");
    if (!status && allocator->allocate && allocator->plain_malloc)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL,
                        "allocator sets both allocate and plain_malloc; it takes one");
    return status;
}

int sbf_options_read(struct sbf_options *options, const scalebloom_options *theirs,
                     scalebloom_error *error)
{
    scalebloom_options *given = &options->given;
    int status = sbf_struct_read(given, sizeof *given, theirs, "options", error);
    if (status)
        return status;
    if (given->flags & ~(uint32_t)KNOWN_FLAGS)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "flags has the unknown bits 0x%" PRIx32,
                        given->flags & ~(uint32_t)KNOWN_FLAGS);
    if (given->key_type > SCALEBLOOM_KEYS_INT64)
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "key_type %" PRIu64 " is unknown",
                        given->key_type);
    options->handle.max_bytes = given->max_bytes;
    options->handle.kernel = given->kernel;
    options->handle.flags = given->flags & ~(uint32_t)(SBF_STORED_FLAGS | SBF_FOLDING_FLAGS);
    status = sbf_cpu_choose(&options->handle.kernel, error);
    if (!status)
        status = read_allocator(&options->handle.allocator, given->allocator, error);
    if (!status)
        status = read_hasher(&options->hasher, given->hasher, error);
    return status;
}

int sbf_options_check_bytes(const struct sbf_handle_options *options, uint64_t needed,
                            scalebloom_error *error)
{
    if (!options->max_bytes || needed <= options->max_bytes)
        return 0;
    return SBF_FAIL(error, SCALEBLOOM_ELIMIT, "max_bytes is %zu, and the filter needs %" PRIu64,
                    options->max_bytes, needed);
}

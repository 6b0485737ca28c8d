#include "core/struct_size.h"

#include "base/error.h"

#include <string.h>

/* Far above any struct to come, and low enough to catch a size that was never set. */
enum {
    MAX_STRUCT_SIZE = 4096
};

bool sbf_struct_size_plausible(size_t size)
{
    return size >= sizeof(size_t) && size <= MAX_STRUCT_SIZE && size % sizeof(uint32_t) == 0;
}

int sbf_struct_read(void *ours, size_t our_size, const void *theirs, const char *name,
                    scalebloom_error *error)
{
    memset(ours, 0, our_size);
    if (!theirs)
        return 0;
    size_t size = *(const size_t *)theirs;
    if (!sbf_struct_size_plausible(size))
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "%s.size is %zu; set it to sizeof(scalebloom_%s)",
                        name, size, name);
    for (size_t i = our_size; i < size; i++)
        if (((const unsigned char *)theirs)[i])
            return SBF_FAIL(error, SCALEBLOOM_EINVAL,
                            "%s sets a field, at byte %zu, that release " PACKAGE_VERSION
                            " does not have",
                            name, i);
    memcpy(ours, theirs, sbf_at_most(size, our_size));
    return 0;
}

int sbf_struct_write(void *theirs, const void *ours, size_t our_size)
{
    size_t size = theirs ? *(const size_t *)theirs : 0;
    if (!sbf_struct_size_plausible(size))
        return SCALEBLOOM_EINVAL;
    memset(theirs, 0, size);
    memcpy(theirs, ours, sbf_at_most(size, our_size));
    *(size_t *)theirs = size;
    return 0;
}

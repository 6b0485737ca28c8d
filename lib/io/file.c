#include "io/file.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The most bytes in one read or write; some systems refuse 2 GiB. */
enum {
    MAX_TRANSFER = 1 << 30
};

static int read_descriptor(void *context, void *buffer, size_t capacity, size_t *got)
{
    ssize_t count = 0;
    do
        count = read(*(int *)context, buffer, sbf_at_most(capacity, MAX_TRANSFER));
    while (count < 0 && errno == EINTR);
    *got = count < 0 ? 0 : (size_t)count;
    return count < 0 ? errno : 0;
}

/* Opening a pipe waits for its other end, so a signal may cut in. */
int sbf_file_open(int folder, const char *path, int flags)
{
    int descriptor = -1;
    do
        descriptor = openat(folder, path, flags | O_CLOEXEC | O_NOCTTY);
    while (descriptor < 0 && errno == EINTR);
    return descriptor;
}

int sbf_file_write(int file, const void *data, size_t size, int64_t offset)
{
    for (size_t at = 0; at < size;) {
        const char *rest = (const char *)data + at;
        size_t piece = sbf_at_most(size - at, MAX_TRANSFER);
        ssize_t count = offset == SBF_AT_OWN_OFFSET
                            ? write(file, rest, piece)
                            : pwrite(file, rest, piece, offset + (int64_t)at);
        if (count < 0 && errno != EINTR)
            return errno;
        at += count < 0 ? 0 : (size_t)count;
    }
    return 0;
}

/* EINVAL means that there is nothing to sync, as with a pipe. */
int sbf_file_sync(int file, const char *doing, scalebloom_error *error)
{
    while (fsync(file) != 0 && errno != EINVAL)
        if (errno != EINTR)
            return SBF_FAIL_SYSTEM(error, doing, errno);
    return 0;
}

int sbf_file_read(int file, void *buffer, size_t size, int64_t offset)
{
    ssize_t count = 0;
    do
        count = pread(file, buffer, size, offset);
    while (count < 0 && errno == EINTR);
    return count < 0 ? errno : (size_t)count < size ? EIO : 0;
}

int sbf_file_read_on(void *place, void *buffer, size_t capacity, size_t *got)
{
    struct sbf_file_place *at = place;
    int failure = sbf_file_read(at->file, buffer, *got = sbf_at_most(capacity, MAX_TRANSFER),
                                (int64_t)at->offset);
    at->offset += *got;
    return failure;
}

struct sbf_source sbf_file_source(int *file)
{
    struct sbf_source source = {.read = read_descriptor};
    source.context = file;
    struct stat status;
    if (fstat(*file, &status) == 0 && S_ISREG(status.st_mode)) {
        source.sized = true;
        source.size = (uint64_t)status.st_size;
    }
    return source;
}

int sbf_file_map(void **mapping, const struct sbf_source *source, bool as_draft,
                 scalebloom_error *error)
{
    *mapping = NULL;
    if (!source->sized || source->size > PTRDIFF_MAX)
        return SBF_FAIL_SYSTEM(error, source->sized ? "map" : "map anything but a regular file",
                               source->sized ? EFBIG : ENODEV);
    if (source->size)
        *mapping =
            mmap(NULL, (size_t)source->size, as_draft ? PROT_READ | PROT_WRITE : PROT_READ,
                 as_draft ? MAP_PRIVATE | MAP_NORESERVE : MAP_SHARED, *(int *)source->context, 0);
    if (*mapping != MAP_FAILED)
        return 0;
    *mapping = NULL;
    return SBF_FAIL_SYSTEM(error, "map", errno);
}

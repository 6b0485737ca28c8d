/* The public calls that write and read filters: each joins a format to a sink or a source. */
#include "base/error.h"
#include "format/dispatch.h"
#include "format/native.h"
#include "io/file.h"
#include "io/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct buffer {
    unsigned char *data;
    size_t capacity;
    uint64_t size;
};

/* It counts on past the capacity, for a filter that has grown since it was measured. */
static int write_buffer(void *context, const void *data, size_t size)
{
    struct buffer *buffer = context;
    if (buffer->size + size <= buffer->capacity)
        memcpy(buffer->data + buffer->size, data, size);
    buffer->size += size;
    return 0;
}

int scalebloom_to_bytes(const scalebloom *filter, int format, void *buffer, size_t capacity,
                        size_t *size, scalebloom_error *error)
{
    if (!size)
        return SBF_FAIL_NULL(error, "size");
    uint64_t needed = 0;
    int status = sbf_format_measure(filter, format, &needed, error);
    if (!status && buffer && needed <= capacity) {
        struct buffer written = {buffer, capacity, 0};
        status =
            sbf_format_write(filter, format, (struct sbf_sink){write_buffer, &written, 0}, error);
        needed = status ? needed : written.size;
    }
    *size = sbf_at_most(needed, SIZE_MAX);
    if (!status && *size != needed)
        return SBF_FAIL(error, SCALEBLOOM_ELIMIT, "%" PRIu64 " bytes do not fit in memory", needed);
    if (!status && buffer && needed > capacity)
        return SBF_FAIL(error, SCALEBLOOM_ESPACE, "the buffer has %zu bytes, and %zu are needed",
                        capacity, *size);
    return status;
}

int scalebloom_write(const scalebloom *filter, int format, scalebloom_write_fn callback,
                     void *context, scalebloom_error *error)
{
    if (!callback)
        return SBF_FAIL_NULL(error, "the callback");
    return sbf_format_write(filter, format, (struct sbf_sink){callback, context, 0}, error);
}

int scalebloom_save(const scalebloom *filter, const char *path, int format, scalebloom_error *error)
{
    if (!filter || !path)
        return SBF_FAIL_NULL(error, path ? "the filter" : "the path");
    struct sbf_place place;
    int status = sbf_place_find(&place, path, error);
    if (status)
        return sbf_error_about(error, status, path);
    struct sbf_replacement replacement;
    status = sbf_replacement_begin(&replacement, &place, &filter->options.allocator, error);
    if (!status) {
        status = sbf_format_write(filter, format, replacement.sink, error);
        status = sbf_replacement_end(&replacement, status, error);
    }
    close(place.folder);
    return sbf_error_about(error, status, path);
}

/* `missing` names the argument that is NULL, if one is. */
static int begin_reading(scalebloom **out, const char *missing, struct sbf_options *options,
                         const scalebloom_options *theirs, scalebloom_error *error)
{
    if (!out)
        return SBF_FAIL_NULL(error, "out");
    *out = NULL;
    return missing ? SBF_FAIL_NULL(error, missing) : sbf_options_read(options, theirs, error);
}

int scalebloom_from_bytes(scalebloom **out, const void *bytes, size_t size, int format,
                          const scalebloom_options *options, scalebloom_error *error)
{
    struct sbf_options ours;
    struct sbf_source source = sbf_source_of_bytes(bytes, size);
    int status = begin_reading(out, !bytes && size ? "bytes" : NULL, &ours, options, error);
    return status ? status : sbf_format_read(out, &source, format, &ours, error);
}

int scalebloom_view(scalebloom **out, const void *bytes, size_t size,
                    const scalebloom_options *options, scalebloom_error *error)
{
    struct sbf_options ours;
    int status = begin_reading(out, !bytes && size ? "bytes" : NULL, &ours, options, error);
    return status ? status : sbf_format_view(out, bytes, size, false, &ours, error);
}

int scalebloom_read(scalebloom **out, int format, scalebloom_read_fn callback, void *context,
                    const scalebloom_options *options, scalebloom_error *error)
{
    struct sbf_options ours;
    struct sbf_source source = {.read = callback, .context = context};
    int status = begin_reading(out, callback ? NULL : "the callback", &ours, options, error);
    return status ? status : sbf_format_read(out, &source, format, &ours, error);
}

static int load_source(scalebloom **out, struct sbf_source *source, int format,
                       const struct sbf_options *options, scalebloom_error *error)
{
    int status = sbf_format_read(out, source, format, options, error);
    return status ? status : sbf_filter_finish(out, *out, sbf_source_expect_end(source, error));
}

static int map_source(scalebloom **out, struct sbf_source *source, int format,
                      const struct sbf_options *options, scalebloom_error *error)
{
    (void)format;
    void *mapping = NULL, *draft = NULL;
    size_t size = (size_t)source->size;
    int status = sbf_file_map(&mapping, source, false, error);
    /* A journal's changes are made in a draft. The bytes as stored are still there to verify. */
    if (!status && sbf_native_has_journal(mapping, size))
        status = sbf_file_map(&draft, source, true, error);
    if (!status)
        status = sbf_format_view(out, draft ? draft : mapping, size, draft != NULL, options, error);
    if (!status && (*out)->borrowed) {
        (*out)->mapping = mapping;
        return 0;
    }
    if (mapping)
        munmap(mapping, size);
    if (draft)
        munmap(draft, size);
    return status;
}

static int read_file(scalebloom **out, const char *path, sbf_read_source_fn *read_source,
                     int format, const scalebloom_options *theirs, scalebloom_error *error)
{
    struct sbf_options options;
    int status = begin_reading(out, path ? NULL : "the path", &options, theirs, error);
    if (status)
        return status;
    int file = sbf_file_open(AT_FDCWD, path, O_RDONLY);
    if (file < 0)
        return sbf_error_about(error, SBF_FAIL_SYSTEM(error, "open", errno), path);
    status = sbf_format_read_file(out, file, read_source, format, &options, &(uint64_t){0}, error);
    close(file);
    return sbf_error_about(error, status, path);
}

int scalebloom_file_format(const char *path, scalebloom_error *error)
{
    if (!path)
        return SBF_FAIL_NULL(error, "the path");
    int file = sbf_file_open(AT_FDCWD, path, O_RDONLY);
    if (file < 0)
        return sbf_error_about(error, SBF_FAIL_SYSTEM(error, "open", errno), path);
    struct sbf_source source = sbf_file_source(&file);
    int format = sbf_format_guess(&source, error);
    close(file);
    return format > 0 ? format : sbf_error_about(error, format, path);
}

int scalebloom_load(scalebloom **out, const char *path, int format,
                    const scalebloom_options *options, scalebloom_error *error)
{
    return read_file(out, path, load_source, format, options, error);
}

int scalebloom_map(scalebloom **out, const char *path, const scalebloom_options *options,
                   scalebloom_error *error)
{
    return read_file(out, path, map_source, SCALEBLOOM_FORMAT_NATIVE, options, error);
}

/* The public calls that write and read filters: each joins a format to a sink or a source. */
#include "base/error.h"
#include "format/dispatch.h"
#include "io/file.h"
#include "io/replace.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int name_path(int status, const char *path, scalebloom_error *error)
{
    if (status)
        sbf_error_wrap(error, status, path);
    return status;
}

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
        return name_path(status, path, error);
    struct sbf_replacement replacement;
    status = sbf_replacement_begin(&replacement, &place, &filter->options.allocator, error);
    if (!status) {
        status = sbf_format_write(filter, format, replacement.sink, error);
        status = sbf_replacement_end(&replacement, status, error);
    }
    close(place.folder);
    return name_path(status, path, error);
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
    return status ? status : sbf_format_view(out, bytes, size, &ours, error);
}

int scalebloom_read(scalebloom **out, int format, scalebloom_read_fn callback, void *context,
                    const scalebloom_options *options, scalebloom_error *error)
{
    struct sbf_options ours;
    struct sbf_source source = {.read = callback, .context = context};
    int status = begin_reading(out, callback ? NULL : "the callback", &ours, options, error);
    return status ? status : sbf_format_read(out, &source, format, &ours, error);
}

int scalebloom_load(scalebloom **out, const char *path, int format,
                    const scalebloom_options *options, scalebloom_error *error)
{
    struct sbf_options ours;
    int status = begin_reading(out, path ? NULL : "the path", &ours, options, error);
    if (status)
        return status;
    struct sbf_source source;
    int descriptor = -1;
    status = sbf_file_open_source(&source, &descriptor, path, error);
    if (status)
        return name_path(status, path, error);
    status = sbf_format_read(out, &source, format, &ours, error);
    if (!status)
        status = sbf_source_expect_end(&source, error);
    close(descriptor);
    return name_path(sbf_filter_finish(out, *out, status), path, error);
}

int scalebloom_map(scalebloom **out, const char *path, const scalebloom_options *options,
                   scalebloom_error *error)
{
    struct sbf_options ours;
    int status = begin_reading(out, path ? NULL : "the path", &ours, options, error);
    if (status)
        return status;
    void *mapping = NULL;
    size_t size = 0;
    status = sbf_file_map(&mapping, &size, path, error);
    if (status)
        return name_path(status, path, error);
    status = sbf_format_view(out, mapping, size, &ours, error);
    if (!status)
        (*out)->mapped = true;
    else if (mapping)
        munmap(mapping, size);
    return name_path(status, path, error);
}

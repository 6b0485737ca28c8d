#include "format/dispatch.h"

#include "base/error.h"
#include "format/native.h"

static const struct sbf_format *const formats[] = {
    [SCALEBLOOM_FORMAT_NATIVE] = &sbf_format_native,
    [SCALEBLOOM_FORMAT_JSON] = &sbf_format_json,
    [SCALEBLOOM_FORMAT_DSTL] = &sbf_format_dstl,
    [SCALEBLOOM_FORMAT_BLOOMJ] = &sbf_format_bloomj,
};

const char *sbf_format_name(int format)
{
    return format > 0 && format < (int)SBF_LENGTH(formats) ? formats[format]->name : NULL;
}

static int find(const struct sbf_format **out, int format, scalebloom_error *error)
{
    if (format < 0 || format >= (int)SBF_LENGTH(formats))
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "format %d is unknown", format);
    *out = formats[format == SCALEBLOOM_FORMAT_AUTO ? SCALEBLOOM_FORMAT_NATIVE : format];
    return (*out)->read ? 0 : SBF_FAIL_NO_INTEROP(error, (*out)->name, "format");
}

/* Settles `*format` by the source's first bytes, or checks a named one against them. */
static int identify(struct sbf_source *source, int *format, scalebloom_error *error)
{
    const struct sbf_format *named = NULL;
    int status = find(&named, *format, error);
    if (!status)
        status = sbf_source_peek(source, error);
    if (status)
        return status;
    if (source->head_size == 0)
        return SBF_FAIL(error, SCALEBLOOM_ETRUNCATED, "it is empty, not a filter");
    if (!named->recognises)
        return 0;
    for (int id = 1; id < (int)SBF_LENGTH(formats); id++) {
        if (!formats[id]->recognises || !formats[id]->recognises(source))
            continue;
        if (*format != SCALEBLOOM_FORMAT_AUTO && *format != id)
            return SBF_FAIL(error, SCALEBLOOM_EFORMAT, "it looks like the %s format, not %s",
                            formats[id]->name, named->name);
        *format = id;
        return 0;
    }
    if (sbf_source_starts_with(source, "\xff\xfe") || sbf_source_starts_with(source, "\xfe\xff"))
        return SBF_FAIL(error, SCALEBLOOM_EFORMAT,
                        "not a filter: it is UTF-16 text, and JSON must be UTF-8");
    return SBF_FAIL(error, SCALEBLOOM_EFORMAT,
                    "not a filter: its first bytes match no format (bloomj must be named)");
}

static int finish_reading(scalebloom **out, scalebloom *filter, int format, int status)
{
    if (!status)
        filter->format = (uint32_t)format;
    return sbf_filter_finish(out, filter, status);
}

int sbf_format_read(scalebloom **out, struct sbf_source *source, int format,
                    const struct sbf_options *options, scalebloom_error *error)
{
    const struct sbf_format *reader = NULL;
    scalebloom *filter = NULL;
    int status = identify(source, &format, error);
    if (!status)
        status = find(&reader, format, error);
    if (!status)
        status = reader->read(&filter, source, options, error);
    return finish_reading(out, filter, format, status);
}

int sbf_format_view(scalebloom **out, const void *bytes, size_t size, bool is_draft,
                    const struct sbf_options *options, scalebloom_error *error)
{
    struct sbf_source source = sbf_source_of_bytes(bytes, size);
    scalebloom *filter = NULL;
    int format = SCALEBLOOM_FORMAT_NATIVE;
    int status = identify(&source, &format, error);
    if (!status)
        status = sbf_native_view(&filter, &source, is_draft, options, error);
    if (!status)
        filter->read_only = true;
    return finish_reading(out, filter, format, status);
}

int sbf_format_measure(const scalebloom *filter, int format, uint64_t *size,
                       scalebloom_error *error)
{
    const struct sbf_format *writer = NULL;
    int status = filter ? find(&writer, format, error) : SBF_FAIL_NULL(error, "the filter");
    if (status)
        return status;
    sbf_lock_shared(filter->lock);
    status = writer->measure(filter, size, error);
    sbf_unlock_shared(filter->lock);
    return status;
}

int sbf_format_write(const scalebloom *filter, int format, struct sbf_sink sink,
                     scalebloom_error *error)
{
    const struct sbf_format *writer = NULL;
    scalebloom *copy = NULL;
    uint64_t size = 0;
    int status = filter ? find(&writer, format, error) : SBF_FAIL_NULL(error, "the filter");
    if (!status)
        status = sbf_native_verify(filter, error);
    if (!status && filter->lock && !filter->read_only && !writer->writes_live) {
        status = sbf_filter_copy(&copy, filter, error);
        filter = copy;
    }
    if (!status)
        status = sbf_format_measure(filter, format, &size, error);
    if (!status)
        status = writer->write(filter, &sink, error);
    sbf_filter_free(copy);
    return !status && sink.failure ? SBF_FAIL_SYSTEM(error, "write", sink.failure) : status;
}

#include "format/dispatch.h"

#include "base/error.h"
#include "foreign/foreign.h"
#include "format/native.h"
#include "io/file.h"

#include <unistd.h>

static const struct sbf_format *const formats[] = {
    [SCALEBLOOM_FORMAT_NATIVE] = &sbf_format_native,
    [SCALEBLOOM_FORMAT_JSON] = &sbf_format_json,
    [SCALEBLOOM_FORMAT_DSTL] = &sbf_format_dstl,
    [SCALEBLOOM_FORMAT_BLOOMJ] = &sbf_format_bloomj,
    [SCALEBLOOM_FORMAT_PARQUET] = &sbf_format_parquet,
    [SCALEBLOOM_FORMAT_GUAVA] = &sbf_format_guava,
    [SCALEBLOOM_FORMAT_SPARK] = &sbf_format_spark,
    [SCALEBLOOM_FORMAT_DCSO] = &sbf_format_dcso,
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

static int resembled(const struct sbf_source *source)
{
    for (int id = 1; source->head_size == SBF_HEAD_SIZE && id < (int)SBF_LENGTH(formats); id++)
        if (formats[id]->resembles && formats[id]->resembles(source))
            return id;
    return 0;
}

/* Says what a source that no format has recognised seems to be. */
static int fail_unknown(const struct sbf_source *source, int format, scalebloom_error *error)
{
    static const struct {
        const char *magic, *what;
    } others[] = {
        {"\xff\xfe", "UTF-16 text, and JSON must be UTF-8"},
        {"\xfe\xff", "UTF-16 text, and JSON must be UTF-8"},
        {"\x1f\x8b", "gzipped, as DCSO's files may be; unpack it first"},
        {"PAR1", "a whole Parquet file; take a column's filter out of it first"},
        {"PARE", "an encrypted Parquet file, which is not supported"},
    };
    for (size_t i = 0; i < SBF_LENGTH(others); i++)
        if (sbf_source_starts_with(source, others[i].magic))
            return SBF_FAIL(error, SCALEBLOOM_EFORMAT, "not a filter: it is %s", others[i].what);
    if (resembled(source))
        return SBF_FAIL(error, SCALEBLOOM_EFORMAT,
                        "not a filter that is known by its header; it looks like the %s format, "
                        "which must be named",
                        formats[resembled(source)]->name);
    return SBF_FAIL(error, SCALEBLOOM_EFORMAT, "not a filter: its first bytes match no format (%s)",
                    format == SCALEBLOOM_FORMAT_PARQUET
                        ? "an encrypted Parquet filter is not supported"
                        : "bloomj, guava and spark must be named");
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
    if (!named->recognises || (named->resembles && named->resembles(source)))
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
    if (*format > SCALEBLOOM_FORMAT_BLOOMJ && source->head_size < SBF_HEAD_SIZE)
        return SBF_FAIL(error, SCALEBLOOM_ETRUNCATED, "too short for the %s format", named->name);
    return fail_unknown(source, *format, error);
}

int sbf_format_guess(struct sbf_source *source, scalebloom_error *error)
{
    int format = SCALEBLOOM_FORMAT_AUTO, status = identify(source, &format, error);
    return !status ? format : resembled(source) ? resembled(source) : status;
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

/* A reader takes no lock, so a sync may come between its look at the file's size and its look at
 * the header, and make the two disagree. A sync always changes the header, and the reader starts
 * again. */
int sbf_format_read_file(scalebloom **out, int file, sbf_read_source_fn *read_source, int format,
                         const struct sbf_options *options, uint64_t *size, scalebloom_error *error)
{
    enum {
        MAX_ATTEMPTS = 100
    };
    scalebloom_error failure;
    int status = 0;
    bool again = true;
    for (int attempt = 0; again && attempt < MAX_ATTEMPTS; attempt++) {
        unsigned char before[SBF_HEADER] = {0}, after[SBF_HEADER] = {0};
        sbf_file_read(file, before, sizeof before, 0);
        struct sbf_source source = sbf_file_source(&file);
        status = read_source(out, &source, format, options, &failure);
        *size = source.offset;
        again = status && source.sized && sbf_file_read(file, after, sizeof after, 0) == 0 &&
                memcmp(before, after, sizeof after) != 0 && lseek(file, 0, SEEK_SET) == 0;
    }
    if (status && error)
        *error = failure;
    return status;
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

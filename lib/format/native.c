#include "format/native.h"

#include "base/error.h"
#include "base/fields.h"
#include "format/journal.h"
#include "format/schemes.h"

#include <inttypes.h>

#define MAGIC "\x89SBF\r\n\x1a\n"

enum {
    NEWEST_VERSION = 3,
    /* The header's flags. */
    GROWING = 1,
    KEY_TYPE_SHIFT = 1,
    KNOWN_FLAGS = GROWING | 3 << KEY_TYPE_SHIFT,
    OWN_COUNT_SIZE = 4
};

static int measure(const scalebloom *filter, uint64_t *size, scalebloom_error *error)
{
    (void)error;
    *size = sbf_kind_of(filter)->native_size(filter);
    return 0;
}

static int write_native(const scalebloom *filter, struct sbf_sink *sink, scalebloom_error *error)
{
    const struct sbf_settings *settings = &filter->settings;
    struct sbf_writer writer = {.filter = filter, .sink = sink, .header = MAGIC};
    unsigned char *at = writer.header + strlen(MAGIC);
    sbf_put(&at, 4, settings->scheme->version);
    sbf_put(&at, 4, settings->scheme->id);
    sbf_put(&at, 4,
            (settings->growing ? GROWING : 0U) | (unsigned)settings->key_type << KEY_TYPE_SHIFT);
    at += OWN_COUNT_SIZE;
    sbf_put(&at, 8, settings->n);
    sbf_put(&at, 8, filter->hash.seed);
    sbf_put_double(&at, settings->epsilon);
    at += SBF_HEADER_OWN_SIZE;
    sbf_put(&at, 4, settings->shards);
    sbf_put(&at, 2, filter->hash.bits);
    sbf_put(&at, 2, strlen(filter->hash.name));
    return sbf_kind_of(filter)->write(&writer, error);
}

static int parse_header(struct sbf_reader *reader, const unsigned char *at)
{
    struct sbf_settings *settings = &reader->stored.settings;
    uint32_t scheme = (uint32_t)sbf_take(&at, 4);
    uint64_t flags = sbf_take(&at, 4);
    settings->growing = flags & GROWING;
    settings->key_type = (flags & KNOWN_FLAGS) >> KEY_TYPE_SHIFT;
    at += OWN_COUNT_SIZE;
    settings->n = sbf_take(&at, 8);
    reader->stored.seed = sbf_take(&at, 8);
    settings->epsilon = sbf_take_double(&at);
    at += SBF_HEADER_OWN_SIZE;
    settings->shards = (uint32_t)sbf_take(&at, 4);
    reader->stored.hash_bits = (uint32_t)sbf_take(&at, 2);
    reader->name_length = (size_t)sbf_take(&at, 2);

    if (flags & ~(uint64_t)KNOWN_FLAGS ||
        !sbf_all_zero(at, reader->header + SBF_HEADER - SBF_CHECKSUM))
        return sbf_fail_reserved(reader);
    if (!sbf_scheme_name((int)scheme))
        return SBF_FAIL(reader->error, SCALEBLOOM_EVERSION,
                        "too new: scheme %" PRIu32 " is unknown to release " PACKAGE_VERSION,
                        scheme);
    if (reader->name_length > SCALEBLOOM_MAX_HASH_NAME)
        return SBF_FAIL_CORRUPT(reader->error, "the hash's name has %zu bytes",
                                reader->name_length);
    return sbf_scheme_find(&settings->scheme, scheme, reader->error);
}

/* A journal starts without a new checksum for the header, so that no torn write can spoil that.
 * This takes back what starting one changes, and tells whether one had been started. */
static bool undo_journal(unsigned char header[SBF_HEADER])
{
    const unsigned char *at = header + SBF_VERSION_AT;
    uint64_t version = sbf_take(&at, 4);
    const struct sbf_scheme *scheme = NULL;
    if (version == SBF_JOURNAL_VERSION &&
        sbf_scheme_find(&scheme, (uint32_t)sbf_take(&at, 4), NULL) == 0 &&
        scheme->version < version)
        header[SBF_VERSION_AT] = (unsigned char)scheme->version;
    if (header[SBF_JOURNAL_FLAG_AT] != SBF_JOURNAL_FLAG)
        return false;
    header[SBF_JOURNAL_FLAG_AT] = 0;
    memset(header + SBF_COMMITS_AT, 0, (size_t)2 * SBF_COMMIT);
    return true;
}

static int read_header(struct sbf_reader *reader, uint64_t *committed)
{
    int status = sbf_source_read(reader->source, reader->header, SBF_HEADER, reader->error);
    if (status)
        return status;
    bool has_commit = sbf_journal_read_commits(reader->header, committed);
    reader->source->open_ended = undo_journal(reader->header);
    status = sbf_check_section(reader, reader->header, SBF_HEADER, "header");
    /* A later version may sum its header in another way, so the version is looked at first. */
    const unsigned char *at = reader->header + SBF_VERSION_AT;
    uint64_t version = sbf_take(&at, 4);
    if (version == 0 || version > NEWEST_VERSION)
        return SBF_FAIL(reader->error, SCALEBLOOM_EVERSION,
                        "too new%s: it is format version %" PRIu64 ", and release " PACKAGE_VERSION
                        " reads 1 to %d",
                        status ? " or damaged" : "", version, NEWEST_VERSION);
    if (!status)
        status = parse_header(reader, at);
    if (!status && version != reader->stored.settings.scheme->version)
        return SBF_FAIL_CORRUPT(reader->error, "the %s scheme is not of format version %" PRIu64,
                                reader->stored.settings.scheme->name, version);
    return status || has_commit ? status : sbf_fail_damaged(reader, "journal's length");
}

static int read_or_view(scalebloom **out, struct sbf_source *source,
                        const struct sbf_options *options, bool view, bool is_draft,
                        scalebloom_error *error)
{
    struct sbf_reader reader = {.source = source, .options = options, .error = error};
    uint64_t committed = 0;
    int status = read_header(&reader, &committed);
    reader.borrow = view && (is_draft || !committed);
    reader.has_journal = committed != 0;
    reader.verify = !reader.borrow || !(options->handle.flags & SCALEBLOOM_NO_VERIFY);
    if (!status)
        status = reader.stored.settings.scheme->kind->read(&reader);
    if (!status && committed)
        status = sbf_journal_replay(&reader, committed);
    if (!status && sbf_kind_of(reader.filter)->mend)
        status = sbf_kind_of(reader.filter)->mend(reader.filter, error);
    *out = reader.filter;
    return status ? status : sbf_source_expect(source, source->offset, error);
}

/* A writer may have started a journal in a mapped file since, which is no part of this filter. */
int sbf_native_verify(const scalebloom *filter, scalebloom_error *error)
{
    if (!filter->borrowed || !(filter->options.flags & SCALEBLOOM_NO_VERIFY))
        return 0;
    struct sbf_options options = {.handle = filter->options};
    options.handle.flags = SCALEBLOOM_WITHOUT_HASHER;
    struct sbf_source source = sbf_source_of_bytes(
        filter->mapping ? filter->mapping : filter->borrowed, filter->borrowed_size);
    struct sbf_reader reader = {&source, &options, error, .borrow = true, .verify = true};
    int status = read_header(&reader, &(uint64_t){0});
    if (!status)
        status = reader.stored.settings.scheme->kind->read(&reader);
    sbf_filter_free(reader.filter);
    return status;
}

int sbf_native_view(scalebloom **out, struct sbf_source *source, bool is_draft,
                    const struct sbf_options *options, scalebloom_error *error)
{
    return read_or_view(out, source, options, true, is_draft, error);
}

bool sbf_native_has_journal(const unsigned char *bytes, size_t size)
{
    return size >= SBF_HEADER && bytes[SBF_JOURNAL_FLAG_AT] == SBF_JOURNAL_FLAG;
}

static int read_native(scalebloom **out, struct sbf_source *source,
                       const struct sbf_options *options, scalebloom_error *error)
{
    return read_or_view(out, source, options, false, false, error);
}

static bool recognises(const struct sbf_source *source)
{
    return sbf_source_starts_with(source, MAGIC);
}

const struct sbf_format sbf_format_native = {
    .name = "native",
    .recognises = recognises,
    .read = read_native,
    .measure = measure,
    .write = write_native,
    .writes_live = true,
};

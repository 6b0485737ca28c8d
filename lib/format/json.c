/* A binary format as base64 in a JSON object: {"$":TAG,"v":VERSION,"data":BASE64}. */
#include "base/error.h"
#include "core/format.h"
#include "foreign/foreign.h"
#include "format/json_scan.h"
#include "format/native.h"

#include <string.h>

#define BOM "\xef\xbb\xbf"

static size_t bom_size(const struct sbf_source *source)
{
    return source->head_size >= strlen(BOM) && sbf_source_starts_with(source, BOM) ? strlen(BOM)
                                                                                   : 0;
}

static bool recognises(const struct sbf_source *source)
{
    for (size_t i = bom_size(source); i < source->head_size; i++)
        if (!source->head[i] || !strchr(" \t\r\n", source->head[i]))
            return source->head[i] == '{';
    return true;
}

#ifdef SBF_INTEROP
#include <jansson.h>
#include <nettle/base64.h>

#define ENVELOPE(tag, version, format)                                            \
    {                                                                             \
        tag, version, format, "{\"$\":\"" tag "\",\"v\":" #version ",\"data\":\"" \
    }
static const char closing[] = "\"}";

static const struct envelope {
    const char *tag;
    int version;
    const struct sbf_format *format;
    const char *opening;
} envelopes[] = {
    ENVELOPE("scalebloom", 1, &sbf_format_native),
    ENVELOPE("distillate", 5, &sbf_format_dstl),
};

/* distillate's own envelope wherever that library could use the filter, and no key type is lost. */
static const struct envelope *envelope_for(const scalebloom *filter)
{
    return &envelopes[!filter->settings.key_type &&
                      sbf_format_dstl.measure(filter, &(uint64_t){0}, NULL) == 0];
}

static int parse(json_t **root, const struct sbf_json_text *text, scalebloom_error *error)
{
    /* Jansson 2.14 overlooks a failed allocation inside a string, and then reads past its buffer.
     * So first try for more memory than it can need. */
    const size_t most_bytes_a_character = 128;
    const scalebloom_allocator system = {0};
    size_t needed = most_bytes_a_character * text->outline_size + 1;
    void *trial = NULL;
    int status = sbf_allocate(&system, needed, false, &trial, error);
    sbf_release(&system, trial, needed);
    if (status)
        return status;
    json_error_t problem;
    /* The flags accept what JavaScript does: any number, and NUL in a string. */
    *root = json_loadb(text->outline, text->outline_size, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL,
                       &problem);
    if (*root)
        return 0;
    /* Most failed allocations leave no message, and no line. */
    if (problem.line < 0 || json_error_code(&problem) == json_error_out_of_memory)
        return SBF_FAIL(error, SCALEBLOOM_ENOMEM, "out of memory for the JSON");
    if (json_error_code(&problem) == json_error_premature_end_of_input)
        return SBF_FAIL(error, SCALEBLOOM_ETRUNCATED, "truncated: the JSON ends at line %d",
                        problem.line);
    return SBF_FAIL(error, SCALEBLOOM_EFORMAT, "not a filter: invalid JSON at line %d: %s",
                    problem.line, problem.text);
}

static int find_envelope(const struct envelope **out, const json_t *root, scalebloom_error *error)
{
    const json_t *tag = json_object_get(root, "$");
    for (size_t i = 0; i < SBF_LENGTH(envelopes); i++) {
        *out = &envelopes[i];
        if (json_string_length(tag) != strlen((*out)->tag) ||
            strcmp(json_string_value(tag), (*out)->tag) != 0)
            continue;
        const json_t *version = json_object_get(root, "v");
        if (!json_is_number(version))
            return SBF_FAIL_CORRUPT(error, "its \"v\" is not a number");
        if (json_number_value(version) == (*out)->version)
            return 0;
        return SBF_FAIL(error, SCALEBLOOM_EVERSION,
                        "too %s: its \"v\" is not %d, the only version of %s's JSON that is read",
                        json_number_value(version) > (*out)->version ? "new" : "old",
                        (*out)->version, (*out)->tag);
    }
    return SBF_FAIL(
        error, SCALEBLOOM_EFORMAT,
        "not a filter: it is JSON whose \"$\" is neither \"scalebloom\" nor \"distillate\"");
}

static int read_data(scalebloom **out, const json_t *data, const struct sbf_json_text *text,
                     const struct sbf_format *format, const struct sbf_options *options,
                     scalebloom_error *error)
{
    if (!json_is_string(data))
        return SBF_FAIL_CORRUPT(error, "its \"data\" is not a string");
    if (text->bad_base64)
        return SBF_FAIL_CORRUPT(error, "its \"data\" is not base64");
    struct sbf_source source = sbf_source_of_bytes(text->data.bytes, text->data.size);
    if (!format->recognises(&source))
        return SBF_FAIL(error, SCALEBLOOM_EFORMAT,
                        "not a filter: its \"data\" is not in the %s format", format->name);
    return format->read(out, &source, options, error);
}

static int read_json(scalebloom **out, struct sbf_source *source, const struct sbf_options *options,
                     scalebloom_error *error)
{
    json_t *root = NULL;
    const struct envelope *envelope = NULL;
    struct sbf_json_text text = {.options = &options->handle};
    unsigned char bom[sizeof BOM];
    int status = sbf_source_read(source, bom, bom_size(source), error);
    if (!status)
        status = sbf_json_scan(&text, source, error);
    if (!status)
        status = parse(&root, &text, error);
    if (!status)
        status = find_envelope(&envelope, root, error);
    if (!status)
        status =
            read_data(out, json_object_get(root, "data"), &text, envelope->format, options, error);
    json_decref(root);
    sbf_json_release(&text);
    return status;
}

static int measure(const scalebloom *filter, uint64_t *size, scalebloom_error *error)
{
    const struct envelope *envelope = envelope_for(filter);
    uint64_t inner = 0;
    int status = envelope->format->measure(filter, &inner, error);
    if (!status)
        *size = strlen(envelope->opening) + BASE64_ENCODE_RAW_LENGTH(inner) + strlen(closing);
    return status;
}

struct encoder {
    struct base64_encode_ctx state;
    struct sbf_sink *sink;
};

static int encode(void *context, const void *data, size_t size)
{
    enum {
        PIECE = 6 << 10
    };
    struct encoder *encoder = context;
    char text[BASE64_ENCODE_LENGTH(PIECE)];
    for (size_t at = 0; at < size && !encoder->sink->failure; at += PIECE)
        sbf_sink_put(encoder->sink, text,
                     base64_encode_update(&encoder->state, text, sbf_at_most(size - at, PIECE),
                                          (const uint8_t *)data + at));
    return encoder->sink->failure;
}

/* Only the base64 varies, and it needs no escaping, so it streams out with no document built. */
static int write_json(const scalebloom *filter, struct sbf_sink *sink, scalebloom_error *error)
{
    const struct envelope *envelope = envelope_for(filter);
    struct encoder encoder = {.sink = sink};
    base64_encode_init(&encoder.state);
    sbf_sink_put(sink, envelope->opening, strlen(envelope->opening));
    int status = envelope->format->write(filter, &(struct sbf_sink){encode, &encoder, 0}, error);
    if (status)
        return status;
    char padding[BASE64_ENCODE_FINAL_LENGTH];
    sbf_sink_put(sink, padding, base64_encode_final(&encoder.state, padding));
    sbf_sink_put(sink, closing, strlen(closing));
    return 0;
}
#endif

const struct sbf_format sbf_format_json = {
    .name = "json",
    .recognises = recognises,
#ifdef SBF_INTEROP
    .read = read_json,
    .measure = measure,
    .write = write_json,
#endif
};

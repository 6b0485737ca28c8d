/* A binary format as base64 in a JSON object: {"$":TAG,"v":VERSION,"data":BASE64}. */
#include "error.h"
#include "format/format.h"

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

static const struct envelope *envelope_for(const scalebloom *filter)
{
    return &envelopes[filter->settings.scheme == &sbf_scheme_distillate];
}

enum {
    FIRST_ROOM = 64 << 10
};

struct text {
    struct sbf_source *source;
    size_t max_bytes;
    uint64_t room_until; /* the offset up to which the parser is known to have memory */
    int status;
    scalebloom_error *error;
};

/* Jansson 2.14 overlooks a failed allocation inside a string, and then reads past its buffer. So
 * each time the text doubles, try first for the most that the next doubling makes it allocate. */
static int check_parser_room(struct text *text)
{
    const scalebloom_allocator system = {0};
    uint64_t offset = text->source->offset;
    if (offset < text->room_until)
        return 0;
    text->room_until = 2 * offset;
    void *trial = NULL;
    int status = sbf_allocate(&system, 4 * offset, false, &trial, text->error);
    sbf_release(&system, trial, (size_t)(4 * offset));
    return status;
}

static size_t feed_parser(void *buffer, size_t capacity, void *context)
{
    /* Room for indentation and for members that are not ours. */
    enum {
        SLACK = 1 << 20
    };
    struct text *text = context;
    size_t got = 0;
    if (text->max_bytes && text->source->offset / 2 > (uint64_t)text->max_bytes + SLACK)
        text->status = SBF_FAIL(text->error, SCALEBLOOM_ELIMIT,
                                "max_bytes is %zu, and the JSON is far longer", text->max_bytes);
    if (!text->status)
        text->status = check_parser_room(text);
    if (!text->status)
        text->status = sbf_source_some(text->source, buffer, capacity, &got, text->error);
    return text->status ? (size_t)-1 : got;
}

static int parse(json_t **root, struct text text)
{
    unsigned char bom[sizeof BOM];
    json_error_t problem;
    text.status = sbf_source_read(text.source, bom, bom_size(text.source), text.error);
    /* The flags accept what JavaScript does: any number, and NUL in a string. */
    *root =
        json_load_callback(feed_parser, &text, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &problem);
    if (text.status || *root)
        return text.status;
    if (json_error_code(&problem) == json_error_out_of_memory)
        return SBF_FAIL(text.error, SCALEBLOOM_ENOMEM, "out of memory for the JSON");
    if (json_error_code(&problem) == json_error_premature_end_of_input)
        return SBF_FAIL(text.error, SCALEBLOOM_ETRUNCATED, "truncated: the JSON ends at line %d",
                        problem.line);
    return SBF_FAIL(text.error, SCALEBLOOM_EFORMAT, "not a filter: invalid JSON at line %d: %s",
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
        if (json_number_value(json_object_get(root, "v")) == (*out)->version)
            return 0;
        return SBF_FAIL(error, SCALEBLOOM_EVERSION,
                        "too new: its \"v\" is not %d, the only version of %s's JSON that is read",
                        (*out)->version, (*out)->tag);
    }
    return SBF_FAIL(
        error, SCALEBLOOM_EFORMAT,
        "not a filter: it is JSON whose \"$\" is neither \"scalebloom\" nor \"distillate\"");
}

/* As distillate does, this takes any padding and ignores spare bits, but allows no white space. */
static int read_data(scalebloom **out, const json_t *data, const struct sbf_format *format,
                     const struct sbf_options *options, scalebloom_error *error)
{
    const char *text = json_string_value(data);
    if (!text)
        return SBF_FAIL_CORRUPT(error, "its \"data\" is not a string");
    size_t length = json_string_length(data);
    while (length && text[length - 1] == '=')
        length--;
    if (length % 4 == 1 ||
        strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/") != length)
        return SBF_FAIL_CORRUPT(error, "its \"data\" is not base64");

    size_t capacity = length / 4 * 3 + 3, size = 0;
    void *bytes = NULL;
    int status = sbf_allocate(&options->handle.allocator, capacity, false, &bytes, error);
    if (status)
        return status;
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    base64_decode_update(&decoder, &size, bytes, length, text);
    struct sbf_source source = sbf_source_of_bytes(bytes, size);
    status = format->recognises(&source)
                 ? format->read(out, &source, options, error)
                 : SBF_FAIL(error, SCALEBLOOM_EFORMAT,
                            "not a filter: its \"data\" is not in the %s format", format->name);
    sbf_release(&options->handle.allocator, bytes, capacity);
    return status;
}

static int read_json(scalebloom **out, struct sbf_source *source, const struct sbf_options *options,
                     scalebloom_error *error)
{
    json_t *root = NULL;
    const struct envelope *envelope = NULL;
    int status =
        parse(&root, (struct text){source, options->handle.max_bytes, FIRST_ROOM, 0, error});
    if (!status)
        status = find_envelope(&envelope, root, error);
    if (!status)
        status = read_data(out, json_object_get(root, "data"), envelope->format, options, error);
    json_decref(root);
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

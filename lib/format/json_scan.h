/* Splits a JSON envelope into its base64, which may be huge, and the rest, which is small. Only the
 * rest goes to the JSON parser, whose memory and stack are then bounded by the limits below. */
#ifndef SBF_JSON_SCAN_H
#define SBF_JSON_SCAN_H

#include "base/buffer.h"
#include "core/options.h"
#include "io/source.h"

enum {
    SBF_JSON_MAX_OUTLINE = 64 << 10,
    SBF_JSON_MAX_DEPTH = 16
};

struct sbf_json_text {
    const struct sbf_handle_options *options;
    char *outline; /* the text, with the string of the member "data" emptied */
    size_t outline_size;
    struct sbf_buffer data; /* that string, decoded */
    bool bad_base64;
};

/* Reads to the end of the source. Whether the text is valid JSON is for the parser to say. */
int sbf_json_scan(struct sbf_json_text *text, struct sbf_source *source, scalebloom_error *error);
void sbf_json_release(struct sbf_json_text *text);

#endif

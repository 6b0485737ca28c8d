/* Which part of a record is its key, as the options and the file's layout choose it. */
#ifndef INPUT_KEYS_H
#define INPUT_KEYS_H

#include "input/layout.h"

enum role {
    ROLE_KEY,
    ROLE_KEYLESS,
    ROLE_BLANK, /* or the header again */
    /* These two come with a fault. --lenient passes only the first. */
    ROLE_BAD_RECORD,
    ROLE_BAD_FILE
};

/* One thread's. It starts as zeros, but for the first two. */
struct keys {
    unsigned folding;
    bool skips_empty; /* an empty line is no record */
    const struct layout *layout;
    const char *next_quote, *end; /* in the chunk, so that each row need not be searched */
    struct row row;
    struct json_parser *json;
    struct buffer folded, joined;
    uint64_t number;
};

/* Whether a line that is not empty is its own key, so that keys_find can be passed over. */
bool keys_are_whole_records(const struct keys *keys);

/* Narrows `*key` from a record without its ending to its key, which lasts until the next call. */
enum role keys_find(struct keys *keys, scalebloom_key *key, struct fault *fault);

#endif

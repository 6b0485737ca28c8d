/* Turns a chunk into records with the digests of their keys. Any number run side by side. */
#ifndef INPUT_PARSER_H
#define INPUT_PARSER_H

#include "input/batch.h"
#include "input/keys.h"

enum {
    MOST_WAITING = 256
};

struct parser {
    const scalebloom *filter; /* which gives the digests */
    bool looks_up;            /* and the answers */
    struct keys keys;
    /* The keys of the batch's last records, which are hashed together because that is faster. */
    scalebloom_key waiting[MOST_WAITING];
    size_t waiting_count;
    char built[MOST_WAITING * 64]; /* those that are not in the text */
    size_t built_size;
};

/* A fault in a record ends the batch there, and takes the place of a later one of the cutter's. */
void parser_parse(struct parser *parser, struct batch *batch);

#endif

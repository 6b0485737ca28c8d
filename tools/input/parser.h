/* Turns a chunk into records with the digests of their keys. Any number run side by side. */
#ifndef INPUT_PARSER_H
#define INPUT_PARSER_H

#include "input/batch.h"
#include "input/keys.h"

struct parser {
    bool looks_up; /* it asks the filter too */
    struct keys keys;
    struct row row, trial;
    /* The batch's last records, which wait to be hashed together, and the bytes of each one's
     * fields. */
    size_t waiting, most_waiting, row_size;
    int status; /* of the first hashing that failed */
};

/* A fault in a record ends the batch there, and takes the place of a later one of the cutter's. */
void parser_parse(struct parser *parser, struct batch *batch);

#endif

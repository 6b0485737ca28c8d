/* Batches in order, made on every core. Each thread cuts a chunk, which only one at a time can do,
 * and then parses it beside the others. The caller's thread joins in whenever it would wait. */
#ifndef INPUT_PIPELINE_H
#define INPUT_PIPELINE_H

#include "input/cutter.h"
#include "input/parser.h"

/* Each thread gets a copy of the parser. 0 threads means one for each core that may be used. */
void pipeline_start(struct cutter cutter, const struct parser *parser, size_t threads);

/* Gives the next batch, which lasts until the next call. It is empty if no input came for a tenth
 * of a second. It is not called again after a batch that ends the input or has a fault. */
struct batch *pipeline_next(void);

/* Returns once no thread uses the parser's filter, and none will. */
void pipeline_stop(void);

#endif

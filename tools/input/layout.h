/* How one file is laid out. The options decide that, and only a header with the named columns or
 * Excel's note may fill in what they leave open. The cutter settles it before any record is parsed.
 */
#ifndef INPUT_LAYOUT_H
#define INPUT_LAYOUT_H

#include "common/arguments.h"
#include "input/columns.h"

struct layout {
    const struct arguments *arguments;
    bool by_columns, has_header, is_settled, began_with_mark;
    bool is_delimiter_said; /* by an option or by the file */
    struct dialect dialect;
    struct columns columns;
    struct buffer text;   /* of the first row */
    struct row first_row; /* its fields; a line that is not split is one */
    size_t width;         /* that other rows are held to, or 0 */
    /* For each first byte of a name in the header, bit n % 64 is set if the name has n bytes. */
    uint64_t name_sizes[256];
    char title_advice[64];
};

/* It ends the program if the options contradict each other. */
struct layout *layout_new(const struct arguments *arguments);
void layout_free(struct layout *layout);

/* What a record is. */
enum role {
    ROLE_KEY,
    ROLE_KEYLESS,
    ROLE_BLANK, /* or the header again */
    ROLE_HEADING,
    ROLE_UNFINISHED,
    /* These two come with a fault. --lenient passes only the first. */
    ROLE_BAD_RECORD,
    ROLE_BAD_FILE
};

/* Looks at the next record of a file whose layout is not settled, and sets `*ending` to its end.
 * A ROLE_KEY is left for the parser. */
enum role layout_take(struct layout *layout, const char *start, struct scan scan, uint64_t line,
                      const char **ending, struct fault *fault);

/* Whether the two have the same header, but for case, spaces and quotes. */
bool layout_has_same_header(const struct layout *a, const struct layout *b);

#endif

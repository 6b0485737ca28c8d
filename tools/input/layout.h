/* How one file is laid out, as the options and its first row say. The cutter settles it before any
 * record is parsed, and from then on it is only read. */
#ifndef INPUT_LAYOUT_H
#define INPUT_LAYOUT_H

#include "common/arguments.h"
#include "input/columns.h"

struct layout {
    const struct arguments *arguments;
    bool by_columns, has_header;
    bool is_settled, is_delimiter_named, began_with_mark;
    bool refuses_tabs; /* only the first row says that they are not the delimiter */
    struct dialect dialect;
    struct columns columns;
    size_t width;          /* of the first row, or 0 if rows may be wider */
    struct buffer text;    /* of the first row */
    struct row first_row;  /* its fields; a line that is not split is one */
    bool starts_name[256]; /* whether a name in the header starts with each byte, in either case */
    uint64_t name_sizes;   /* bit n % 64 is set if a name, with up to two spaces, has n bytes */
    char title_advice[64];
};

/* It ends the program if the options contradict each other. */
struct layout *layout_new(const struct arguments *arguments);
void layout_free(struct layout *layout);

enum opening {
    OPENING_UNFINISHED,
    OPENING_BLANK,
    OPENING_HEADING,
    OPENING_DATA, /* which is left for the parser */
    OPENING_BAD_RECORD,
    OPENING_BAD_FILE
};

/* Looks at the next record of a file whose layout is not settled, and sets `*newline` to its end.
 */
enum opening layout_take(struct layout *layout, const char *start, struct stretch stretch,
                         uint64_t line, const char **newline, struct fault *fault);

/* Whether the two have the same header, but for case, spaces and quotes. */
bool layout_has_same_header(const struct layout *a, const struct layout *b);

#endif

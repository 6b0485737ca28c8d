/* What in a row suggests that it has been split wrongly. That never changes a key: the row is
 * refused, with the option to pass. Each check sees only the row and the layout, so none depends on
 * the order of the rows. --as-is turns off all but those of CSV's syntax. */
#ifndef INPUT_DOUBTS_H
#define INPUT_DOUBTS_H

#include "input/layout.h"

/* `text` is the row's, with its terminator. */
bool doubts_check_delimiter(const struct layout *layout, const struct row *row, scalebloom_key text,
                            const char *advice, struct fault *fault);
bool doubts_check_syntax(const struct layout *layout, const struct row *row, struct fault *fault);
bool doubts_check_width(const struct layout *layout, const struct row *row, struct fault *fault);
bool doubts_check_first(const struct layout *layout, struct fault *fault);

/* For a row with a quote in it that was not split as CSV. `trial` is for the function's own use. */
bool doubts_check_quotes(const struct layout *layout, const struct row *row, scalebloom_key text,
                         struct row *trial, struct fault *fault);

/* Gives ROLE_BLANK for the header again, ROLE_BAD_FILE for its names in another order, or ROLE_KEY.
 */
enum role doubts_check_names(const struct layout *layout, const struct row *row,
                             struct fault *fault);

static inline unsigned char doubts_first_byte(scalebloom_key field)
{
    return field.size ? *(const unsigned char *)field.data : 0;
}

/* Under --lenient a row that lacks the key's fields has no key. One that has them must not lose its
 * key to a doubt, so that is refused all the same. */
static inline enum role doubts_role(const struct layout *layout, const struct row *row)
{
    return row->state || row->count < layout->columns.needed ? ROLE_BAD_RECORD : ROLE_BAD_FILE;
}

/* Nearly every row fails this, and is spared doubts_check_names. */
static inline bool doubts_starts_with_name(const struct layout *layout, scalebloom_key field)
{
    return layout->name_sizes[doubts_first_byte(field)] >> field.size % 64 & 1;
}

#endif

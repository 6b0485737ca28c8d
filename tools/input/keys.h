/* Takes the fields that make a record's key, and has the library hash many keys at a time. */
#ifndef INPUT_KEYS_H
#define INPUT_KEYS_H

#include "input/layout.h"

/* Each thread has its own. The members after `trims` start as zeros. */
struct keys {
    const scalebloom *filter; /* or NULL if it is yet to be made, with `settings` */
    scalebloom_options settings;
    bool skips_empty; /* an empty line is no record */
    bool trims;
    /* The fields of the rows that wait to be hashed. One that does not lie in the batch's text has
     * no data until then, and its bytes are in `built`. */
    struct buffer fields, built;
    const char *text, *end;
    bool has_value; /* in one of the fields of the row that is being taken */
    uint64_t time;  /* that row's */
    struct json_parser *json;
};

static inline void keys_add_field(struct keys *keys, scalebloom_key field)
{
    buffer_append(&keys->fields, &field, sizeof field);
}

/* These append a record's fields, which the caller takes back unless it has a key. A line comes
 * without its ending. */
enum role keys_take_line(struct keys *keys, const struct arguments *arguments, scalebloom_key line,
                         struct fault *fault);
enum role keys_take_row(struct keys *keys, const struct layout *layout, const struct row *row,
                        struct fault *fault);

/* Whether the first of the fields that wait is a whole number. */
bool keys_start_with_number(const struct keys *keys);

/* Hashes the first rows that wait, and returns as scalebloom_hash_rows does. */
int keys_hash(struct keys *keys, size_t width, size_t count, scalebloom_digest *digests);

/* Gives back the memory that an unusually long record took. */
void keys_reset(struct keys *keys);

#endif

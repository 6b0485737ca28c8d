/* Which part of a record is its key, as the options choose it. Bad input ends the program. */
#ifndef KEYS_H
#define KEYS_H

#include "common/arguments.h"
#include "input/columns.h"

enum record_role {
    ROLE_DATA,
    ROLE_HEADING,
    ROLE_BLANK
};

struct keys {
    const struct arguments *arguments;
    bool skips_empty; /* an empty line is no key */
    bool has_header, by_columns;
    unsigned folding;
    struct columns columns;
    struct row row;

    /* Of the file that is being read. */
    bool before_first_row, delimiter_is_named;
    size_t header_fields; /* or 0 */
    char title_advice[64];
};

/* Refuses options that contradict each other. */
struct keys keys_choose(const struct arguments *arguments, bool skips_empty);

void keys_start_file(struct keys *keys);

/* Whether every record from here on is its own key, so that keys_find can be passed over. */
static inline bool keys_are_whole_records(const struct keys *keys)
{
    return !keys->by_columns && !keys->arguments->json_key && !keys->folding &&
           !(keys->has_header && keys->before_first_row);
}

/* Narrows `*key` from a record without its ending, which starts on `line`, to that record's key. */
enum record_role keys_find(struct keys *keys, scalebloom_key *key, uint64_t line);

#endif

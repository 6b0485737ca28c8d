/* Checks a table's bytes against every rule of doc/format.md. It shares no code with the library.
 */
#ifndef INVARIANTS_H
#define INVARIANTS_H

#include "files.h"

/* Also checks that the bytes are read back equal. Returns the number of parts. */
size_t assert_table_sound(const scalebloom *filter);

/* The same, for one that 1.1 or 1.2 wrote, whose parts' accounts are right only in their sum. */
size_t assert_old_table_sound(const scalebloom *filter);

#endif

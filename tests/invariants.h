/* Checks a table's bytes against every rule of doc/format.md. It shares no code with the library.
 */
#ifndef INVARIANTS_H
#define INVARIANTS_H

#include "files.h"

/* Also checks that the bytes are read back equal. Returns the number of parts. */
size_t assert_table_sound(const scalebloom *filter);

#endif

/* When a part grows, is swept or shrinks. Any of these may put a new part in the old one's place.
 */
#ifndef SBF_TABLE_RESIZE_H
#define SBF_TABLE_RESIZE_H

#include "table/table.h"

/* Whether the part can take another entry as it is. */
SBF_INLINE bool sbf_part_has_room(const struct sbf_part *part)
{
    return part->entries < part->limit && part->newest_age < SBF_AGES;
}

/* Sweeps a part, and shrinks it too if much of it has expired. */
void sbf_catch_up(struct sbf_table *table, struct sbf_part *part);

/* Takes one step toward room for another entry, in a part whose ages have not run out of bits. */
int sbf_make_room(struct sbf_table *table, struct sbf_part *part, scalebloom_error *error);

/* Tells whether the part's next step would be within every limit. */
int sbf_check_step(const struct sbf_table *table, const struct sbf_part *part,
                   scalebloom_error *error);

/* After a remove, most of a part must be empty before it shrinks, so that the work is little beside
 * that of the removes. */
SBF_INLINE bool sbf_part_has_emptied(const struct sbf_part *part)
{
    return part->entries < part->limit / 4 && part->geometry.home_bits > SBF_MIN_HOME_BITS;
}

/* Makes the part as small as its entries allow, if there is memory to do that. */
void sbf_shrink(struct sbf_table *table, struct sbf_part *part);

/* Shrinks the first part from which many entries have expired, and tells whether there was one. */
bool sbf_tidy(struct sbf_table *table);

#endif

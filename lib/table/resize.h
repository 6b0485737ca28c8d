/* When a part grows, is swept or shrinks. The caller holds the part, closed. */
#ifndef SBF_TABLE_RESIZE_H
#define SBF_TABLE_RESIZE_H

#include "table/table.h"

/* Takes one step toward room for another entry. */
int sbf_make_room(struct sbf_table *table, struct sbf_part *part, scalebloom_error *error);

/* Tells whether the part's next step of growth would be within every limit. */
int sbf_check_step(const struct sbf_table *table, const struct sbf_part *part,
                   scalebloom_error *error);

/* After a remove, most of a part must be empty before it shrinks, so that the work is little beside
 * that of the removes. */
SBF_INLINE bool sbf_part_has_emptied(const struct sbf_part *part)
{
    return part->entries < part->limit / 4 && part->geometry.home_bits > SBF_MIN_HOME_BITS;
}

/* Whether so much of a window's part has expired that it should shrink. */
bool sbf_part_has_faded(const struct sbf_part *part);

/* Makes the part as small as its entries allow, if there is memory to do that. */
void sbf_shrink(struct sbf_table *table, struct sbf_part *part);

#endif

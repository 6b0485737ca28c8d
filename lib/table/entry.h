/* An entry apart from any geometry, which is how entries move between parts that differ by more
 * than one doubling: in a union, an intersection, or a part that shrinks. */
#ifndef SBF_TABLE_ENTRY_H
#define SBF_TABLE_ENTRY_H

#include "table/clock.h"
#include "table/home.h"

struct sbf_entry {
    scalebloom_digest prefix; /* its bits from `length` on are zero */
    uint32_t length;
    uint32_t ticks_old;
    uint32_t count;
};

/* `newest_age` is the part's, by the clock that the entry is to be judged by. */
struct sbf_entry sbf_entry_of(const struct sbf_part *part, struct sbf_item item,
                              uint32_t newest_age);

/* The high half of the last digest that it covers. */
uint64_t sbf_entry_end(const struct sbf_entry *entry);

/* The share that it covers of a range of this depth. */
double sbf_entry_coverage(const struct sbf_entry *entry, uint32_t depth);

/* The homes of a part that an entry reaches, from `first` up to but not including `end`. There are
 * several if the entry is shorter than a home, and none if it lies outside the part. */
struct sbf_homes {
    uint32_t first, end;
};
struct sbf_homes sbf_entry_homes(const struct sbf_entry *entry, const struct sbf_part *part);

/* The entry as one of those homes would have it, cut to the part's full length. */
struct sbf_item sbf_entry_item(const struct sbf_entry *entry, const struct sbf_part *part,
                               uint32_t home);

/* Stores it in each of those homes. It fails only for lack of memory. */
int sbf_entry_store(const struct sbf_entry *entry, struct sbf_part *part,
                    const scalebloom_allocator *allocator, scalebloom_error *error);

/* Calls `visit` for each of the part's entries that has not expired by this clock, until it fails.
 */
typedef int sbf_visit_fn(void *context, const struct sbf_entry *entry);
int sbf_part_visit(const struct sbf_part *part, const struct sbf_clock *clock, sbf_visit_fn *visit,
                   void *context);

#endif

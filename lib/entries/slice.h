/* What is done to a slice: the entries that some filters have in one range of digests. Each takes a
 * sorted slice, but for the sort, works in place, and returns how many entries are left. */
#ifndef SBF_ENTRIES_SLICE_H
#define SBF_ENTRIES_SLICE_H

#include "entries/entry.h"

/* Keeps what reaches the range of the entries from `first` on, clipped to it. */
void sbf_slice_clip(struct sbf_buffer *list, size_t first, struct sbf_range range);

/* The scratch memory that sorting this many entries takes, the result included. */
size_t sbf_slice_sort_bytes(size_t count);

/* Puts the entries, which lie in a range of this depth, in order at the start of `scratch`. */
void sbf_slice_sort(void *scratch, const struct sbf_entry *entries, size_t count, uint32_t depth);

/* Drops each entry that another covers for at least as long. */
size_t sbf_slice_unite(struct sbf_entry *entries, size_t count);

/* Where each entry stands for an add of its own, none is dropped, but equal ones become one. */
size_t sbf_slice_add_counts(struct sbf_entry *entries, size_t count);

/* Keeps what both the first filter and the later one cover, for as long and, if `counts`, as many
 * times as both do. */
size_t sbf_slice_intersect(struct sbf_entry *entries, size_t count, bool counts);

#endif

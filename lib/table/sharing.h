/* How threads share a table. Each part has a lock, and a thread holds one part at a time. On a
 * table that is not concurrent, reading and holding take no lock.
 *
 * A lookup does not take the lock, since all lookups would then write to its cache line. Its thread
 * has a *seat* in a line of its own, and names the part there. A writer takes the lock, and then
 * waits until no seat names its part.
 *
 * A batch of adds goes to its parts in any order, so none of them may fail. It first *claims* room
 * in each. A writer that may grow or rebuild a part *closes* it: it lets no new claims in, and
 * waits for those that there are. */
#ifndef SBF_TABLE_SHARING_H
#define SBF_TABLE_SHARING_H

#include "table/table.h"

enum {
    SBF_SEATS = 32
};

struct sbf_seats {
    atomic_uintptr_t threads[SBF_SEATS];
    atomic_uint in_use;             /* a bit for each */
    struct sbf_lock directory_lock; /* held to change the directory */
    struct sbf_seat {
        /* A part, the seats themselves for all parts, or NULL. */
        _Alignas(SBF_LINE) _Atomic(const void *) reads;
    } at[SBF_SEATS];
};

SBF_INLINE bool sbf_part_has_digest(const struct sbf_part *part, uint64_t high)
{
    return (high ^ part->start) <= UINT64_MAX >> part->geometry.depth;
}

/* A lookup of some microseconds. */
struct sbf_glance {
    const struct sbf_part *part;
    struct sbf_seat *seat; /* NULL if it had to take the lock after all */
};

SBF_INLINE size_t sbf_first_seat(uintptr_t self)
{
    return (size_t)(self * UINT64_C(0x9e3779b97f4a7c15) >> 32) % SBF_SEATS;
}

struct sbf_seat *sbf_find_seat(struct sbf_seats *seats, uintptr_t self);

/* Gives NULL if another thread is in the seat. A thread is known by where its stack is, since that
 * costs no call. Threads that are taken for one only share a seat. */
SBF_INLINE struct sbf_seat *sbf_sit(struct sbf_seats *seats, const void *reads)
{
    const void *nothing = NULL;
    uintptr_t self = (uintptr_t)&nothing >> 16 | (uintptr_t)1 << (8 * sizeof self - 1);
    size_t first = sbf_first_seat(self);
    struct sbf_seat *seat =
        SBF_LIKELY(seats->threads[first] == self) ? &seats->at[first] : sbf_find_seat(seats, self);
    return atomic_compare_exchange_strong(&seat->reads, &nothing, reads) ? seat : NULL;
}

SBF_INLINE bool sbf_is_being_changed(const struct sbf_part *part)
{
    return sbf_listed(part)->lock.holders == SBF_LOCK_WRITER;
}

SBF_INLINE void sbf_glance_end(struct sbf_glance glance)
{
    if (SBF_LIKELY(glance.seat))
        atomic_store_explicit(&glance.seat->reads, NULL, memory_order_release);
    else
        sbf_unlock_shared(&sbf_listed(glance.part)->lock);
}

struct sbf_glance sbf_glance_under_lock(const struct sbf_table *table, uint64_t high);

SBF_INLINE struct sbf_glance sbf_glance_begin(const struct sbf_table *table, uint64_t high)
{
    const struct sbf_part *part = sbf_part_at(table, high);
    struct sbf_glance glance = {part, sbf_sit(table->seats, part)};
    if (SBF_LIKELY(glance.seat && !sbf_is_being_changed(part) && sbf_part_has_digest(part, high)))
        return glance;
    if (glance.seat)
        sbf_glance_end(glance);
    return sbf_glance_under_lock(table, high);
}

/* At all parts at once. It fails, with no seat, if one is being changed or there are over `most`.
 */
struct sbf_glance sbf_glance_at_all(const struct sbf_table *table, size_t most);

/* Reads for as long as it takes. Writers wait meanwhile, and lookups do not. */
const struct sbf_part *sbf_read_begin(const struct sbf_table *table, uint64_t high);
void sbf_read_end(const struct sbf_table *table, const struct sbf_part *part);

/* Ends one part's reading and begins the next's, or gives NULL after the last. */
const struct sbf_part *sbf_read_next(const struct sbf_table *table, const struct sbf_part *part);

/* The body must not leave the loop. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `part` is a name that it declares */
#define SBF_READ_EACH_PART(part, table)                                \
    for (const struct sbf_part *part = sbf_read_begin(table, 0); part; \
         part = sbf_read_next(table, part))
/* NOLINTEND(bugprone-macro-parentheses) */

/* A writer's hold on a part, and on any that it is cut into meanwhile. */
struct sbf_hold {
    struct sbf_part *part;
    struct sbf_range range;
    uint32_t claim; /* 0 if it has closed the part */
};

/* While a claim lasts, the part's geometry and its buckets' address do not change. */
bool sbf_claim(struct sbf_part *part, uint32_t adds);
void sbf_unclaim(struct sbf_part *part, uint32_t adds);

/* Holds a part in which there is a claim. Without `wait` it fails if another thread has the part.
 */
bool sbf_hold_claimed(struct sbf_hold *hold, struct sbf_table *table, struct sbf_part *part,
                      uint32_t adds, bool wait);

struct sbf_hold sbf_hold_closed(struct sbf_table *table, uint64_t high);

/* Also gives the claim back. */
void sbf_hold_end(struct sbf_table *table, struct sbf_hold hold);

#endif

/* A lookup writes to its seat and then reads the part's lock, while a writer takes that lock and
 * then reads the seats. Claims and closers do likewise. One of the two is sure to see the other
 * only in the sequentially consistent order, which atomics have unless another is named. */
#include "table/sharing.h"

#include "table/spill.h"

static struct sbf_lock *lock_of(const struct sbf_part *part)
{
    return &sbf_listed(part)->lock;
}

/* A thread keeps its seat. Once all are given out, later threads share them. */
struct sbf_seat *sbf_find_seat(struct sbf_seats *seats, uintptr_t self)
{
    for (size_t step = 0; step < SBF_SEATS; step++) {
        size_t i = (sbf_first_seat(self) + step) % SBF_SEATS;
        uintptr_t thread = seats->threads[i];
        if (!thread)
            seats->in_use |= 1U << i;
        if (thread == self ||
            (!thread && atomic_compare_exchange_strong(&seats->threads[i], &thread, self)))
            return &seats->at[i];
    }
    return &seats->at[sbf_first_seat(self)];
}

struct sbf_glance sbf_glance_under_lock(const struct sbf_table *table, uint64_t high)
{
    const struct sbf_part *part = NULL;
    /* A writer that only waits for a long reader must not hold a lookup up, so this takes no place
     * in the queue unless the part is being changed. */
    for (unsigned tries = 0; !sbf_is_being_changed(part = sbf_part_at(table, high));
         sbf_back_off(&tries)) {
        if (!sbf_lock_try(lock_of(part), false))
            continue;
        if (sbf_part_has_digest(part, high))
            return (struct sbf_glance){part, NULL};
        sbf_unlock_shared(lock_of(part));
    }
    return (struct sbf_glance){sbf_read_begin(table, high), NULL};
}

struct sbf_glance sbf_glance_at_all(const struct sbf_table *table, size_t most)
{
    if ((size_t)1 << sbf_directory_of(table)->depth > most)
        return (struct sbf_glance){0};
    struct sbf_glance glance = {NULL, sbf_sit(table->seats, table->seats)};
    /* This load is part of the handshake. With acquire alone it could give a directory from before
     * a split, whose new part a writer holds without having seen this seat. */
    const struct sbf_directory *directory = atomic_load(&table->directory);
    for (size_t i = 0; glance.seat && i < (size_t)1 << directory->depth; i++) {
        if (sbf_is_being_changed(&directory->parts[i]->part)) {
            sbf_glance_end(glance);
            glance.seat = NULL;
        }
    }
    return glance;
}

/* The part may have been cut in two while this waited for it. */
const struct sbf_part *sbf_read_begin(const struct sbf_table *table, uint64_t high)
{
    for (;;) {
        const struct sbf_part *part = sbf_part_at(table, high);
        sbf_lock_shared(table->seats ? lock_of(part) : NULL);
        if (sbf_part_has_digest(part, high))
            return part;
        sbf_read_end(table, part);
    }
}

void sbf_read_end(const struct sbf_table *table, const struct sbf_part *part)
{
    sbf_unlock_shared(table->seats ? lock_of(part) : NULL);
}

const struct sbf_part *sbf_read_next(const struct sbf_table *table, const struct sbf_part *part)
{
    uint64_t end = sbf_part_end(part);
    sbf_read_end(table, part);
    return end ? sbf_read_begin(table, end) : NULL;
}

bool sbf_claim(struct sbf_part *part, uint32_t adds)
{
    struct sbf_listed_part *listed = sbf_listed(part);
    uint32_t claimed = atomic_fetch_add(&listed->claimed, adds) + adds;
    if (SBF_LIKELY(!listed->closers && claimed <= listed->sure))
        return true;
    sbf_unclaim(part, adds);
    return false;
}

void sbf_unclaim(struct sbf_part *part, uint32_t adds)
{
    sbf_listed(part)->claimed -= adds;
}

static void wait_for_lookups(const struct sbf_seats *seats, const struct sbf_part *part)
{
    unsigned tries = 0;
    for (unsigned left = seats->in_use; left; left &= left - 1) {
        const struct sbf_seat *seat = &seats->at[__builtin_ctz(left)];
        for (const void *reads; (reads = seat->reads) == part || reads == seats;)
            sbf_back_off(&tries);
    }
}

bool sbf_hold_claimed(struct sbf_hold *hold, struct sbf_table *table, struct sbf_part *part,
                      uint32_t adds, bool wait)
{
    if (wait)
        sbf_lock(lock_of(part));
    else if (lock_of(part)->reserved || !sbf_lock_try(lock_of(part), true))
        return false;
    wait_for_lookups(table->seats, part);
    part->has_promised = true;
    *hold = (struct sbf_hold){part, sbf_part_range(part), adds};
    return true;
}

struct sbf_hold sbf_hold_closed(struct sbf_table *table, uint64_t high)
{
    for (;;) {
        struct sbf_part *part = sbf_part_at(table, high);
        if (table->seats) {
            sbf_listed(part)->closers++;
            for (unsigned tries = 0; sbf_listed(part)->claimed;)
                sbf_back_off(&tries);
            sbf_lock(lock_of(part));
            wait_for_lookups(table->seats, part);
        }
        struct sbf_hold hold = {part, sbf_part_range(part), 0};
        if (sbf_part_has_digest(part, high))
            return hold;
        sbf_hold_end(table, hold);
    }
}

/* An add needs no memory while both the buckets and the spill have room for it. */
static void publish_room(struct sbf_part *part)
{
    const uint32_t nearly = 256;
    uint32_t room = sbf_part_has_room(part) ? part->limit - part->entries : 0;
    uint32_t sure = part->spill.is_crowded ? 0 : (uint32_t)sbf_at_most(room, sbf_spill_room(part));
    atomic_store_explicit(&sbf_listed(part)->sure, sure, memory_order_relaxed);
    atomic_store_explicit(&sbf_listed(part)->is_nearly_full, room <= part->limit / nearly,
                          memory_order_relaxed);
}

void sbf_hold_end(struct sbf_table *table, struct sbf_hold hold)
{
    for (struct sbf_part *part = table->seats ? hold.part : NULL; part;) {
        uint64_t last = sbf_range_last(sbf_part_range(part));
        struct sbf_part *next =
            last < sbf_range_last(hold.range) ? sbf_part_at(table, last + 1) : NULL;
        part->has_promised = false;
        publish_room(part);
        sbf_unlock(lock_of(part));
        if (hold.claim)
            sbf_unclaim(part, hold.claim);
        else
            sbf_listed(part)->closers--;
        part = next;
    }
}

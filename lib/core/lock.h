/* The lock of a concurrent filter: one writer, or any number of readers.
 *
 * It is not a pthread lock because most holds last well under a microsecond. Taking and leaving it
 * must cost one atomic instruction between them, and a waiter should spin rather than sleep. Every
 * call does nothing to NULL, which is the lock of a filter that is not concurrent. */
#ifndef SBF_CORE_LOCK_H
#define SBF_CORE_LOCK_H

#include "base/compiler.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>

/* All zeros is an open lock. */
struct sbf_lock {
    atomic_uint holders; /* the number of readers, or SBF_LOCK_WRITER */
    /* Set by the one waiter that is next, and keeps newcomers out until it has had its turn. */
    atomic_bool reserved;
};

#define SBF_LOCK_WRITER UINT_MAX

/* Waits a little, and longer as `*tries`, which starts at 0, goes up. */
void sbf_back_off(unsigned *tries);

/* The slow way in, for a caller that has found the lock taken or reserved. */
void sbf_lock_wait(struct sbf_lock *lock, bool writing);

SBF_INLINE bool sbf_lock_try(struct sbf_lock *lock, bool writing)
{
    unsigned holders = atomic_load_explicit(&lock->holders, memory_order_relaxed);
    return (writing ? holders == 0 : holders != SBF_LOCK_WRITER) &&
           atomic_compare_exchange_weak_explicit(&lock->holders, &holders,
                                                 writing ? SBF_LOCK_WRITER : holders + 1,
                                                 memory_order_seq_cst, memory_order_relaxed);
}

SBF_INLINE void sbf_lock_take(struct sbf_lock *lock, bool writing)
{
    if (lock && !SBF_LIKELY(!atomic_load_explicit(&lock->reserved, memory_order_relaxed) &&
                            sbf_lock_try(lock, writing)))
        sbf_lock_wait(lock, writing);
}

SBF_INLINE void sbf_lock(struct sbf_lock *lock)
{
    sbf_lock_take(lock, true);
}

SBF_INLINE void sbf_unlock(struct sbf_lock *lock)
{
    if (lock)
        atomic_store_explicit(&lock->holders, 0, memory_order_release);
}

/* A reader must not take it twice, since a writer may be waiting between the two. */
SBF_INLINE void sbf_lock_shared(struct sbf_lock *lock)
{
    sbf_lock_take(lock, false);
}

SBF_INLINE void sbf_unlock_shared(struct sbf_lock *lock)
{
    if (lock)
        atomic_fetch_sub_explicit(&lock->holders, 1, memory_order_release);
}

/* Takes two as a reader. They may be one lock twice. */
void sbf_lock_pair(struct sbf_lock *a, struct sbf_lock *b);
void sbf_unlock_pair(struct sbf_lock *a, struct sbf_lock *b);

#endif

#include "core/lock.h"

#include <sched.h>
#include <time.h>

enum {
    /* Together these last for about a millisecond. A longer hold is a save or a rebuild, and the
     * waiter then sleeps between its tries. */
    SPINS = 1000,
    YIELDS = 1000,
    NAP_NANOSECONDS = 50000
};

void sbf_back_off(unsigned *tries)
{
    if (*tries < SPINS)
        sbf_pause();
    else if (*tries < SPINS + YIELDS)
        sched_yield();
    else
        nanosleep(&(struct timespec){0, NAP_NANOSECONDS}, NULL);
    *tries += *tries < SPINS + YIELDS;
}

void sbf_lock_wait(struct sbf_lock *lock, bool writing)
{
    unsigned tries = 0;
    while (atomic_load_explicit(&lock->reserved, memory_order_relaxed) ||
           atomic_exchange_explicit(&lock->reserved, true, memory_order_relaxed))
        sbf_back_off(&tries);
    for (tries = 0; !sbf_lock_try(lock, writing);)
        sbf_back_off(&tries);
    atomic_store_explicit(&lock->reserved, false, memory_order_relaxed);
}

/* In address order, so that two threads with the same pair cannot deadlock. */
void sbf_lock_pair(struct sbf_lock *a, struct sbf_lock *b)
{
    bool a_first = (uintptr_t)a < (uintptr_t)b;
    sbf_lock_shared(a_first ? a : b);
    if (a != b)
        sbf_lock_shared(a_first ? b : a);
}

void sbf_unlock_pair(struct sbf_lock *a, struct sbf_lock *b)
{
    sbf_unlock_shared(a);
    if (a != b)
        sbf_unlock_shared(b);
}

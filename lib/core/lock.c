#include "core/lock.h"

/* An add holds the lock for a microsecond or so, far less than going to sleep takes. */
enum {
    LOCK_SPINS = 500
};

void sbf_lock(const scalebloom *filter)
{
    if (!filter->lock)
        return;
    for (int spin = 0; spin < LOCK_SPINS; spin++) {
        if (pthread_mutex_trylock(filter->lock) == 0)
            return;
        sbf_pause();
    }
    pthread_mutex_lock(filter->lock);
}

void sbf_unlock(const scalebloom *filter)
{
    if (filter->lock)
        pthread_mutex_unlock(filter->lock);
}

/* In address order, so that two threads with the same pair cannot deadlock. */
void sbf_lock_pair(const scalebloom *a, const scalebloom *b)
{
    bool a_first = (uintptr_t)a < (uintptr_t)b;
    sbf_lock(a_first ? a : b);
    if (a != b)
        sbf_lock(a_first ? b : a);
}

void sbf_unlock_pair(const scalebloom *a, const scalebloom *b)
{
    sbf_unlock(a);
    if (a != b)
        sbf_unlock(b);
}

/* A window's time. It is cut into ticks of an eighth of the window, and an entry keeps only the
 * tick in which it was added. It expires once all of that tick lies before the window. */
#ifndef SBF_CORE_CLOCK_H
#define SBF_CORE_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

enum {
    SBF_TICKS_A_WINDOW = 8
};

/* The tick of a clock that has not been set. */
#define SBF_NO_TICK UINT64_MAX

struct sbf_clock {
    uint64_t time;
    uint64_t tick;
    uint32_t live_ticks; /* before this one */
    bool is_set;
};

static inline uint64_t sbf_tick_length(uint64_t window)
{
    return (window - 1) / SBF_TICKS_A_WINDOW + 1;
}

static inline struct sbf_clock sbf_clock_unset(void)
{
    return (struct sbf_clock){.tick = SBF_NO_TICK};
}

static inline struct sbf_clock sbf_clock_at(uint64_t time, uint64_t window)
{
    uint64_t tick = time / sbf_tick_length(window);
    uint64_t oldest = time > window ? (time - window) / sbf_tick_length(window) : 0;
    return (struct sbf_clock){time, tick, (uint32_t)(tick - oldest), true};
}

/* The last time at which entries get the age that they get at this one, and no more have expired.
 */
static inline uint64_t sbf_last_alike(uint64_t time, uint64_t window)
{
    uint64_t length = sbf_tick_length(window), in_tick = time % length;
    uint64_t in_oldest = time >= window ? (time - window) % length : 0;
    uint64_t left = length - 1 - (in_tick > in_oldest ? in_tick : in_oldest);
    return time > UINT64_MAX - left ? UINT64_MAX : time + left;
}

static inline struct sbf_clock sbf_later_clock(struct sbf_clock a, struct sbf_clock b)
{
    return b.is_set && (!a.is_set || b.time > a.time) ? b : a;
}

#endif

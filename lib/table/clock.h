/* A window's time. It is cut into ticks of an eighth of the window, and an entry keeps the tick in
 * which it was added as a four-bit age, counted from when its part was last swept. An entry expires
 * once all of its tick lies before the window. So moving the clock changes no entry, however far.
 */
#ifndef SBF_TABLE_CLOCK_H
#define SBF_TABLE_CLOCK_H

#include "table/part.h"

enum {
    SBF_TICKS_A_WINDOW = 8
};

/* The tick of a clock that has not been set, and of the parts that are made until it is. */
#define SBF_NO_TICK UINT64_MAX

struct sbf_clock {
    bool is_set;
    uint64_t time;
    uint64_t tick;
    uint32_t live_ticks; /* before this one */
};

static inline struct sbf_clock sbf_clock_unset(void)
{
    return (struct sbf_clock){.tick = SBF_NO_TICK};
}

static inline struct sbf_clock sbf_clock_at(uint64_t time, uint64_t window)
{
    uint64_t tick_length = (window - 1) / SBF_TICKS_A_WINDOW + 1;
    uint64_t tick = time / tick_length;
    uint64_t oldest = time > window ? (time - window) / tick_length : 0;
    return (struct sbf_clock){true, time, tick, (uint32_t)(tick - oldest)};
}

struct sbf_ages {
    uint8_t newest, oldest;
};

/* A part that has just been swept gives new entries the age 8, and has 0 to 7 for older ones. */
static inline struct sbf_ages sbf_ages_of(const struct sbf_part *part,
                                          const struct sbf_clock *clock)
{
    if (!part->geometry.age_bits)
        return (struct sbf_ages){0, 0};
    uint64_t elapsed = clock->tick > part->swept_at ? clock->tick - part->swept_at : 0;
    size_t newest = SBF_TICKS_A_WINDOW + sbf_at_most(elapsed, SBF_AGES);
    return (struct sbf_ages){(uint8_t)newest, (uint8_t)(newest - clock->live_ticks)};
}

/* A part that has had no time yet takes the clock's as that of all its entries. */
static inline void sbf_part_follow(struct sbf_part *part, const struct sbf_clock *clock)
{
    if (part->swept_at == SBF_NO_TICK)
        part->swept_at = clock->tick;
    struct sbf_ages ages = sbf_ages_of(part, clock);
    part->newest_age = ages.newest;
    part->oldest_age = ages.oldest;
}

#endif

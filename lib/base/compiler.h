/* Hints to GCC and Clang, and the few integer helpers that C lacks. */
#ifndef SBF_COMPILER_H
#define SBF_COMPILER_H

#include <stddef.h>
#include <stdint.h>

#define SBF_INLINE static inline __attribute__((always_inline))
#define SBF_RARE static __attribute__((noinline))
#define SBF_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define SBF_PRINTF(text, first) __attribute__((format(printf, text, first)))
#define SBF_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* Tells the CPU that this is a spin loop. */
static inline void sbf_pause(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    /* Most cores take `yield` for no instruction at all, and the loop would then run flat out. */
    __asm__ volatile("isb" ::: "memory");
#elif defined(__arm__) && __ARM_ARCH >= 7
    __asm__ volatile("yield" ::: "memory");
#endif
}

static inline uint64_t sbf_round_up(uint64_t value, uint64_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

static inline size_t sbf_at_most(uint64_t value, size_t limit)
{
    return value < limit ? (size_t)value : limit;
}

static inline uint64_t sbf_saturating_add(uint64_t a, uint64_t b)
{
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

/* The high half of a * b, which maps a uniform `a` onto [0, b) without dividing. */
SBF_INLINE uint64_t sbf_multiply_high(uint64_t a, uint64_t b)
{
#ifdef __SIZEOF_INT128__
    __extension__ typedef unsigned __int128 wide;
    return (uint64_t)((wide)a * b >> 64);
#else
    uint64_t low = (a & UINT32_MAX) * (b & UINT32_MAX);
    uint64_t middle = (a >> 32) * (b & UINT32_MAX) + (low >> 32);
    uint64_t cross = (a & UINT32_MAX) * (b >> 32) + (middle & UINT32_MAX);
    return (a >> 32) * (b >> 32) + (middle >> 32) + (cross >> 32);
#endif
}

#endif

#include "sealed/lookup.h"

#include "base/cpu.h"

enum {
    /* A home seldom has more entries, so this many are compared without a branch. */
    USUAL = 3,
    /* The index of this many homes stays in the cache. */
    CACHED_HOME_BITS = 23,
    /* One load gives this many bits, and so at least four codes of up to a quarter of that. */
    LOADED_BITS = 56
};

/* How codes are compared. It is a constant in each lookup. */
enum form {
    MARKED,
    WIDE,
    NARROW
};

SBF_INLINE enum form form_of(const struct sbf_sealed_shape *shape)
{
    return shape->has_marks ? MARKED : shape->code_bits - 1 < LOADED_BITS / 4 - 1 ? NARROW : WIDE;
}

/* The entries of a home. A count is exact only up to 56. */
struct codes {
    uint64_t first, count;
};

SBF_INLINE bool code_covers(uint64_t code, uint64_t wanted, uint64_t mask, bool has_marks)
{
    return !((code ^ wanted) & mask & (has_marks ? code ^ -code : UINT64_MAX));
}

SBF_RARE bool any_of_many_covers(const struct sbf_sealed *sealed, uint64_t first, uint64_t high,
                                 uint64_t wanted)
{
    const struct sbf_sealed_shape *shape = &sealed->shape;
    uint64_t mask = (UINT64_C(1) << sbf_code_bits_at(shape, high)) - 1,
             home = sbf_home_in(shape, high);
    for (uint64_t entry = first;
         entry < shape->entries && sbf_bits_at(sealed->tally, home + entry + 1) & 1; entry++)
        if (code_covers(sbf_bits_at(sealed->codes, sbf_code_start(shape, entry)), wanted, mask,
                        shape->has_marks))
            return true;
    return false;
}

SBF_INLINE bool any_covers(const struct sbf_sealed *sealed, struct codes codes,
                           scalebloom_digest digest, enum form form)
{
    uint32_t bits = sbf_code_bits_at(&sealed->shape, digest.high);
    uint64_t wanted = sbf_after_home(&sealed->shape, digest) >> 1 >> (63 - bits);
    if (!SBF_LIKELY(form == NARROW ? codes.count * bits <= LOADED_BITS : codes.count <= USUAL))
        return any_of_many_covers(sealed, codes.first, digest.high, wanted);
    uint64_t at = sbf_code_start(&sealed->shape, codes.first), mask = (UINT64_C(1) << bits) - 1;
    if (form == NARROW) {
        /* A code that equals the wanted one borrows, which sets its top bit. */
        uint64_t each = sealed->lowest_bits[bits - sealed->shape.code_bits];
        uint64_t differing = sbf_bits_at(sealed->codes, at) ^ wanted * each;
        return (differing - each) & ~differing & each << (bits - 1) &
               ((UINT64_C(1) << codes.count * bits) - 1);
    }
    unsigned covering = 0;
#pragma GCC unroll 3
    for (uint32_t i = 0; i < USUAL; i++, at += bits)
        covering |=
            (unsigned)code_covers(sbf_bits_at(sealed->codes, at), wanted, mask, form == MARKED)
            << i;
    return covering & ((1U << codes.count) - 1);
}

/* A binary search, without a branch. */
SBF_INLINE uint64_t portable_nth_one(uint64_t word, uint64_t n)
{
    uint64_t at = 0;
#pragma GCC unroll 6
    for (uint32_t half = 32; half; half /= 2) {
        uint64_t below = (uint64_t)__builtin_popcountll(word >> at & ((UINT64_C(1) << half) - 1));
        uint64_t is_above = -(uint64_t)(n >= below);
        n -= below & is_above;
        at += half & is_above;
    }
    return at;
}

#define NAMED(name) portable_##name
#define TARGET
#include "sealed/lookup_body.h"
#undef NAMED
#undef TARGET

#if defined(SBF_CPU_X86) && defined(__x86_64__)
#define NAMED(name) bmi2_##name
#define TARGET SBF_CPU_TARGET("bmi,bmi2,popcnt")

SBF_INLINE TARGET uint64_t bmi2_nth_one(uint64_t word, uint64_t n)
{
    return (uint64_t)__builtin_ctzll(_pdep_u64(UINT64_C(1) << n, word));
}

#include "sealed/lookup_body.h"
#endif

void sbf_sealed_choose_calls(struct sbf_sealed *sealed)
{
    for (uint32_t longer = 0; longer < 2 && form_of(&sealed->shape) == NARROW; longer++) {
        sealed->lowest_bits[longer] = 0;
        for (uint32_t at = 0; at < LOADED_BITS; at += sealed->shape.code_bits + longer)
            sealed->lowest_bits[longer] |= UINT64_C(1) << at;
    }
    uint32_t *kernel = &sealed->handle.options.kernel;
#ifdef NAMED
    if (*kernel == SCALEBLOOM_KERNEL_AVX2 || *kernel == SCALEBLOOM_KERNEL_AVX512) {
        *kernel = SCALEBLOOM_KERNEL_AVX2;
        sealed->handle.has = bmi2_has;
        sealed->has_digests = bmi2_has_digests;
        return;
    }
#endif
    *kernel = SCALEBLOOM_KERNEL_PORTABLE;
    sealed->handle.has = portable_has;
    sealed->has_digests = portable_has_digests;
}

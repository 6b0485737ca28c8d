/* The lookups, as a template. The including file first defines NAMED(name), which gives each
 * function a name of its own, TARGET, and NAMED(nth_one)(word, n), the position of a word's nth 1
 * from 0. */

/* Finds the home's 0 among the two words that its block nearly always fits in. */
SBF_INLINE TARGET struct codes NAMED(codes_of)(const struct sbf_sealed *sealed, uint64_t home,
                                               uint64_t before)
{
    uint64_t skip = home % (1 << SBF_BLOCK_BITS), start = home - skip + before,
             at = start - start % 8;
    const unsigned char *words = sealed->tally + start / 8;
    uint64_t zeros = ~le64toh(sbf_word_at(words)) & UINT64_MAX << start % 8;
    uint64_t in_word = (uint64_t)__builtin_popcountll(zeros),
             is_later = -(uint64_t)(skip >= in_word);
    skip -= in_word & is_later;
    at += 64 & is_later;
    zeros ^= (zeros ^ ~le64toh(sbf_word_at(words + 8))) & is_later;
    while (!SBF_LIKELY(skip < (in_word = (uint64_t)__builtin_popcountll(zeros)))) {
        skip -= in_word;
        if ((at += 64) >= sbf_tally_bits(&sealed->shape))
            return (struct codes){0, 0};
        zeros = ~sbf_bits_at(sealed->tally, at);
    }
    at += NAMED(nth_one)(zeros, skip);
    uint64_t first = at - home;
    return (struct codes){first < sealed->shape.entries ? first : sealed->shape.entries,
                          (uint64_t)__builtin_ctzll(~(sbf_bits_at(sealed->tally, at) >> 1))};
}

SBF_INLINE TARGET bool NAMED(has_one)(const scalebloom *filter, scalebloom_digest digest,
                                      enum form form)
{
    const struct sbf_sealed *sealed = sbf_sealed_of(filter);
    uint64_t home = sbf_home_in(&sealed->shape, digest.high);
    uint64_t before = sbf_entries_before(sealed, home >> SBF_BLOCK_BITS);
    /* There is about one entry a home, so the codes can be fetched beside the tally. */
    __builtin_prefetch(sealed->codes +
                       sbf_code_start(&sealed->shape, before + home % 64 * 7 / 8) / 8);
    return any_covers(sealed, NAMED(codes_of)(sealed, home, before), digest, form);
}

/* Each pass starts to fetch what the next one reads. */
SBF_INLINE TARGET size_t NAMED(has_many)(const struct sbf_sealed *of,
                                         const scalebloom_digest *digests, size_t count,
                                         bool *found, enum form form)
{
    /* A copy, which the compiler knows that no store of an answer can change. */
    const struct sbf_sealed copy = {.shape = of->shape,
                                    .body = of->body,
                                    .blocks = of->blocks,
                                    .tally = of->tally,
                                    .codes = of->codes,
                                    .lowest_bits = {of->lowest_bits[0], of->lowest_bits[1]}},
                            *sealed = &copy;
    struct codes codes[SBF_RUN];
    for (size_t i = 0; i < count && sealed->shape.home_bits > CACHED_HOME_BITS; i++)
        __builtin_prefetch(sealed->blocks +
                           (sbf_home_in(&sealed->shape, digests[i].high) >> SBF_BLOCK_BITS) *
                               sizeof(uint16_t));
    for (size_t i = 0; i < count; i++) {
        uint64_t home = sbf_home_in(&sealed->shape, digests[i].high);
        codes[i].first = sbf_entries_before(sealed, home >> SBF_BLOCK_BITS);
        const unsigned char *tally = sealed->tally + (home - home % 64 + codes[i].first) / 8;
        __builtin_prefetch(tally);
        __builtin_prefetch(tally + 23);
    }
    for (size_t i = 0; i < count; i++) {
        codes[i] =
            NAMED(codes_of)(sealed, sbf_home_in(&sealed->shape, digests[i].high), codes[i].first);
        const unsigned char *code =
            sealed->codes + sbf_code_start(&sealed->shape, codes[i].first) / 8;
        __builtin_prefetch(code);
        __builtin_prefetch(code + (form == NARROW ? 7 : 15));
    }
    for (size_t i = 0; i < count; i++)
        found[i] = any_covers(sealed, codes[i], digests[i], form);
    return sbf_count_true(found, count);
}

static TARGET bool NAMED(has)(const scalebloom *filter, scalebloom_digest digest)
{
    enum form form = form_of(&sbf_sealed_of(filter)->shape);
    return form == NARROW ? NAMED(has_one)(filter, digest, NARROW)
           : form == WIDE ? NAMED(has_one)(filter, digest, WIDE)
                          : NAMED(has_one)(filter, digest, MARKED);
}

static TARGET size_t NAMED(has_digests)(const struct sbf_sealed *sealed,
                                        const scalebloom_digest *digests, size_t count, bool *found)
{
    enum form form = form_of(&sealed->shape);
    return form == NARROW ? NAMED(has_many)(sealed, digests, count, found, NARROW)
           : form == WIDE ? NAMED(has_many)(sealed, digests, count, found, WIDE)
                          : NAMED(has_many)(sealed, digests, count, found, MARKED);
}

#include "chain/match.h"

#include "base/error.h"

#include <inttypes.h>

static int match_shapes(const struct sbf_stage *a, const struct sbf_stage *b, size_t index,
                        scalebloom_error *error)
{
    if (a->bits == b->bits && a->hashes == b->hashes)
        return 0;
    return SBF_FAIL(error, SCALEBLOOM_EMISMATCH,
                    "the shapes of stage %zu differ: %" PRIu64 " bits with %" PRIu32
                    " hashes, and %" PRIu64 " with %" PRIu32,
                    index, a->bits, a->hashes, b->bits, b->hashes);
}

int sbf_match_for_union(const scalebloom *a, const scalebloom *b, scalebloom_error *error)
{
    if (a->settings.scheme != b->settings.scheme)
        return SBF_FAIL(error, SCALEBLOOM_EMISMATCH, "the schemes differ: %s and %s",
                        a->settings.scheme->name, b->settings.scheme->name);
    if (sbf_grows(&a->settings) != sbf_grows(&b->settings))
        return SBF_FAIL(error, SCALEBLOOM_EMISMATCH, "one filter grows and the other is fixed");
    int status = sbf_hash_check_alike(&a->hash, &b->hash, error);
    if (status || sbf_grows(&a->settings))
        return status;
    return match_shapes(sbf_stages_of(a).at, sbf_stages_of(b).at, 0, error);
}

static int match_settings(const struct sbf_settings *a, const struct sbf_settings *b,
                          scalebloom_error *error)
{
    const struct {
        const char *name;
        double a, b;
    } settings[] = {
        {"n", (double)a->n, (double)b->n}, {"epsilon", a->epsilon, b->epsilon},
        {"growth", a->growth, b->growth},  {"tightening", a->tightening, b->tightening},
        {"shards", a->shards, b->shards},
    };
    for (size_t i = 0; i < SBF_LENGTH(settings); i++)
        if (settings[i].a != settings[i].b)
            return SBF_FAIL(error, SCALEBLOOM_EMISMATCH, "%s differs: %.15g and %.15g",
                            settings[i].name, settings[i].a, settings[i].b);
    return 0;
}

int sbf_match_for_overlay(const scalebloom *a, const scalebloom *b, scalebloom_error *error)
{
    int status = sbf_match_for_union(a, b, error);
    if (status || !sbf_grows(&a->settings))
        return status;
    status = match_settings(&a->settings, &b->settings, error);
    struct sbf_stages ours = sbf_stages_of(a), theirs = sbf_stages_of(b);
    for (size_t i = 0; !status && i < ours.count && i < theirs.count; i++) {
        status = match_shapes(&ours.at[i], &theirs.at[i], i, error);
        if (!status && !sbf_stage_alike(&ours.at[i], &theirs.at[i]))
            return SBF_FAIL(error, SCALEBLOOM_EMISMATCH,
                            "the capacity or target of stage %zu differs", i);
    }
    return status;
}

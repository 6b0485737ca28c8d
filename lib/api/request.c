#include "api/request.h"

#include "base/error.h"
#include "core/folding.h"
#include "format/schemes.h"

static uint32_t scheme_for(const struct sbf_request *request)
{
    if (request->given->scheme)
        return request->given->scheme;
    if (request->given->window || request->given->flags & SBF_STORED_FLAGS)
        return SCALEBLOOM_SCHEME_TABLE;
    return request->form == SBF_SHAPED ? SCALEBLOOM_SCHEME_CLASSIC : SCALEBLOOM_SCHEME_BLOCKED;
}

int sbf_check_folding(const struct sbf_scheme *scheme, const char *hash_name,
                      const struct sbf_options *options, scalebloom_error *error)
{
    uint32_t folding = options->given.flags & SBF_FOLDING_FLAGS;
    if (folding && (scheme->format || options->hasher.size))
        return SBF_FAIL(error, SCALEBLOOM_EINVAL,
                        "only the built-in hash can ignore case or trim, and %s %s has its own",
                        scheme->format ? "the scheme" : "the hasher",
                        scheme->format ? scheme->name : options->hasher.name);
    /* A file with such a name folds for whoever opens it without the hasher. */
    if ((folding || (hash_name && sbf_folding_named(hash_name))) &&
        options->given.key_type > SCALEBLOOM_KEYS_TEXT)
        return SBF_FAIL(
            error, SCALEBLOOM_EINVAL,
            "ignoring case or trimming would change the bytes of integers; use the key type text");
    return 0;
}

int sbf_make_hash(struct sbf_hash *hash, const struct sbf_scheme *scheme,
                  const struct sbf_options *options, scalebloom_error *error)
{
    int status = sbf_check_folding(scheme, options->hasher.name, options, error);
    if (!status)
        status = sbf_hash_init(hash, scheme, &options->hasher, options->given.seed, error);
    return status ? status : sbf_hash_fold(hash, options->given.flags & SBF_FOLDING_FLAGS, error);
}

int sbf_make_recipe(struct sbf_recipe *recipe, struct sbf_request *request,
                    const struct sbf_options *options, scalebloom_error *error)
{
    const scalebloom_options *given = request->given = &options->given;
    struct sbf_settings *settings = &recipe->settings;
    recipe->options = options->handle;
    *settings = (struct sbf_settings){
        .n = request->n,
        .epsilon = request->epsilon,
        .shards = given->shards ? given->shards : 1,
        .window = given->window,
        .flags = given->flags & SBF_STORED_FLAGS,
        .key_type = (uint8_t)given->key_type,
        .growing = request->form == SBF_GROWING,
    };
    int status =
        request->form == SBF_SHAPED ? 0 : sbf_check_fraction("epsilon", request->epsilon, error);
    if (!status)
        status = sbf_scheme_find(&settings->scheme, scheme_for(request), error);
    if (!status)
        status = sbf_make_hash(&recipe->hash, settings->scheme, options, error);
    if (!status)
        status = settings->scheme->kind->settle(settings, request, error);
    return status ? status : sbf_settings_check(settings, error);
}

int sbf_make_filter(scalebloom **out, struct sbf_request request, const struct sbf_options *options,
                    scalebloom_error *error)
{
    scalebloom *filter = NULL;
    struct sbf_recipe recipe;
    int status = sbf_make_recipe(&recipe, &request, options, error);
    if (!status)
        status = sbf_kind_require(recipe.settings.scheme->kind,
                                  recipe.settings.scheme->kind->create, "be made empty", error);
    if (!status)
        status = sbf_filter_new(&filter, &recipe, error);
    if (!status)
        status = sbf_kind_of(filter)->create(filter, &request, error);
    return sbf_filter_finish(out, filter, status);
}

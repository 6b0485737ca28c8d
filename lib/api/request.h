/* From a constructor's arguments to a filter. */
#ifndef SBF_API_REQUEST_H
#define SBF_API_REQUEST_H

#include "core/kind.h"

/* Fails with EINVAL if the options would fold keys that the hash or the key type does not let be
 * folded. `hash_name` may be NULL. */
int sbf_check_folding(const struct sbf_scheme *scheme, const char *hash_name,
                      const struct sbf_options *options, scalebloom_error *error);

int sbf_make_hash(struct sbf_hash *hash, const struct sbf_scheme *scheme,
                  const struct sbf_options *options, scalebloom_error *error);

/* As scalebloom_match. */
int sbf_match_request(const scalebloom *filter, uint64_t n, double epsilon,
                      const struct sbf_options *options, scalebloom_error *error);

/* Checks a request, whose `given` this sets, and works out what its handle would be. */
int sbf_make_recipe(struct sbf_recipe *recipe, struct sbf_request *request,
                    const struct sbf_options *options, scalebloom_error *error);

int sbf_make_filter(scalebloom **out, struct sbf_request request, const struct sbf_options *options,
                    scalebloom_error *error);

#endif

/* Keys that must be built before they are hashed: folded, trimmed, or joined from several fields.
 */
#ifndef SBF_CORE_ROWS_H
#define SBF_CORE_ROWS_H

#include "core/hash.h"

/* As scalebloom_hash_rows, but the digests of a renamed XXH3 are not spread yet, and those of any
 * other hash are. `*count` is lowered to the rows before one that fails. Only a long row of several
 * fields needs the allocator. */
int sbf_hash_rows(const struct sbf_hash *hash, const scalebloom_key *fields, size_t width,
                  size_t *count, scalebloom_digest *digests, const scalebloom_allocator *allocator);

#endif

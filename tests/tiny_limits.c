/* Stands in for lib/base/limits.c. A part is then cut in two at about 400 keys. */
#include "base/limits.h"

const struct sbf_limits sbf_limits = {
    .part_home_bits = 5,
    .part_bytes = 3000,
    .slice_entries = 16,
    .journal_slack = 256,
};

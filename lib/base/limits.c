#include "base/limits.h"

const struct sbf_limits sbf_limits = {
    .part_home_bits = 18,
    /* Its slots may widen afterwards, and it still stays under 16 MiB. */
    .part_bytes = 14 << 20,
    .slice_entries = 512,
    .journal_slack = 512 << 10,
};

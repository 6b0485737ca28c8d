/* The table's inner loops, one set for each kind of CPU. None takes a lock. */
#ifndef SBF_TABLE_KERNEL_KERNEL_H
#define SBF_TABLE_KERNEL_KERNEL_H

#include "table/home.h"
#include "table/table.h"

struct sbf_table_kernel {
    uint32_t id; /* the scalebloom_kernel */
    /* As in the handle and in struct sbf_kind. */
    bool (*has)(const scalebloom *filter, scalebloom_digest digest);
    int (*add)(scalebloom *filter, scalebloom_digest digest);
    size_t (*has_run)(const scalebloom *filter, struct sbf_run *run, bool *found);
    int (*add_run)(scalebloom *filter, struct sbf_run *run, bool *is_new);
    int (*remove_run)(scalebloom *filter, struct sbf_run *run, bool *removed);

    struct sbf_look (*look)(const struct sbf_part *part, scalebloom_digest digest);
};

/* Each is NULL where the build is for another kind of CPU. */
extern const struct sbf_table_kernel *const sbf_table_portable, *const sbf_table_avx2,
                                                                    *const sbf_table_neon;

#endif

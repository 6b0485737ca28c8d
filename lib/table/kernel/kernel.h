/* The table's inner loops, one set for each kind of CPU. Only one, which says so, is safe beside
 * other threads by itself. */
#ifndef SBF_TABLE_KERNEL_KERNEL_H
#define SBF_TABLE_KERNEL_KERNEL_H

#include "table/rebuild.h"
#include "table/table.h"

/* The keys of a run from `first` up to `end`, or to its last if that comes sooner. */
struct sbf_span {
    struct sbf_run *run;
    size_t first, end;
};

struct sbf_table_kernel {
    uint32_t id; /* the scalebloom_kernel */
    /* As in the handle. */
    bool (*has)(const scalebloom *filter, scalebloom_digest digest);
    bool (*has_beside_others)(const scalebloom *filter, scalebloom_digest digest);
    int (*add)(scalebloom *filter, scalebloom_digest digest);
    int (*remove)(struct sbf_table *table, scalebloom_digest digest);
    /* Each key's answer goes to its index in the run. Only an add fails, as in struct sbf_kind. */
    int (*has_span)(struct sbf_table *table, struct sbf_span span, bool *found);
    int (*add_span)(struct sbf_table *table, struct sbf_span span, bool *is_new);
    int (*remove_span)(struct sbf_table *table, struct sbf_span span, bool *removed);
    sbf_deal_fn *deal;
    sbf_spread_fn *spread;
};

/* Each is NULL where the build is for another kind of CPU. */
extern const struct sbf_table_kernel *const sbf_table_portable;
extern const struct sbf_table_kernel *const sbf_table_avx2;
extern const struct sbf_table_kernel *const sbf_table_neon;

/* A table keeps no pointer to its kernel, since small tables are kept by the million. */
SBF_INLINE const struct sbf_table_kernel *sbf_kernel_of(const struct sbf_table *table)
{
    uint32_t kernel = table->handle.options.kernel;
    return kernel == SCALEBLOOM_KERNEL_PORTABLE ? sbf_table_portable
           : kernel == SCALEBLOOM_KERNEL_NEON   ? sbf_table_neon
                                                : sbf_table_avx2;
}

#endif

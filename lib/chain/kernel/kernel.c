#include "chain/kernel/kernel.h"

#include "base/error.h"

#include <inttypes.h>

/* Of the kernels that one CPU can have, the later is the faster. */
static const struct sbf_kernel *const kernels[] = {
    [SCALEBLOOM_KERNEL_PORTABLE] = &sbf_kernel_portable,
    [SCALEBLOOM_KERNEL_AVX2] = &sbf_kernel_avx2,
    [SCALEBLOOM_KERNEL_AVX512] = &sbf_kernel_avx512,
    [SCALEBLOOM_KERNEL_NEON] = &sbf_kernel_neon,
};

static bool supported(uint32_t id)
{
    return kernels[id]->supported && kernels[id]->supported();
}

int sbf_kernel_choose(uint32_t *id, scalebloom_error *error)
{
    if (*id >= SBF_LENGTH(kernels))
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "kernel %" PRIu32 " is unknown", *id);
    if (*id == SCALEBLOOM_KERNEL_AUTO) {
        *id = SBF_LENGTH(kernels) - 1;
        while (*id > SCALEBLOOM_KERNEL_PORTABLE && !supported(*id))
            --*id;
    } else if (!supported(*id)) {
        return SBF_FAIL(error, SCALEBLOOM_ENOTSUP, "kernel %s does not run on this CPU",
                        kernels[*id]->name);
    }
    return 0;
}

const struct sbf_probes *sbf_kernel_probes(uint32_t id, bool shared)
{
    return shared ? &kernels[id]->shared : &kernels[id]->alone;
}

const char *scalebloom_kernel_name(int kernel)
{
    return kernel > 0 && kernel < (int)SBF_LENGTH(kernels) ? kernels[kernel]->name : NULL;
}

#include "chain/kernel/kernel.h"

const struct sbf_probe_sets *sbf_kernel_probes(uint32_t kernel)
{
    const struct sbf_probe_sets *sets[] = {
        [SCALEBLOOM_KERNEL_PORTABLE] = sbf_lines_portable,
        [SCALEBLOOM_KERNEL_AVX2] = sbf_lines_avx2,
        [SCALEBLOOM_KERNEL_AVX512] = sbf_lines_avx512,
        [SCALEBLOOM_KERNEL_NEON] = sbf_lines_neon,
    };
    return sets[kernel];
}

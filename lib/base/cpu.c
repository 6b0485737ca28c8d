#include "base/cpu.h"

#include "base/error.h"

#include <inttypes.h>

/* Of the kernels that one CPU can have, the later is the faster. */
static const char *const names[] = {
    [SCALEBLOOM_KERNEL_PORTABLE] = "portable",
    [SCALEBLOOM_KERNEL_AVX2] = "avx2",
    [SCALEBLOOM_KERNEL_AVX512] = "avx512",
    [SCALEBLOOM_KERNEL_NEON] = "neon",
};

static bool runs(uint32_t kernel)
{
#ifdef SBF_CPU_X86
    if (kernel == SCALEBLOOM_KERNEL_AVX2 || kernel == SCALEBLOOM_KERNEL_AVX512)
        return SBF_CPU_HAS("avx2") && SBF_CPU_HAS("bmi") && SBF_CPU_HAS("bmi2") &&
               (kernel == SCALEBLOOM_KERNEL_AVX2 || SBF_CPU_HAS("avx512f"));
#endif
#ifdef SBF_CPU_NEON
    if (kernel == SCALEBLOOM_KERNEL_NEON)
        return true;
#endif
    return kernel == SCALEBLOOM_KERNEL_PORTABLE;
}

int sbf_cpu_choose(uint32_t *kernel, scalebloom_error *error)
{
    if (*kernel >= SBF_LENGTH(names))
        return SBF_FAIL(error, SCALEBLOOM_EINVAL, "kernel %" PRIu32 " is unknown", *kernel);
    if (*kernel == SCALEBLOOM_KERNEL_AUTO) {
        *kernel = SBF_LENGTH(names) - 1;
        while (!runs(*kernel))
            --*kernel;
    } else if (!runs(*kernel)) {
        return SBF_FAIL(error, SCALEBLOOM_ENOTSUP, "kernel %s does not run on this CPU",
                        names[*kernel]);
    }
    return 0;
}

const char *sbf_cpu_kernel_name(int kernel)
{
    return kernel > 0 && kernel < (int)SBF_LENGTH(names) ? names[kernel] : NULL;
}

/* The calls that need no filter. */
#include "base/cpu.h"
#include "base/error.h"
#include "core/struct_size.h"
#include "format/dispatch.h"
#include "format/schemes.h"

#include <string.h>

const char *scalebloom_version(void)
{
    return PACKAGE_VERSION;
}

const char *scalebloom_strerror(int code)
{
    return sbf_error_text(code);
}

const char *scalebloom_scheme_name(int scheme)
{
    return sbf_scheme_name(scheme);
}

int scalebloom_get_scheme_info(int scheme, scalebloom_scheme_info *info)
{
    const struct sbf_scheme *found = NULL;
    int status = sbf_scheme_find(&found, (uint32_t)scheme, NULL);
    if (status)
        return status;
    scalebloom_scheme_info ours = {
        .kind = sbf_kind_name(found->kind, found->grows),
        .max_seed = found->hash->max_seed,
        .format = found->format,
        .grows = found->grows,
    };
    return sbf_struct_write(info, &ours, sizeof ours);
}

const char *scalebloom_kernel_name(int kernel)
{
    return sbf_cpu_kernel_name(kernel);
}

const char *scalebloom_format_name(int format)
{
    return sbf_format_name(format);
}

int scalebloom_options_init(scalebloom_options *options, size_t size)
{
    if (!options || !sbf_struct_size_plausible(size))
        return SCALEBLOOM_EINVAL;
    memset(options, 0, size);
    memcpy(options, &size, sizeof size);
    return 0;
}
